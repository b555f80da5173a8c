"""The options of one of our components and their types, read from its source.

Importing the component would import torch too, and a slip in an option would then take ten seconds to be told.
"""

import ast
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]


class Names(dict[str, Any]):
    """A module's top-level names. Each is worked out when an annotation asks for it, and no other."""

    def __init__(self, module: str) -> None:
        path = PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
        self.package, self.body = module.rpartition(".")[0], ast.parse(path.read_bytes()).body

    def __missing__(self, name: str) -> Any:
        for own in self.body:
            if isinstance(own, ast.Assign) and ast.unparse(own.targets[0]) == name:
                return self.evaluated(own.value)
        if (node := self._import_of(name)) is None:
            raise KeyError(name)
        return self._imported(node)[name] if node.level else getattr(import_module(node.module or ""), name)

    def _import_of(self, name: str) -> ast.ImportFrom | None:
        imports = (node for node in self.body if isinstance(node, ast.ImportFrom))
        return next((node for node in imports if any(own.name == name for own in node.names)), None)

    def _imported(self, node: ast.ImportFrom) -> Names:
        return _names(resolve_name("." * node.level + (node.module or ""), self.package))

    def evaluated(self, expression: ast.expr) -> Any:
        return eval(compile(ast.Expression(expression), self.package, "eval"), {}, self)

    def fields(self, name: str) -> dict[str, Any] | None:
        """Those of a dataclass, with its bases' first."""
        if node := self._import_of(name):
            return self._imported(node).fields(name) if node.level else None
        found = next((own for own in self.body if isinstance(own, ast.ClassDef) and own.name == name), None)
        if found is None or not any(ast.unparse(own).startswith("dataclass") for own in found.decorator_list):
            return None
        inherited = {key: kind for base in found.bases for key, kind in (self.fields(ast.unparse(base)) or {}).items()}
        annotated = (own for own in found.body if isinstance(own, ast.AnnAssign))
        return inherited | {ast.unparse(own.target): self.evaluated(own.annotation) for own in annotated}


_names = cache(Names)


def option_types(target: str) -> dict[str, Any] | None:
    """None for a class that is not ours, which has to be imported."""
    module, _, name = target.rpartition(".")
    try:
        return _names(module).fields(name) if module.startswith("tonecast.") else None
    except FileNotFoundError:
        return None

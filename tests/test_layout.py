import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from helpers import ROOT

FLOORS = {"__init__": 7, "cli": 7, "sweeps": 6, "runs": 5, "datamodules": 4, "models": 4, "tasks": 4, "tracking": 4,
          "features": 3, "samples": 3, "readers": 2, "stats": 2}  # fmt: skip


def test_imports_run_downward():
    crossings = set()
    for path in (ROOT / "src").rglob("*.py"):
        parts = path.relative_to(ROOT / "src").with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                crossings.add((parts[0], (node.module or node.names[0].name).split(".")[0]))
    assert ("models", "features") in crossings
    assert not [(own, other) for own, other in crossings if FLOORS.get(own, 0) <= FLOORS.get(other, -1)]


def test_the_dependencies_are_what_the_source_imports():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["audio"]]
    declared = {re.fullmatch(r"(.+)>=.+", own)[1] for own in requirements}
    source = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    modules = set(re.findall(r'(?m)(?:^ *import |^ *from (?=[\w.]+ import)|import_module\(")(\w+)', source))
    owners = packages_distributions()
    imported = {owners[module][0].lower().replace("_", "-") for module in modules - sys.stdlib_module_names}
    # Hydra finds its plugin, and torch imports TensorBoard.
    assert declared == imported | {"hydra-submitit-launcher", "tensorboard"}

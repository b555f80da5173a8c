"""From config sections to components."""

import inspect
import re
from annotationlib import Format
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, get_type_hints

from ..contracts import Data, Model, Planned, Task
from ..errors import InputError
from ..tracking.protocol import Tracker
from .objective import Objective, read_objective
from .options import model_sections, sections, task_sections, validated, without_name


@dataclass(frozen=True)
class Experiment:
    data: Data
    # The served model's name, which is also its key among the models. Empty where there is no model.
    served: str
    models: dict[str, Model]
    # Where each model's options stand.
    sections: dict[str, str]
    tasks: dict[str, Task]
    tracker: Tracker
    # Only a trial has one.
    objective: Objective | None


def build_data(config: Mapping[str, Any]) -> Data:
    data: Data = _build("data", config["data"])
    return data


def build_experiment(config: Mapping[str, Any], data: Data | None = None) -> Experiment:
    models: dict[str, Model] = {}
    places: dict[str, str] = {}
    for section, options in model_sections(config).items():
        if options["name"] not in models:
            models[options["name"]], places[options["name"]] = _build(section, without_name(options)), section
    tasks, tracker = _tasks(config), _build("logger", config["logger"])
    objective = read_objective(config["objective"], tasks, models) if config["trial"] else None
    return Experiment(data or build_data(config), next(iter(models), ""), models, places, tasks, tracker, objective)


def build_objective(config: Mapping[str, Any]) -> Objective:
    """With no model or datamodule built, and so without their libraries."""
    models = [options["name"] for options in model_sections(config).values()]
    return read_objective(config["objective"], _tasks(config), models)


def component_modules(config: Mapping[str, Any]) -> list[str]:
    return [options["_target_"].rpartition(".")[0] for options in sections(config).values()]


def import_models(config: Mapping[str, Any]) -> None:
    for section, options in model_sections(config).items():
        _imported(section, options["_target_"])


def _tasks(config: Mapping[str, Any]) -> dict[str, Task]:
    tasks = {section.removeprefix("tasks."): _build(section, own) for section, own in task_sections(config).items()}
    offered: dict[str, Sequence[str]] = {}
    for task in tasks.values():
        offered |= task.plan(offered) if isinstance(task, Planned) else {}
    return tasks


def _imported(section: str, target: str) -> Any:
    module, _, name = target.rpartition(".")
    try:
        return getattr(import_module(module or target), name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"{section}._target_={target} cannot be imported: {error}.") from error


def _get_keyword_parameters(constructor: Any) -> tuple[dict[str, Any], list[str], bool]:
    """Return the type of each keyword parameter, the names of the required ones, and whether it takes **kwargs."""
    parameters = inspect.signature(constructor, annotation_format=Format.FORWARDREF).parameters.values()
    try:
        hints = get_type_hints(constructor.__init__, include_extras=True)
    except NameError:
        # An annotation names a type that is imported only under TYPE_CHECKING.
        hints = {}
    named = [item for item in parameters if item.kind in (item.POSITIONAL_OR_KEYWORD, item.KEYWORD_ONLY)]
    return (
        {parameter.name: hints.get(parameter.name, Any) for parameter in named},
        [parameter.name for parameter in named if parameter.default is parameter.empty],
        any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters),
    )


def _build(section: str, options: Mapping[str, Any]) -> Any:
    constructor = _imported(section, options["_target_"])
    types, required, takes_kwargs = _get_keyword_parameters(constructor)
    if takes_kwargs:
        # A subclass usually forwards **kwargs, so the annotations of its base classes apply to them.
        for base in getattr(constructor, "__mro__", ()):
            if inspect.isfunction(base.__init__):
                types = _get_keyword_parameters(base)[0] | types
        types = dict.fromkeys(options.keys() - {"_target_"}, Any) | types
    problems = [f"{section}.{key} is missing." for key in required if key not in options]
    arguments = validated(section, options, types, problems)
    if problems:
        raise InputError("\n".join(problems))
    try:
        return constructor(**arguments)
    except InputError as error:
        raise InputError(f"{section}: {error}") from error
    except TypeError as error:
        if takes_kwargs and re.search(r"unexpected keyword argument|missing \d+ required", str(error)):
            raise InputError(f"{section}: {error}") from error
        raise

"""Checking a run's options and paths. Nothing heavy is imported, so a slip is told at once."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from ..errors import InputError, did_you_mean
from ..features.precision import read_precision
from ..readers.paths import Given, NamedPaths, matching
from .signatures import option_types

# A column or a file may well be called 2020.
CHECKING = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)
RUN_OPTIONS = {"name", "seed", "run_dir", "from_run", "trust", "data_root", "trainer", "data", "model", "baselines",
               "tasks", "logger", "objective", "fresh", "prepare", "trial"}  # fmt: skip
Count = Annotated[int, Field(ge=1, strict=True)]
# Lightning judges any other.
TRAINER_TYPES: dict[str, Any] = {
    "accelerator": Literal["auto", "cpu", "cuda", "gpu", "mps"],
    "precision": Annotated[Any, AfterValidator(read_precision)],
    "max_epochs": Count | None,
    "max_steps": Count | Literal[-1],
    "patience": Count,
    "checkpoint_seconds": Annotated[float, Field(ge=0, strict=True)] | None,
    "strategy": Literal["auto", "ddp"],
}


def check_options(config: Mapping[str, Any]) -> None:
    """Every fault is told at once."""
    _check_sections(config)
    problems = [f"{key} is not an option.{did_you_mean(key, RUN_OPTIONS)}" for key in config.keys() - RUN_OPTIONS]
    if type(config["seed"]) is not int or not 0 <= config["seed"] < 2**32:
        problems.append(f"seed={config['seed']}: a seed is a whole number from 0 to {2**32 - 1}.")
    validated(
        "trainer", {key: own for key, own in config["trainer"].items() if key in TRAINER_TYPES}, TRAINER_TYPES, problems
    )
    for section, options in model_sections(config).items():
        if options.get("name") in (None, ""):
            problems.append(f"{section}.name is required: it names the model in tables and metrics.")
    for section, options in sections(config).items():
        if not isinstance(options.get("_target_"), str):
            problems.append(f"{section} has no _target_, so it names no class.")
        elif (types := option_types(options["_target_"])) is not None:
            problems += _missing_files(section, validated(section, options, types, problems), types)
    if config["from_run"] is not None and not Path(str(config["from_run"])).expanduser().is_dir():
        problems.append(f"from_run={config['from_run']} is not a run folder.")
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))


def _check_sections(config: Mapping[str, Any]) -> None:
    found: dict[str, Any] = {
        key: config.get(key) for key in ("data", "model", "trainer", "logger", "baselines", "tasks")
    }
    for key in ("baselines", "tasks"):
        found |= {f"{key}.{name}": own for name, own in found[key].items()} if isinstance(found[key], Mapping) else {}
    for key, own in found.items():
        if own is not None and not isinstance(own, Mapping):
            raise InputError(f"{key}={own}: this is a section of options. {key}=null would leave it out.")


def sections(config: Mapping[str, Any]) -> dict[str, Any]:
    """Each component's options, by where they stand."""
    models = {section: without_name(own) for section, own in model_sections(config).items()}
    return {"data": config["data"], "logger": config["logger"]} | models | task_sections(config)


def without_name(model: Mapping[str, Any]) -> dict[str, Any]:
    return {key: own for key, own in model.items() if key != "name"}


def task_sections(config: Mapping[str, Any]) -> dict[str, Any]:
    return {f"tasks.{name}": own for name, own in (config["tasks"] or {}).items() if own is not None}


def model_sections(config: Mapping[str, Any]) -> dict[str, Any]:
    """The served model first. A baseline that is `like: model` is that with some options changed, if it has them."""
    if not (served := config.get("model")):
        return {}
    found = {"model": served}
    for key, own in (config["baselines"] or {}).items():
        if own and own.get("like") != "model":
            found[f"baselines.{key}"] = {"name": key} | own
        elif own and own.keys() - {"like"} <= served.keys():
            found[f"baselines.{key}"] = served | {name: value for name, value in own.items() if name != "like"}
    return found


def is_trusted(config: Mapping[str, Any]) -> bool:
    """A user who names a model or a datamodule that is not ours runs its code already."""
    named = [config["data"], *model_sections(config).values()]
    return bool(config["trust"]) or any(not options["_target_"].startswith("tonecast.") for options in named)


def validated(
    section: str, options: Mapping[str, Any], types: Mapping[str, Any], problems: list[str]
) -> dict[str, Any]:
    """The options that are sound, in their proper types. The others' faults are added to `problems`."""
    arguments = {}
    for key, value in options.items():
        if key in types:
            try:
                arguments[key] = TypeAdapter(types[key], config=CHECKING).validate_python(value)
            except ValidationError as error:
                fault = error.errors()[0]["msg"].removeprefix("Value error, ").removesuffix(".")
                problems.append(f"{section}.{key}={value}: {fault}.")
        elif key != "_target_":
            problems.append(f"{section}.{key} is not an option.{did_you_mean(key, types)}")
    return arguments


def _missing_files(section: str, options: Mapping[str, Any], types: Mapping[str, Any]) -> Iterator[str]:
    """A public data set's own files may be yet to download."""
    for key, value in options.items():
        # An encoder is a name on the Hub, unless it is written as a path.
        named = types[key] in (Given, NamedPaths) or (key == "encoder" and str(value).startswith((".", "/", "~")))
        for pattern in _patterns(value) if named else ():
            try:
                if not (options.get("root") and pattern.startswith(options["root"])):
                    matching(pattern, f"{section}.{key}")
            except InputError as error:
                yield str(error)


def _patterns(given: Any) -> list[str]:
    if isinstance(given, Mapping):
        return [pattern for own in given.values() for pattern in _patterns(own)]
    return [given] if isinstance(given, str) else given or []

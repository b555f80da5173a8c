"""From what the user typed to a Hydra config, with Hydra's errors put plainly."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import InputError, did_you_mean, listed

CONFIG_MODULE = "tonecast.conf"
REQUIRED_TRAINER_OPTIONS = ("accelerator", "devices", "num_nodes", "precision")
REQUIRED_RUN_OPTIONS = ("data", "logger", "seed", "fresh", "prepare", "trial", "trust")
# Deleting one of these is equivalent to setting it to null.
NULLABLE_RUN_OPTIONS = ("name", "run_dir", "from_run", "objective", "baselines", "tasks")


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def as_typed(argument: str) -> str:
    """Quote a value that Hydra's grammar would reject, such as 标题, señal.csv or `news (1).csv`."""
    key, equals, value = argument.partition("=")
    if not equals or argument.startswith("-"):
        return argument
    if key in ("experiment", "data", "model", "trainer", "logger") and value == "null":
        raise InputError(f"A run cannot do without its {key}.")
    try:
        OverridesParser.create().parse_override(argument)
    except HydraException:
        if value[:1] + value[-1:] not in ("[]", "{}"):
            return f"{key}={quoted(value)}"
        # The grammar has no way to quote a key, so these go through YAML, which wants a space after each colon.
        spaced = value.replace(":", ": ") if value.startswith("{") else value
        return f"{key}={quoted(f'${{oc.create:{QuotedString(spaced, Quote.double).with_quotes()}}}')}"
    return argument


def _overrides(given: str | Sequence[str] | Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    if not isinstance(given, Mapping):
        yield from map(as_typed, [given] if isinstance(given, str) else given)
        return
    for key, value in given.items():
        if isinstance(value, Mapping) and not key.endswith("label_names"):
            yield from _overrides(value, f"{prefix}{key}.")
        elif isinstance(value, str | os.PathLike):
            yield f"{prefix}{key}={quoted(os.fspath(value))}"
        else:
            yield as_typed(f"{prefix}{key}={json.dumps(value, ensure_ascii=False, default=str, separators=(',', ':'))}")


def compose_experiment(experiment: str, *overrides: str | Sequence[str] | Mapping[str, Any]) -> dict[str, Any]:
    typed = [f"experiment={experiment}", *(override for given in overrides for override in _overrides(given))]
    if any(override.startswith("sweep=") for override in typed):
        raise InputError(f"A sweep starts from the command line: python train.py -m {' '.join(typed)}")
    with explained(), initialize_config_module(CONFIG_MODULE):
        return resolved(compose("train", typed))


def resolved(config: DictConfig) -> dict[str, Any]:
    """The options of one run as plain values, which is how everything past Hydra takes them."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    options = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True))
    options |= {key: None for key in NULLABLE_RUN_OPTIONS if key not in options}
    if options["name"] is None:
        raise InputError("Name an experiment, as in experiment=bvanet.")
    require_options(options, REQUIRED_RUN_OPTIONS)
    require_section(options, "trainer", (*REQUIRED_TRAINER_OPTIONS, "max_epochs", "patience", "checkpoint_seconds"))
    for section in ("data", "logger"):
        require_section(options, section)
    check_switches(options, "fresh", "prepare", "trial", "trust")
    return options


def require_options(options: Mapping[str, Any], keys: Sequence[str], prefix: str = "") -> None:
    """Raise InputError if any of `keys` was deleted from `options`. The message puts `prefix` before each key."""
    if missing := [f"{prefix}{key}" for key in keys if key not in options]:
        hint = " logger=csv, the default, writes only to the run directory." if "logger" in missing else ""
        raise InputError(f"These options are required and cannot be deleted: {listed(missing)}.{hint}")


def require_section(options: Mapping[str, Any], section: str, keys: Sequence[str] = ()) -> None:
    """Raise InputError unless `options[section]` is a mapping that contains `keys`."""
    require_options(options, [section])
    if not isinstance(options[section], Mapping):
        raise InputError(f"{section}={options[section]}: this is a section of options. Set one as {section}.KEY=VALUE.")
    require_options(options[section], keys, f"{section}.")


def check_switches(options: Mapping[str, Any], *keys: str) -> None:
    """Any word would count as true."""
    for key in keys:
        if not isinstance(options[key], bool):
            raise InputError(f"{key} is true or false, not {options[key]}.")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        choices = error.options or []
        raise InputError(
            f"There is no {group}={name}. Choose from: {listed(choices)}.{did_you_mean(name, choices)}"
        ) from error
    except OverrideParseException as error:
        raise InputError(f"{error.override!r} is not understood. Options are written key=value.") from error
    except HydraException as error:
        raise InputError(_unknown_option(error) or str(error).split("\nTo append")[0]) from error
    except OmegaConfBaseException as error:
        raise InputError(f"The options cannot be resolved: {str(error).splitlines()[0]}") from error
    except ValueError as error:
        if not str(error).startswith("Config group override"):
            raise
        raise InputError("A config group takes the name of one of its options, as in model=svm. See --help.") from error


def _unknown_option(error: HydraException) -> str | None:
    """Hydra's own advice, to append the key with a plus, would only hide the slip."""
    found, cause = re.match(r"Could not override '([^']+)'", str(error)), error.__cause__
    if not found or not isinstance(cause, OmegaConfBaseException) or not isinstance(cause.parent_node, DictConfig):
        return None
    section = str(cause.full_key).removesuffix(str(cause.key))
    options = [f"{section}{key!s}" for key in cause.parent_node if key != "_target_"]
    if not section and cause.key in ("data", "model"):
        return "Name an experiment first, as in experiment=bvanet."
    advice = did_you_mean(str(cause.full_key), options) or f" There are: {listed(options, 30)}."
    return f"{found[1]} is not an option.{advice}"

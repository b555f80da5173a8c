"""Checking predict.py's options and paths. Nothing heavy is imported, so a slip is told at once."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..features.precision import read_precision
from ..readers.paths import matching
from .config import REQUIRED_TRAINER_OPTIONS, check_switches, require_options, require_section

ENDINGS = (".csv", ".tsv", ".parquet")


def check_scoring(options: Mapping[str, Any]) -> None:
    if missing := [key for key in ("run", "input", "output") if options.get(key) is None]:
        raise InputError(f"Give {' and '.join(missing)}, as in: run=RUN input=news.csv output=scored.csv")
    require_options(options, ("prices", "trust", "paragraphs"))
    require_section(options, "columns")
    require_section(options, "trainer", REQUIRED_TRAINER_OPTIONS)
    check_switches(options, "trust", "paragraphs")
    read_precision(options["trainer"]["precision"] or "auto")
    if not Path(str(options["run"])).expanduser().is_dir():
        raise InputError(f"run={options['run']} is not a run folder.")
    inputs = [path for key in ("input", "prices") if options[key] is not None for path in files_of(options[key], key)]
    target = target_of(options)
    if target.suffix.lower() not in ENDINGS or target.is_dir() or any(own.is_file() for own in target.parents):
        raise InputError(f"output={options['output']} must be a file that ends in .csv, .tsv or .parquet.")
    if target.exists() and any(map(target.samefile, inputs)):
        raise InputError(f"output={options['output']} is one of the inputs, which would be lost. Name another file.")


def target_of(options: Mapping[str, Any]) -> Path:
    return Path(str(options["output"])).expanduser()


def files_of(given: Any, option: str) -> list[Path]:
    patterns = given if isinstance(given, list) else [given]
    matches = [path for pattern in patterns for path in matching(str(pattern), option)]
    return [file for path in matches for file in (_list_files(path) if path.is_dir() else [path])]


def _list_files(directory: Path) -> list[Path]:
    """Hidden files, such as an interrupted command's temporary files, are not inputs."""
    return [path for path in matching(str(Path(glob.escape(str(directory)), "**")), "") if path.is_file()]

"""From a path, a folder or a glob to files, and what kind each is."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, did_you_mean, listed

Paths = str | Sequence[str]
# A datamodule's option that names files.
Given = str | list[str] | None
NamedPaths = dict[str, str | list[str]] | None

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")
TABLES = DELIMITED + WORKBOOKS + JSON + PARQUET
COMPRESSED = (".gz", ".bz2", ".xz", ".zip")


def uncompressed_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def ending(path: Path) -> str:
    return uncompressed_name(path).suffix.lower()


def find_files(paths: Paths, option: str, kinds: Sequence[str] = TABLES) -> dict[str, Path]:
    """Every file of these kinds that the paths name, by its name from the folder that holds them all.

    `option` is what the user typed the paths after.
    """
    patterns = [paths] if isinstance(paths, str) else paths
    found = [file for pattern in patterns for file in _expand(pattern, option, kinds)]
    if not found:
        raise InputError(f"{option} is empty. Give a file, a folder or a glob.")
    root = os.path.commonpath([path.parent for path in found])
    return {path.relative_to(root).as_posix(): path for path in found}


def matching(pattern: str, option: str) -> list[Path]:
    """The file or folder of that name, or else whatever the glob matches."""
    if not pattern.strip():
        raise InputError(f"{option} is empty. Give a file, a folder or a glob.")
    path = Path(pattern).expanduser().absolute()
    if matches := [path] if path.exists() else _glob(str(path)):
        return matches
    siblings = [sibling.name for sibling in path.parent.glob("*")]
    raise InputError(f"{option}: there is no file at {pattern}.{did_you_mean(path.name, siblings)}")


def _glob(pattern: str) -> list[Path]:
    return sorted(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207 (Path.glob takes no absolute pattern)


def _expand(pattern: str, option: str, kinds: Sequence[str]) -> list[Path]:
    matches, path = matching(pattern, option), Path(pattern).expanduser().absolute()
    if path.is_file():
        return matches
    if path.is_dir():
        matches = _glob(str(Path(glob.escape(str(path)), "**")))
    if files := [match for match in matches if _is_input(match) and ending(match) in kinds]:
        return files
    raise InputError(f"{option}: {pattern} holds no file that ends in {listed(kinds, 30)}.")


def _is_input(path: Path) -> bool:
    # Excel leaves a ~$ lock file beside an open workbook.
    aside = path.name.startswith("~$") or path.stem.lower() in ("readme", "license", "licence")
    return path.is_file() and not aside

"""Sizes well above real use. Past them a file is refused before it can fill the memory or the disk."""

import io
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from ..errors import InputError

# The longest annual reports have some three million.
MOST_CHARACTERS = 10_000_000
# A submission to EDGAR holds its exhibits and pictures too.
MOST_DOCUMENT_BYTES = 500_000_000
MOST_HOURS = 8
MOST_NESTING = 100
# Text packs to a tenth or so. A small file may do far better, and can do no harm.
MOST_EXPANSION, HARMLESS_BYTES = 200, 256_000_000
MOST_UNPACKED_BYTES, MOST_MEMBERS = 200_000_000_000, 1_000_000


def check_length(characters: int, where: object) -> None:
    if characters > MOST_CHARACTERS:
        raise InputError(f"{where} is longer than the limit of {MOST_CHARACTERS:,} characters for a text. Split it.")


def check_cells(rows: pd.DataFrame, source: str) -> None:
    for name, cells in rows.items():
        may_be_long = cells.dtype == object or (cells.dtype.kind == "O" and cells.nbytes > MOST_CHARACTERS)
        if may_be_long and (lengths := cells.astype("str").str.len()).max() > MOST_CHARACTERS:
            check_length(lengths.max(), f"{source}, column {name!r}, row {lengths.idxmax()}")


def check_document(path: Path, plain_text: bool) -> None:
    """By its size on disk. No character takes more than four bytes."""
    size = path.stat().st_size
    check_length(size // 4 if plain_text else 0, path)
    if size > MOST_DOCUMENT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_DOCUMENT_BYTES // 10**6} MB for a document.")


def check_unpacked(path: Path, size: int, members: int = 1) -> None:
    most = min(max(HARMLESS_BYTES, MOST_EXPANSION * path.stat().st_size), MOST_UNPACKED_BYTES)
    if size > most or members > MOST_MEMBERS:
        raise InputError(
            f"{path} unpacks to more than the limit for a file of its size: {most // 10**6:,} MB, in {MOST_MEMBERS:,} "
            "files. If it is sound, unpack it yourself."
        )


def check_zip(path: Path) -> None:
    """A workbook is one too. Python reads no more of a member than its stated size."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            check_unpacked(path, sum(own.file_size for own in zipped.infolist()), len(zipped.infolist()))


def check_nesting(values: list[Any], where: object) -> None:
    for _ in range(MOST_NESTING):
        holders = (own.values() if isinstance(own, dict) else own for own in values if isinstance(own, dict | list))
        if not (values := [each for own in holders for each in own if isinstance(each, dict | list)]):
            return
    raise too_deep(where)


def too_deep(where: object) -> InputError:
    return InputError(f"{where} is nested deeper than the limit of {MOST_NESTING} levels for JSON.")


class Unpacking(io.RawIOBase):
    """A compressed stream does not say how long it is, so it is counted as it comes."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path, self._size = file, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self._file.read(min(len(buffer), 2**24))
        buffer[: len(part)], self._size = part, self._size + len(part)
        if self._size > HARMLESS_BYTES:
            check_unpacked(self._path, self._size)
        return len(part)

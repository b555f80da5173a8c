"""From a file to its bytes and its text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import chardet
import fsspec

from .limits import Unpacking, check_zip

# Those that users' tools write. Leaving out the exotic ones keeps a short file from being taken for one of them.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs", "cp1252",
             "cp932", "cp949", "cp1251", "mac-roman")  # fmt: skip


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    if (compression := fsspec.utils.infer_compression(path.name.lower())) == "zip":
        check_zip(path)
    with path.open("rb") as file:
        unpacked = fsspec.compression.compr[compression](file, mode="rb")
        yield io.BufferedReader(Unpacking(unpacked, path)) if compression else file


def _encoding(raw: bytes) -> str:
    found = chardet.detect(raw, max_bytes=max(len(raw), 1), include_encodings=ENCODINGS, prefer_superset=True)
    return found["encoding"] or "utf-8"


def decode(raw: bytes, errors: str = "strict") -> str:
    return raw.decode(_encoding(raw), errors)


def read_text(path: Path) -> str:
    with open_bytes(path) as file:
        return decode(file.read())


@contextmanager
def open_text(path: Path, sampled: int) -> Iterator[TextIO]:
    """For a file too large to hold. The first stretch of `sampled` bytes that is not plain ASCII gives the encoding."""
    with open_bytes(path) as file:
        stretches = iter(lambda: file.read(sampled), b"")
        encoding = _encoding(next((own for own in stretches if not own.isascii() or b"\0" in own), b""))
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding, newline="")

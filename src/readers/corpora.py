"""Unlabelled text, a document at a time. A tab parts a document's title from its body, and its lines."""

import io
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd
import regex

from ..ledger import Ledger
from . import files
from .conventions import Conventions
from .paths import ending
from .streams import CHARACTERS_AT_ONCE, ROWS_AT_ONCE, stream_files
from .tables import Source, reading
from .values import as_prose

PLAIN = (".txt", ".md", "")
# A book with no empty line in it must not be held whole.
LONGEST_DOCUMENT = 20_000
DATE_IN_NAME = regex.compile(r"(?<!\d)((?:19|20)\d\d)[-_/]?(0[1-9]|1[0-2])[-_/]?(0[1-9]|[12]\d|3[01])(?!\d)")


def stream_corpus(
    found: Mapping[str, Path], conventions: Conventions, dated: bool, ledger: Ledger
) -> Iterator[pd.DataFrame]:
    """Pieces with each document's `id`, its `text`, and the `time` when it was known, if the file says."""
    plain = {name: path for name, path in found.items() if ending(path) in PLAIN}
    for name, path in plain.items():
        yield from _plain(name, path, conventions)
        ledger.read(path, "data.corpus", name)
    if tables := {name: path for name, path in found.items() if name not in plain}:
        for source in stream_files(tables, "data.corpus", conventions.columns, ledger):
            yield from_table(source, conventions, dated, ledger)


def from_table(source: Source, conventions: Conventions, dated: bool, ledger: Ledger) -> pd.DataFrame:
    columns, rows = conventions.columns, source.rows
    names = columns.find_all(rows, "text") or [columns.require(rows, "text", source.name)]
    ledger.note(f"Texts of data.corpus are from: {', '.join(map(repr, names))}.")
    first, *rest = (as_prose(rows[name]).fillna("") for name in names)
    texts = first.str.cat(rest, sep="\t") if rest else first
    return _piece(source.name, texts, conventions.known_at(source, ledger, required=dated))


def _piece(name: str, texts: pd.Series, times: pd.Series) -> pd.DataFrame:
    texts = texts.str.replace(r"\s*[\t\r\n]\s*", "\t", regex=True).str.strip()
    return pd.DataFrame({"id": f"corpus/{name}:" + texts.index.astype("str"), "text": texts, "time": times})


def _plain(name: str, path: Path, conventions: Conventions) -> Iterator[pd.DataFrame]:
    day = DATE_IN_NAME.search(name)
    dated = Source(name, pd.DataFrame({"date": ["-".join(day.groups())]} if day else {"text": [""]}))
    time = conventions.for_usual_names().known_at(dated, Ledger(), required=False)
    with reading(path), files.open_text(path, CHARACTERS_AT_ONCE) as file:
        documents = _documents(file)
        while some := dict(islice(documents, ROWS_AT_ONCE // 8)):
            texts = pd.Series(some, dtype="str")
            yield _piece(name, texts, time.repeat(len(texts)).set_axis(texts.index))


def _documents(file: TextIO) -> Iterator[tuple[int, str]]:
    """By their first lines. Empty lines part documents; in a file that has none, each line is one."""
    opening = file.read(2**20) + file.readline(LONGEST_DOCUMENT)
    in_blocks = regex.search(r"\S[^\S\n]*\n\s*\n\s*\S", opening) is not None
    lines: list[str] = []
    number = size = 0
    for source in (io.StringIO(opening, newline=""), file):
        while line := source.readline(LONGEST_DOCUMENT):
            number, size = number + 1, size + len(line)
            lines += [line.strip()] if line.strip() else []
            if lines and (not in_blocks or not line.strip() or size > LONGEST_DOCUMENT):
                yield number - len(lines) + bool(line.strip()), " ".join(lines)
                lines, size = [], 0
    if lines:
        yield number - len(lines) + 1, " ".join(lines)

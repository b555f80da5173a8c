"""Delimited text to a grid of cells."""

import csv
import io
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import regex

from ..errors import InputError
from .columns import Columns
from .footers import BELOW_TABLE, ROWS_COMPARED, footer_length

HEADER_WITHIN = 30
# In a table's attrs: how many lines of titles and the like were passed over.
ABOVE_HEADER = "above_header"
# And the cells of the last of them.
LINE_ABOVE = "line_above"
# No text holds this control character, so a file with one column keeps its commas.
ONE_COLUMN = "\x1f"
DELIMITERS = (ONE_COLUMN, ",", "\t", ";", "|")


def read_delimited(
    text: str, source: str, columns: Columns, may_be_bare: bool, skipped: int, to_the_end: bool, verbatim: bool = False
) -> pd.DataFrame:
    """The cells from the header down, indexed by line. A bare file has no header, and one text on each line.

    `skipped` lines of the file were left out of `text`, just under its header. `verbatim` preserves leading spaces,
    and makes a row of each blank line in a file with one column.
    """
    lines = list(io.StringIO(text, newline=""))
    known, start, delimiter = find_header(lines, columns)
    if may_be_bare and (known == 0 or (start > 0 and not _is_grid(lines[start:], delimiter))):
        return _bare(lines, skipped, verbatim)
    parse = partial(_parse_verbatim if verbatim else _parse_rows, lines, start, delimiter, source, skipped)
    # Files that need no quoting are often written without it, and a headline may open with a quotation mark.
    try:
        rows, blank_lines = parse(csv.QUOTE_MINIMAL)
        unquoted = delimiter == "\t" and _is_grid(lines[start:], "\t") and len(rows) < _filled(lines[start:])
    except InputError:
        if delimiter not in ("\t", ONE_COLUMN):
            raise
        unquoted = True
    if unquoted:
        rows, blank_lines = parse(csv.QUOTE_NONE)
    header, *body = rows.items()
    if verbatim and len(header[1]) > 1:
        # A line of spaces is a blank line, not a row of empty cells.
        body = [(line, row) for line, row in body if len(row) > 1 or row[0].strip()]
    below = footer_length(body[-ROWS_COMPARED:], columns.is_text(header[1][0])) if to_the_end else 0
    rows = dict([header, *body[: len(body) - below]])
    cells = [_fitted(row, len(header[1]), source, line, delimiter) for line, row in rows.items()]
    grid = pd.DataFrame(cells, index=list(rows), dtype="str")
    if verbatim and grid.shape[1] == 1:
        # A spreadsheet saves an empty cell of a single column as a blank line. Those that end the file are not rows.
        blank = pd.Index(blank_lines, dtype=int)
        grid = grid.reindex(grid.index.union(blank[blank < grid.index[-1]] if to_the_end else blank))
    grid.attrs |= {ABOVE_HEADER: _filled(lines[:start]), BELOW_TABLE: below}
    if start:
        grid.attrs[LINE_ABOVE] = lines[start - 1].strip().split(delimiter)
    return grid


def find_header(lines: list[str], columns: Columns) -> tuple[int, int, str]:
    """How many of its names are known, its place, and its delimiter."""
    csv.field_size_limit(2**31 - 1)
    known, _, _, start, delimiter = max(
        (columns.recognised(cells), len(cells) > 1, -number, number, delimiter)
        if len(cells) > 1 or delimiter == ONE_COLUMN
        else (-1, False, 0, 0, delimiter)
        for number, line in enumerate(islice(lines, HEADER_WITHIN))
        for delimiter in DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter)
    )
    return known, start, delimiter


def _filled(lines: list[str]) -> int:
    return sum(bool(line.strip(" \t\r\n,;")) for line in lines)


def _is_grid(lines: list[str], delimiter: str) -> bool:
    """Whether every line has the same number of delimiters, and has some."""
    counts = {line.count(delimiter) for line in lines if line.strip()}
    return len(counts) == 1 and counts != {0}


def _parse_rows(
    lines: list[str], start: int, delimiter: str, source: str, skipped: int, quoting: Any, skip_spaces: bool = True
) -> tuple[dict[int, list[str]], list[int]]:
    """Return the rows of `lines[start:]` by line number, and the numbers of the blank lines between them."""
    reader = csv.reader(lines[start:], delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=skip_spaces)
    rows: dict[int, list[str]] = {}
    blank_lines = []
    line = start + 1
    try:
        for cells in reader:
            if cells:
                rows[line] = cells
            else:
                blank_lines.append(line)
            line = start + reader.line_num + 1 + skipped
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: a quotation mark is unclosed or misplaced ({error}).") from error
    return rows, blank_lines


def _parse_verbatim(
    lines: list[str], start: int, delimiter: str, source: str, skipped: int, quoting: Any
) -> tuple[dict[int, list[str]], list[int]]:
    """Preserve leading spaces, unless they pad the delimiter: in the header, or before an opening quotation mark."""
    parse = partial(_parse_rows, lines, start, delimiter, source, skipped, quoting)
    if f"{delimiter} " not in lines[start]:
        with suppress(InputError):
            rows, blank_lines = parse(skip_spaces=False)
            if not any(cell[:1] == " " and cell.lstrip()[:1] == '"' for cells in rows.values() for cell in cells):
                return rows, blank_lines
    return parse()


def _fitted(cells: list[str], width: int, source: str, line: int, delimiter: str) -> list[str]:
    if len(cells) == width:
        return cells
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{source}, line {line}: {len(cells)} cells under a header of {width}. "
            f"Put quotation marks around any cell that holds {delimiter!r}."
        )
    return cells[:width] + [""] * (width - len(cells))


def _bare(lines: list[str], skipped: int, verbatim: bool) -> pd.DataFrame:
    """One text a line; or `text@label`, which is how the Financial PhraseBank comes."""
    texts = {number: line.strip() for number, line in enumerate(lines, 1 + skipped) if line.strip()}
    if all(regex.search(r"\S\s?@(positive|negative|neutral)$", text) for text in texts.values()):
        rows = {0: ["text", "label"]} | {number: text.rsplit("@", 1) for number, text in texts.items()}
    else:
        if verbatim:
            texts = {number: line.rstrip("\r\n") for number, line in enumerate(lines, 1 + skipped)}
        rows = {0: ["text"]} | {number: [text] for number, text in texts.items()}
    grid = pd.DataFrame(list(rows.values()), index=list(rows), dtype="str")
    return grid.reindex([0, *range(1 + skipped, 1 + skipped + len(lines))]) if verbatim else grid

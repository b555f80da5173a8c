"""Tables a piece at a time, for files that may not fit in memory."""

import csv
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError, listed
from ..ledger import Ledger
from . import files
from .columns import Columns
from .delimited import find_header
from .paths import JSON, PARQUET, WORKBOOKS, ending, uncompressed_name
from .tables import HEADER_LINES, Source, from_parquet, from_text, read_table, reading, sources_of

ROWS_AT_ONCE = 8192
CHARACTERS_AT_ONCE = 2**24


def stream_files(
    found: Mapping[str, Path], option: str, columns: Columns, ledger: Ledger, verbatim: bool = False
) -> Iterator[Source]:
    """Yield the rows of `read_sources`, a file as one source or several. A workbook or a JSON array is not split.

    `verbatim` preserves empty rows, whitespace and Parquet's column types, for a table that is written out again.
    """
    stems = pd.Series({name: uncompressed_name(path).with_suffix("") for name, path in found.items()})
    if len(twins := stems[stems.duplicated(keep=False)]):
        raise InputError(f"{option}: {listed(twins.index)} look like one table in several formats. Give only one.")
    return sources_of(found, option, ledger, partial(_pieces, columns=columns, verbatim=verbatim))


def _get_arrow_dtype(data_type: pa.DataType) -> pd.ArrowDtype | None:
    """Text keeps the default dtype, which is exact."""
    return None if data_type in (pa.string(), pa.large_string()) else pd.ArrowDtype(data_type)


def _pieces(path: Path, columns: Columns, verbatim: bool) -> Iterator[pd.DataFrame]:
    with reading(path):
        if ending(path) in WORKBOOKS:
            yield read_table(path, columns, verbatim=verbatim)
        elif ending(path) in PARQUET:
            # With a buffer, a row group is read page by page.
            with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                skipped = 0
                size = sum(file.metadata.row_group(own).total_byte_size for own in range(file.num_row_groups))
                # A row may be a whole annual report.
                rows = min(ROWS_AT_ONCE, 1 + 2 * CHARACTERS_AT_ONCE * file.metadata.num_rows // max(size, 1))
                for batch in file.iter_batches(rows):
                    yield from_parquet(batch.to_pandas(types_mapper=_get_arrow_dtype if verbatim else None), skipped)
                    skipped += len(batch)
        else:
            with files.open_text(path, CHARACTERS_AT_ONCE) as text:
                yield from _text_pieces(text, path, columns, verbatim)


def _text_pieces(file: TextIO, path: Path, columns: Columns, verbatim: bool) -> Iterator[pd.DataFrame]:
    """Each piece is read as a file of its own, under the same header."""
    header: list[str] = []
    done = 0
    while lines := _whole_rows(file, ending(path) in JSON, header, columns):
        is_last = sum(map(len, lines)) < CHARACTERS_AT_ONCE
        rows = from_text("".join(header + lines), path, columns, done - len(header), is_last, verbatim)
        header = header if done else lines[: rows.attrs.get(HEADER_LINES, 0)]
        done += len(lines)
        yield rows


def _whole_rows(file: TextIO, json: bool, header: list[str], columns: Columns) -> list[str]:
    lines = file.readlines(CHARACTERS_AT_ONCE)
    if json or not lines:
        return lines + file.readlines() if "".join(lines[:9]).lstrip().startswith("[") else lines
    count = len(lines)

    def fed() -> Iterator[str]:
        yield from lines[:count]
        # A quotation mark may never close, so the search has a limit.
        while len(lines) < 2 * count + 10_000 and (line := file.readline()):
            lines.append(line)
            yield line

    # A quoted cell may hold line breaks, so only the parser knows where a row ends.
    reader = csv.reader(fed(), delimiter=find_header(header or lines, columns)[2], skipinitialspace=True)
    next((None for _ in reader if reader.line_num >= count), None)
    return lines

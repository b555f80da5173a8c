"""The one table reader: CSV, TSV, workbooks, JSON Lines and Parquet."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from ..errors import InputError, listed
from ..ledger import Ledger
from . import files
from .columns import Columns
from .delimited import ABOVE_HEADER, HEADER_WITHIN, read_delimited
from .footers import BELOW_TABLE, ROWS_COMPARED, footer_length
from .limits import check_cells, check_nesting, check_zip, too_deep
from .paths import JSON, PARQUET, WORKBOOKS, Paths, ending, find_files, uncompressed_name

# In a table's attrs: the lines of a text file up to its header and with it.
HEADER_LINES = "header_lines"


@dataclass(frozen=True)
class Source:
    """A file's rows, indexed by their line or row number in it. Cells from text files stay text."""

    name: str
    rows: pd.DataFrame

    @classmethod
    def of(cls, name: str, table: pd.DataFrame) -> Source:
        """From a caller's own table, whose rows are numbered from 0."""
        return cls(name, _with_index_columns(table))

    @property
    def stem(self) -> str:
        return uncompressed_name(Path(self.name)).stem


def read_tables(paths: Paths, option: str, columns: Columns, ledger: Ledger) -> list[Source]:
    return read_sources(find_files(paths, option), option, columns, ledger)


def read_sources(found: Mapping[str, Path], option: str, columns: Columns, ledger: Ledger) -> list[Source]:
    return list(sources_of(found, option, ledger, lambda path: [read_table(path, columns)]))


def sources_of(
    found: Mapping[str, Path], option: str, ledger: Ledger, read: Callable[[Path], Iterable[pd.DataFrame]]
) -> Iterator[Source]:
    """Whatever `read` finds in each file, with the file entered in the ledger."""
    empty = True
    for name, path in found.items():
        for place, rows in enumerate(read(path)):
            if not place:
                ledger.count(option.removeprefix("data."), "above the header", rows.attrs.get(ABOVE_HEADER, 0))
            ledger.count(
                option.removeprefix("data."), "a note or a total under the table", rows.attrs.get(BELOW_TABLE, 0)
            )
            if not rows.empty:
                check_cells(rows, name)
                empty = False
                yield Source(name, rows)
        ledger.read(path, option, name)
    if empty:
        raise InputError(f"{option}: {listed(found.values())} has no rows.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise too_deep(path) from None
    except (OSError, ValueError, EOFError, CalamineError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a {ending(path) or 'CSV'} file: {error}") from error


def read_table(path: Path, columns: Columns, first_sheet: bool = False, verbatim: bool = False) -> pd.DataFrame:
    """Read `path`. A workbook with several tables raises InputError unless `first_sheet` selects the first.

    `verbatim` preserves empty rows and whitespace.
    """
    kind = ending(path)
    with reading(path):
        if kind in PARQUET:
            return from_parquet(pd.read_parquet(path), 0)
        if kind in WORKBOOKS:
            return _workbook(path, columns, first_sheet, verbatim)
        return from_text(files.read_text(path), path, columns, 0, verbatim=verbatim)


def _with_index_columns(table: pd.DataFrame) -> pd.DataFrame:
    """pandas keeps a date or ticker index apart from the columns."""
    levels = [name for name in table.index.names if name is not None and name not in table]
    return (table.reset_index(levels) if levels else table).reset_index(drop=True).rename(columns=str)


def from_parquet(table: pd.DataFrame, skipped: int) -> pd.DataFrame:
    return _with_index_columns(table).set_axis(range(skipped + 1, skipped + len(table) + 1))


def from_text(
    text: str, path: Path, columns: Columns, skipped: int, to_the_end: bool = True, verbatim: bool = False
) -> pd.DataFrame:
    """`skipped` lines of the file were left out of `text`, just under its header if it has one."""
    if not text.strip():
        return pd.DataFrame()
    if (kind := ending(path)) in JSON:
        return _json(text, path, skipped)
    grid = read_delimited(text, str(path), columns, kind == ".txt", skipped, to_the_end, verbatim)
    grid.attrs[HEADER_LINES] = int(grid.index[0])
    return _apply_header(grid, verbatim)


def _json(text: str, path: Path, skipped: int) -> pd.DataFrame:
    if text.lstrip().startswith("["):
        records = dict(enumerate(json.loads(text), 1))
    else:
        records = {}
        for number, line in enumerate(io.StringIO(text), 1 + skipped):
            try:
                if line.strip():
                    records[number] = json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(f"{path}, line {number}: not a JSON object on one line ({error.msg}).") from error
    if not all(isinstance(record, dict) for record in records.values()):
        raise InputError(f'{path}: each row must be a JSON object, such as {{"text": "..."}}.')
    check_nesting(list(records.values()), path)
    if len(records) == 1 and all(isinstance(cells, dict | list) for cells in records[min(records)].values()):
        # Column by column, as pandas writes JSON unless told otherwise.
        records = dict(enumerate(pd.DataFrame(records[min(records)], dtype=object).to_dict("records"), 1))
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)


def _workbook(path: Path, columns: Columns, first_sheet: bool, verbatim: bool) -> pd.DataFrame:
    """The sheet that has the known column names, or else the first with anything on it."""
    check_zip(path)
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    scores = {
        name: [columns.recognised(row) for row in grid.head(HEADER_WITHIN).itertuples(index=False)]
        for name, grid in sheets.items()
        if not grid.empty
    }
    if not scores:
        return pd.DataFrame()
    best = max(map(max, scores.values()))
    names = [name for name, rows in scores.items() if max(rows) >= min(best, 2)]
    if best and len(names) > 1 and not first_sheet:
        raise InputError(f"{path}: the sheets {listed(names)} each hold a table. Save each as a file of its own.")
    grid, start = sheets[names[0]], scores[names[0]].index(best)
    grid.attrs[ABOVE_HEADER] = int((grid[:start] != "").any(axis=1).sum())
    grid = grid.set_axis(grid.index + 1).iloc[start:]
    used = grid.loc[:, (grid != "").any()]
    last = used.iloc[1:].tail(ROWS_COMPARED).map(str)
    below = footer_length(list(zip(last.index, last.values.tolist(), strict=True)), columns.is_text(used.iloc[0, 0]))
    grid.attrs[BELOW_TABLE] = below
    if verbatim:
        # The empty columns around a table are the sheet's margin.
        grid = grid[used.columns]
    return _apply_header(grid.iloc[: len(grid) - below], verbatim)


def _apply_header(grid: pd.DataFrame, verbatim: bool) -> pd.DataFrame:
    """Return the rows of `grid` below its first, which names the columns. Unless `verbatim`, drop what is blank."""
    attrs = grid.attrs
    grid = grid.mask((grid if verbatim else grid.apply(lambda cells: cells.astype("str").str.strip())) == "")
    names: dict[str, None] = {}
    for cell in grid.iloc[0]:
        name = "" if pd.isna(cell) else str(cell) if verbatim else str(cell).strip()
        # Trailing spaces keep a repeated name apart, yet equal to its twin when roles are matched.
        while name in names:
            name += " "
        names[name] = None
    table = grid.iloc[1:].set_axis(list(names), axis=1)
    if not verbatim:
        table = table[[name for name in names if name.strip() or table[name].notna().any()]]
        # In a lone column an empty cell is a row all the same, and dropping it would shift the scores of the rest.
        table = table.loc[: table.last_valid_index() or 0] if table.shape[1] == 1 else table.dropna(how="all")
    table.attrs = attrs
    return table

"""Reading a result table back from CSV without altering a value."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from .spreadsheets import unguarded

# Text even where every value is a number, as Shanghai tickers are.
IDENTIFIER_COLUMNS = ("entity", "term")
DATE_SUFFIXES = ("date", "as_of")
CANONICAL_INTEGER = r"0|-?[1-9][0-9]{0,14}"
ISO_DATE = r"\d{4}-\d\d(?:-\d\d.*)?"


def find_text_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of `table` that hold text, which type inference could alter (007, 1E5, TRUE).

    Years and fold numbers written as text are exact as integers, so those columns are omitted.
    """
    names = []
    for name, column in table.items():
        values = column.cat.categories.to_series() if isinstance(column.dtype, pd.CategoricalDtype) else column
        is_text = pd.api.types.infer_dtype(values) == "string"
        if is_text and not values.dropna().str.fullmatch(CANONICAL_INTEGER).all():
            names.append(str(name))
    return names


def read_result_table(path: Path, text_columns: Collection[str]) -> pd.DataFrame:
    """Read the CSV file `path`, with `text_columns` as text.

    A column is parsed as dates if its name ends in one of DATE_SUFFIXES and all its values are ISO dates.
    """
    try:
        header = pd.read_csv(path, nrows=0)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    names = zip(unguarded(header).columns, header.columns, strict=True)
    dtypes = {escaped: "str" for name, escaped in names if name in (*text_columns, *IDENTIFIER_COLUMNS)}
    # NA is a ticker, so only an empty cell is missing.
    table = unguarded(pd.read_csv(path, dtype=dtypes, keep_default_na=False, na_values="", low_memory=False))
    for name in table:
        if name.endswith(DATE_SUFFIXES) and table[name].dropna().astype("str").str.fullmatch(ISO_DATE).all():
            with suppress(ValueError):
                table[name] = pd.to_datetime(table[name], format="ISO8601")
    return table

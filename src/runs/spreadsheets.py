"""Keeping a user's text from acting as a formula when a CSV file is opened in a spreadsheet."""

import pandas as pd

# With any marks before it, so that a text which already looks guarded comes back as it was.
FORMULA = r"'*(?:\s*[-=+@＝＋－＠][\s\S]|[\t\r])"
NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?%?"


def _guarded(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("str")
    return text.mask(text.str.match(FORMULA) & ~text.str.fullmatch(NUMBER), "'" + text)


def _unguarded(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(f"'{FORMULA}"), cells.str[1:]) if cells.dtype == "str" else cells


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """Such a cell or heading gets the apostrophe that spreadsheets take to mean text."""
    return pd.DataFrame({place: _guarded(table.iloc[:, place]) for place in range(table.shape[1])}).set_axis(
        _guarded(table.columns.to_series()), axis=1
    )


def unguarded(table: pd.DataFrame) -> pd.DataFrame:
    names = _unguarded(table.columns.to_series())
    return pd.DataFrame({name: _unguarded(cells) for name, (_, cells) in zip(names, table.items(), strict=True)})

"""Cells to text and to numbers."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..ledger import Ledger

# Past this share, unreadable cells mean the wrong column or format, not a few bad rows.
MOST_UNREADABLE = 0.05
# With what a ratio over zero leaves in a cell.
NO_NUMBER = ("null", "none", "nan", "na", "n/a", "#n/a", "-", "--", "—", "–", ".", "..", "#div/0!", "inf", "-inf",
             "infinity", "-infinity")  # fmt: skip
# Most columns hold only these, and are spared the cleaning.
PLAIN_CODE, PLAIN_NUMBER = r"[A-Za-z0-9_/: -]+(?:\.[A-Za-z]+)?", r"-?[0-9]+(?:\.[0-9]+)?"
# A mark is surely decimal unless exactly three digits follow it, as they would a thousands separator.
SURELY_COMMA = r"\d,(?:\d{1,2}|\d{4,})$|\.\d{3}(?:,\d|\.\d{3})|^-?(?:0|\d{4,}),\d"
SURELY_POINT = r"\d\.(?:\d{1,2}|\d{4,})$|,\d{3}(?:\.\d|,\d{3})|^-?(?:0|\d{4,})\.\d"
# The power of ten that each magnitude suffix stands for, in lower case.
SUFFIX_EXPONENTS = {"k": 3, "m": 6, "mm": 6, "mn": 6, "mln": 6, "million": 6, "b": 9, "bn": 9, "bln": 9, "billion": 9,
                    "t": 12, "tn": 12, "trillion": 12, "千": 3, "万": 4, "萬": 4, "百万": 6, "千万": 7, "亿": 8,
                    "億": 8, "万亿": 12}  # fmt: skip
# The groups are the number, its suffix, and a closing parenthesis or minus. A currency or unit may follow the suffix.
SUFFIXED_NUMBER = rf"^(.*\d)\s?((?i:{'|'.join(SUFFIX_EXPONENTS)}))\s?(?:[A-Z]{{3}}|[$€£¥元股手])?([)-]?)$"


def as_text(cells: pd.Series) -> pd.Series:
    """Trimmed text, and missing where empty."""
    text = cells.astype("str").str.strip()
    return text.mask(empty) if (empty := text.array == "").any() else text


def as_prose(cells: pd.Series) -> pd.Series:
    """A Mac's separate accents and a web page's hard spaces look like any others, but not to a tokenizer."""
    text = as_text(cells)
    odd = text.str.contains("[\u0300-\u036f\u00a0]")
    return text.mask(odd, text[odd].str.normalize("NFC").str.replace("\u00a0", " ")) if odd.any() else text


def as_code(cells: pd.Series) -> pd.Series:
    """Text for labels, tickers and dates, less a float column's `.0`, a spreadsheet's guards and unseen characters."""
    if (text := as_text(cells)).str.fullmatch(PLAIN_CODE, na=True).all():
        return text
    text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace("[\x00-\x08\u200b-\u200f\ufeff]", "", regex=True)
    text = text.str.replace(r"""^(?:'|=")([^"]*)"?$""", r"\1", regex=True)
    return as_text(text.str.replace(r"^([+-]?\d+)[.,]0+$", r"\1", regex=True))


def is_blank(cells: pd.Series) -> pd.Series:
    """True where a cell of numbers is empty, or says that it is."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.isna()
    return as_text(cells).str.lower().fillna("-").isin(NO_NUMBER)


def distinct_cells(cells: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """The first cell of each value, and each cell's place among those. A panel repeats its dates and names."""
    which, _ = pd.factorize(cells, use_na_sentinel=False)
    return cells.iloc[np.unique(which, return_index=True)[1]], which


def as_number(cells: pd.Series, where: str, decimal: str | None) -> pd.Series:
    """Return `cells` as floats, scaled by any magnitude suffix (1.2B, 3.5万). Cells that hold no number are missing.

    If `decimal` is None, the whole column determines the decimal mark. `where` locates the column in error messages.
    """
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    if decimal == "." and cells.dtype == "str" and cells.str.fullmatch(PLAIN_NUMBER, na=True).all():
        return pd.to_numeric(cells).astype(float)
    text, exponents = _split_number(cells)
    # A cell that surely has the other mark is no number, rather than one ten times too large.
    if (decimal or _decimal_mark(text, exponents, where)) == ",":
        text = text.mask(text.str.contains(SURELY_POINT)).str.replace(".", "").str.replace(",", ".")
    else:
        text = text.mask(text.str.contains(SURELY_COMMA))
    text = text.str.replace(",", "")
    if exponents.any():
        # Parsing 1.1e6 is exact, whereas multiplying 1.1 by 1e6 is not.
        text = text.mask(exponents > 0, text + "e" + exponents.astype("str"))
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    # A spreadsheet saves 0.05 as it shows it.
    return numbers.mask(cells.astype("str").str.contains("[%％]"), numbers / 100)


def read_numbers(cells: pd.Series, source: str, what: str, decimal: str | None, ledger: Ledger) -> pd.Series:
    """A column's finite numbers. A cell that is neither a number nor blank is named."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float).where(np.isfinite)
    cells, where = cells.mask(is_blank(cells)), f"{source}, column {cells.name!r}"
    check_readable(cells, numbers := as_number(cells, where, decimal), where, what, ledger)
    return numbers


def _split_number(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return each cell's sign, digits and marks, and the power of ten of its suffix (0 if it has none)."""
    exponents = pd.Series(0, cells.index)
    if (text := as_text(cells)).str.fullmatch(PLAIN_NUMBER, na=True).all():
        return text, exponents
    text = text.str.normalize("NFKC").str.replace("[−–‐]", "-", regex=True)
    if (has_suffix := text.str.fullmatch(SUFFIXED_NUMBER)).any():
        suffixes = text.where(has_suffix).str.replace(SUFFIXED_NUMBER, r"\2", regex=True).str.lower()
        exponents = suffixes.map(SUFFIX_EXPONENTS).fillna(0).astype(int)
        text = text.str.replace(SUFFIXED_NUMBER, r"\1\3", regex=True)
    text = text.str.replace(r"^[A-Z]{1,3} ?[$]?|[A-Z]{3}$|[$€£¥元'’%\s]", "", regex=True)
    return text.str.replace(r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True), exponents


def shared_decimal_mark(table: pd.DataFrame, source: str) -> str | None:
    """That of columns which were all written one way, so that one can settle another."""
    texts = [own for _, own in table.head(2000).items() if not pd.api.types.is_numeric_dtype(own)]
    return _decimal_mark(*_split_number(pd.concat(texts).dropna()), source) if texts else None


def _decimal_mark(text: pd.Series, exponents: pd.Series, where: str) -> str | None:
    comma, point = (text[text.str.contains(own)] for own in (SURELY_COMMA, SURELY_POINT))
    if len(comma) and len(point):
        raise InputError(
            f"{where} mixes decimal marks: {comma.iloc[0]!r} in row {comma.index[0]}, "
            f"{point.iloc[0]!r} in row {point.index[0]}. Write them all one way."
        )
    unsure = text[text.str.fullmatch(r"-?\d{1,3},\d{3}")]
    if unsure.empty and (is_hundreds := text.str.fullmatch(r"\d{3}")).any():
        # Three decimals are common enough, but 995 followed by 1.004 has not fallen to a thousandth.
        # 995M followed by 1.004B is not ambiguous.
        unsure = text[text.str.fullmatch(r"\d\.\d{3}") & exponents.isin(exponents[is_hundreds])]
    if len(unsure) and not len(comma) and not len(point):
        raise InputError(
            f"{where}, row {unsure.index[0]}: the mark in {unsure.iloc[0]!r} may be for decimals or for thousands. "
            "Say which mark is decimal, with data.decimal=comma or data.decimal=point."
        )
    return "," if len(comma) else "." if len(point) else None


def check_readable(
    cells: pd.Series, values: pd.Series, where: str, what: str, ledger: Ledger, rows: pd.Series | None = None
) -> None:
    """Name the first cell that held something yet gave no value, and refuse a column with many.

    A cell may stand for so many `rows`.
    """
    filled = as_text(cells).dropna()
    bad = filled[values[filled.index].isna()]
    if bad.empty:
        return
    count, total = (len(own) if rows is None else rows[own.index].sum() for own in (bad, filled))
    fault = f"{where}, row {bad.index[0]}: {bad.iloc[0][:60]!r} is not a {what} ({count:,} such cells)."
    if count > MOST_UNREADABLE * total:
        other = (
            "list the column in data.exclude"
            if what == "number"
            else f"name another column with data.columns.{what}=NAME"
        )
        raise InputError(f"{fault} Correct them, or {other}.")
    ledger.note(fault)

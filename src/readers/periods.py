"""Rows that are dated by a year, a quarter, a month or a day."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import InputError
from ..ledger import Ledger
from .conventions import Conventions
from .dates import MONTHS, SPANISH_MONTHS
from .tables import Source
from .values import as_code, distinct_cells, is_blank

Frequency = Literal["year", "quarter", "month"]

CODES = {"year": "Y", "quarter": "Q", "month": "M"}
# The months that a date stands for. A day stands for none.
SPANS = {"year": 12, "quarter": 3, "month": 1}
YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
PART = r"(?P<part>1[0-2]|0?[1-9])"
FORMS = {
    rf"(?:fy ?)?{YEAR}(?P<part>)年?": 12,
    rf"{YEAR}[- /:]?[qt]0?(?P<part>[1-4])": 3,
    rf"[qt](?P<part>[1-4])[- /]?{YEAR}": 3,
    rf"{YEAR}(?:[- /m年]|[- ]m|(?=\d\d$)|\.(?=\d\d$)){PART}月?": 1,
    rf"{PART}[- /.]{YEAR}": 1,
}
MONTH_NUMBERS = {name: str(number) for number, name in enumerate(MONTHS.split("|"), 1)}
MONTH_NUMBERS |= {spanish: MONTH_NUMBERS[english] for spanish, english in SPANISH_MONTHS.items()}


def dating_columns(source: Source, conventions: Conventions, also: Sequence[str] = ()) -> dict[str, str]:
    """By role, the columns that date the rows: one of dates, or else those of the year and its month or quarter.

    The roles in `also` hold dates too, and go first.
    """
    found: dict[str, str] = {
        role: name
        for role in (*also, "date", "time", "year", "month", "quarter")
        if (name := conventions.columns.find(source.rows, role, source.name))
    }
    # Beside a year, a column called day or period may hold only a small number.
    whole: list[str] = [
        role for role in (*also, "date", "time") if role in found and _is_whole(source.rows[found[role]], found)
    ]
    whole.sort(key=lambda role: not conventions.columns.given(role))
    if not whole and "date" in found and as_code(source.rows[found["date"]]).str.match(r"(?i)[mq]\d").any():
        found["month"] = found["date"]
    parts = [role for role in ("month", "quarter") if role in found][:1]
    roles: list[str] = whole[:1] or [*found.keys() & {"year"}, *parts]
    return {role: found[role] for role in roles}


def _is_whole(cells: pd.Series, found: dict[str, str]) -> bool:
    return "year" not in found or bool(as_code(cells.dropna().head(100)).str.len().max() >= 4)


def date_cells(rows: pd.DataFrame, names: dict[str, str]) -> pd.Series:
    """One cell a row, from the `dating_columns`."""
    if len(names) == 1:
        return rows[min(names.values())]
    year, part = (as_code(rows[name]) for name in names.values())
    joined = year + ("q" + part.str[-1] if "quarter" in names else " " + part)
    return joined.mask(part.str.contains(r"\d{4}"), part).fillna(year)


def read_spans(
    cells: pd.Series, source: str, conventions: Conventions, ledger: Ledger, rows: pd.Series | None = None
) -> pd.DataFrame:
    """The `start` of what each cell names, and its span in `months`. A cell may stand for so many `rows`."""
    once, which = distinct_cells(cells)
    once = once.mask(is_blank(once))
    counts = pd.Series(np.bincount(which, rows).astype(int), once.index)
    return _spans(once, source, conventions, ledger, counts).iloc[which].set_axis(cells.index)


def column_spans(source: Source, name: str | None, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """With no such column, no row has a date."""
    cells = source.rows[name] if name else pd.Series(index=source.rows.index, dtype="str")
    return read_spans(cells, source.name, conventions, ledger)


def row_spans(source: Source, conventions: Conventions, ledger: Ledger, also: Sequence[str] = ()) -> pd.DataFrame:
    """By its `dating_columns`."""
    if dating := dating_columns(source, conventions, also):
        return read_spans(date_cells(source.rows, dating), source.name, conventions, ledger)
    return column_spans(source, None, conventions, ledger)


def _spans(cells: pd.Series, source: str, conventions: Conventions, ledger: Ledger, rows: pd.Series) -> pd.DataFrame:
    text = as_code(cells).str.lower().str.replace(r"^(\d{4})[- /]([a-z]{3,})$", r"\2 \1", regex=True)
    named = text.str.extract(r"^([a-z]{3})[a-z]*\.?(?: del? |[- /.])(\d{4})$")
    text = (named[0].map(MONTH_NUMBERS).astype("str") + " " + named[1]).fillna(text)
    text = _closing_years(text)
    spans = pd.DataFrame({"start": pd.NaT, "months": 0}, index=cells.index).astype({"start": "datetime64[us]"})
    for form, months in FORMS.items():
        parts = text.str.extract(f"^{form}$").dropna(subset="year")
        first = (pd.to_numeric(parts["part"].replace("", "1")).fillna(1) - 1) * months + 1
        spans.loc[parts.index, "start"] = pd.to_datetime({"year": parts["year"].astype(int), "month": first, "day": 1})
        spans.loc[parts.index, "months"] = months
    # Periods go along as their first days, so that unreadable cells are weighed against the whole column.
    as_days = spans["start"].dt.strftime("%Y-%m-%d").astype("str").fillna(cells.astype("str"))
    return spans.assign(
        start=conventions.stamps(as_days, source, str(cells.name or "date"), ledger, rows).wall.dt.normalize()
    )


def _closing_years(text: pd.Series) -> pd.Series:
    """2019/20 is the fiscal year 2020. So is 2010-11 the year 2011, if all its column's like cells read that way."""
    pairs = (
        text.str.extract(rf"^(?:fy ?)?{YEAR}[-/](?:19|20)?(\d\d)$")
        .dropna()
        .astype(int)
        .set_axis(["year", "next"], axis=1)
    )
    if ((pairs["year"] + 1) % 100 != pairs["next"]).any() or not (
        pairs["next"].max() > 12 or pairs["year"].nunique() > 1
    ):
        return text
    return (pairs["year"] + 1).astype("str").reindex(text.index).fillna(text)


def as_periods(spans: pd.DataFrame, frequency: Frequency, source: str) -> pd.Series:
    if len(coarse := spans[spans["months"] > SPANS[frequency]]):
        unit = next(name for name, months in SPANS.items() if months == coarse["months"].iloc[0])
        raise InputError(
            f"{source}, row {coarse.index[0]} is dated by its {unit}, which does not say the {frequency}. "
            f"Give full dates, or set data.frequency={unit}."
        )
    return spans["start"].dt.to_period(CODES[frequency])

"""A wide table with a row for each firm and year, such as Compustat's or SimFin's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, listed
from ..ledger import Ledger
from .columns import USUAL_NAMES
from .conventions import Conventions
from .entities import FIRM_KEY_TYPES, read_identifiers, resolve_entities
from .filing_dates import get_latest_dates, infer_filing_dates, note_later_dates, read_filing_dates, read_unused_dates
from .identifiers import find_identifier_columns
from .measured import check_excluded, measured_columns, unify_headers
from .panel import Panel, fiscal_years, forecast_dates, linked
from .periods import column_spans
from .share_splits import apparent_splits
from .statements import statement_of_column, unit_of
from .tables import Source
from .values import as_code, read_numbers

DETAILS = ("entity", "year", "period_end", "filed", "restated", "span", "split_factor", "forecast", "date", "quarter")
# With no filing date, a report is taken to be out a week before its forecast date.
BEFORE_DUE = pd.Timedelta(days=7)
ANNUAL = ("fy", "a", "ann", "y", "annual", "12m")
# With only a year to go by: the fiscal year of that name may end as late as May of the next.
LATEST_END = pd.offsets.MonthEnd(17)


def read_firm_years(
    sources: Sequence[Source],
    named: Mapping[str, list[str]],
    exclude: Sequence[str],
    conventions: Conventions,
    ledger: Ledger,
) -> Panel:
    check_excluded(sources, exclude)
    parts = [_one_file(source, exclude, conventions, ledger) for source in sources]
    filings, values = _one_row_a_year(parts, ledger)
    items = pd.DataFrame({"name": values.columns.astype("str")})
    items = items.assign(unit=items["name"].map(unit_of), statement=items["name"].map(statement_of_column))
    grid = values.to_numpy(float)
    panel = Panel(linked(filings), items, [_stored(grid)], named)
    for concept, unit in (("eps", "per share"), ("shares", "shares")):
        items.loc[[place for place, _ in panel.find(concept)], "unit"] = unit

    if filings["split_factor"].notna().any():
        factor = filings["split_factor"].where(filings["split_factor"] > 0).to_numpy()
        split = np.nan_to_num(panel.before(factor) / factor, nan=1.0)
    elif ((split := apparent_splits(panel)) != 1).any():
        names = listed((filings["entity"] + " " + filings["year"].astype("str"))[split != 1])
        ledger.note(
            f"{(split != 1).sum():,} jumps in a firm's shares were taken for splits or slips of units ({names}). A "
            "column of cumulative adjustment factors (data.columns.split_factor) would settle them."
        )
    power = items["unit"].map({"per share": -1, "shares": 1}).fillna(0).to_numpy()
    lagged = np.vstack([grid, np.full(len(items), np.nan)])[panel.filings["previous"]]
    lagged[:, power != 0] *= split[:, None] ** power[power != 0]
    return replace(panel, filings=panel.filings.assign(split=split), lags=[*panel.lags, _stored(lagged)])


def _stored(grid: np.ndarray) -> sparse.csc_array:
    rows, columns = np.nonzero(np.isfinite(grid))
    return sparse.csc_array((grid[rows, columns], (rows.astype(np.int32), columns.astype(np.int32))), shape=grid.shape)


def _one_file(
    source: Source, exclude: Sequence[str], conventions: Conventions, ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    found = {role: name for role in DETAILS if (name := conventions.columns.find(source.rows, role, source.name))}
    source = yearly_originals(source, conventions, "filings", ledger)
    headers = find_identifier_columns(source, conventions.columns)
    details, date_headers = _read_dates(source, found, [*headers.values(), *exclude], conventions, ledger)
    details = details.assign(**read_identifiers(source, conventions.columns))
    if "entity" not in headers:
        _check_single_firm(source, details["period_end"], conventions.columns.option)
    for role in ("split_factor", "forecast"):
        details[role] = np.nan
        if role in found:
            details[role] = read_numbers(source.rows[found[role]], source.name, role, conventions.decimal, ledger)
    default_headers = [name for role in DETAILS for name in USUAL_NAMES[role]]
    values = measured_columns(
        source,
        [*found.values(), *headers.values(), *date_headers, *exclude, *default_headers],
        conventions,
        ledger,
    )
    if values.columns.empty:
        raise InputError(f"{source.name} has no items: no column of numbers among {listed(source.rows.columns)}.")
    details = ledger.drop(details, details[["entity", "period_end"]].isna().any(axis=1), "filings", "no firm or year")
    return details.assign(file=source.name), values.loc[details.index]


def _check_single_firm(source: Source, period_ends: pd.Series, option: str) -> None:
    """Raise InputError if `source`, which has no firm column, has different rows for one period."""
    period_ends = period_ends[~source.rows.astype("str").duplicated()].dropna()
    if len(repeats := period_ends[period_ends.duplicated()]):
        raise InputError(
            f"{source.name} has no recognized firm column, and row {repeats.index[0]} repeats the period "
            f"{repeats.iloc[0]:%Y-%m-%d}. Its columns are: {listed(source.rows.columns, 30)}. Name the firm column "
            f"with {option}.entity=NAME."
        )


def yearly_originals(source: Source, conventions: Conventions, name: str, ledger: Ledger) -> Source:
    """Less the rows of quarters, and those that Compustat marks as restated."""
    rows = source.rows
    for role, wanted, reason in (("span", ANNUAL, "not a whole year"), ("format", ("std",), "a restated summary")):
        column = conventions.columns.find(rows, role, source.name)
        if column and (kept := as_code(rows[column]).str.lower().fillna(wanted[0]).isin(wanted)).any():
            rows = ledger.drop(rows, ~kept, name, reason)
    return Source(source.name, rows)


def _read_dates(
    source: Source, found: Mapping[str, str], ignored: Sequence[str], conventions: Conventions, ledger: Ledger
) -> tuple[pd.DataFrame, list[str]]:
    """Return the year and dates of each row, and the headers of other date columns. `ignored` headers are not read."""

    def read(name: str | None) -> pd.DataFrame:
        return column_spans(source, name, conventions, ledger)

    end_header = (
        found.get("period_end")
        or found.get("date")
        or found.get("year")
        or conventions.columns.require(source.rows, "period_end", source.name)
    )
    ends = read(end_header)
    years = read(found.get("year"))["start"].fillna(ends["start"].where(ends["months"] == 12))
    end = ends["start"].mask(ends["months"] > 0, ends["start"] + pd.offsets.MonthEnd(0)).mask(ends["months"] == 12)
    vague, filing_dates = end.isna() & years.notna(), read_filing_dates(source, conventions, ledger)
    used = [end_header, *filing_dates, *ignored, *(found[role] for role in ("year", "restated") if role in found)]
    unused_dates = read_unused_dates(source, used, conventions, ledger)
    if filing_dates.columns.empty:
        filing_dates = infer_filing_dates(unused_dates, end.fillna(years + pd.offsets.YearEnd(0)), source.name, ledger)
    filed = get_latest_dates(filing_dates)
    if (vague & filed.isna()).any():
        ledger.note(
            "Rows with a year and no dates are forecast on 31 August of the next, since the year may end in May."
        )
    if (early := filed < end).any():
        ledger.note(f"{early.sum():,} filing dates precede their year's end, so they were not used.")
    end, filed = end.mask(vague, years + pd.offsets.YearEnd(0)), filed.mask(early)
    date = forecast_dates(end.mask(vague & filed.isna(), years + LATEST_END), filed)
    year = years.dt.year.fillna(fiscal_years(end))
    restated = read(found.get("restated"))["start"] > date
    note_later_dates(unused_dates, date, source.name, ledger)
    details = pd.DataFrame(
        {"year": year, "period_end": end, "filed": filed.fillna(date - BEFORE_DUE), "date": date, "restated": restated}
    )
    return details, [*filing_dates, *unused_dates]


def _one_row_a_year(
    parts: list[tuple[pd.DataFrame, pd.DataFrame]], ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Files with other columns, such as one for each statement, are joined. Of two versions, the later one stands."""
    details = pd.concat([details for details, _ in parts], ignore_index=True)
    values = pd.concat(unify_headers([values for _, values in parts]), ignore_index=True)
    if details.empty:
        raise InputError("data.filings: no row has a firm and a year.")
    details = resolve_entities(details, details["period_end"], FIRM_KEY_TYPES, "filings", ledger)
    details = details.assign(filled=values.count(axis=1)).sort_values(["entity", "period_end", "filed", "filled"])
    key = ["entity", "period_end"]
    details["date"] = details.groupby(key)["date"].transform("first")
    details = ledger.drop(
        details, details["filed"] > details["date"], "filings", "a version filed after the forecast date"
    )
    ledger.count(
        "filings", "merged with another row of the same firm and year", details.duplicated([*key, "file"]).sum()
    )
    filings = details.groupby(key, as_index=False).last().astype({"year": int})
    if filings.groupby("entity")["period_end"].diff().dt.days.median() < 300:
        raise InputError(
            "data.filings has rows that are months apart. It takes one row for each firm and year; if the rows are of "
            "several firms, name the firm column with data.columns.entity=NAME."
        )
    values = values.loc[details.index].groupby(details.groupby(key).ngroup()).last()
    return filings.drop(columns=["file", "filled"]), values

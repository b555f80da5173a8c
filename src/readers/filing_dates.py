"""Which date columns of a table say when its rows became public."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..errors import InputError
from ..ledger import Ledger
from .columns import plain
from .conventions import Conventions
from .periods import column_spans
from .tables import Source
from .values import as_code, is_blank

DATE_PATTERN = (
    r"(?i)(?:\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?[- ]?[a-z]{3,9}[- ,]*\d\d"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4}|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6})?$)"
)
SAMPLE_SIZE = 50
MIN_MATCHING_FRACTION = 0.9
# Days from the period end. The upper bound excludes the end of the next period.
FILING_LAG_DAYS = (1, 330)


def read_filing_dates(source: Source, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """Return the filing date columns of `source`: those that the user named, else all with a recognized header."""
    first_header = conventions.columns.find(source.rows, "filed", source.name)
    headers = dict.fromkeys([*filter(None, [first_header]), *conventions.columns.ranked(source.rows, "filed")])
    dates = {
        header: column_spans(source, header, conventions, ledger)["start"]
        for header in headers
        if header == first_header or _holds_dates(source.rows[header])
    }
    if len(dates) > 1:
        ledger.note(f"The filing date of a row is the latest of the columns {', '.join(map(repr, dates))}.")
    return pd.DataFrame(dates, index=source.rows.index)


def get_latest_dates(dates: pd.DataFrame) -> pd.Series:
    """Return the maximum of each row of `dates`. An earlier date, such as an earnings release, could look ahead."""
    return pd.Series(pd.NaT, dates.index, dtype="datetime64[us]") if dates.columns.empty else dates.max(axis=1)


def read_unused_dates(source: Source, used: Iterable[str], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """Return the date columns of `source` whose headers are not in `used`."""
    used_headers, dates = set(map(plain, used)), {}
    for header in source.rows:
        if plain(header) not in used_headers and _holds_dates(source.rows[header]):
            try:
                dates[header] = column_spans(source, header, conventions, Ledger())["start"]
            except InputError as error:
                ledger.note(f"The date column {header!r} was not used. {error}")
    return pd.DataFrame(dates, index=source.rows.index)


def infer_filing_dates(dates: pd.DataFrame, period_ends: pd.Series, source_name: str, ledger: Ledger) -> pd.DataFrame:
    """Return the columns of `dates` that follow `period_ends` as filing dates do. They can only delay a forecast."""
    headers = [
        header
        for header in dates
        if (dates[header] - period_ends).dropna().dt.days.between(*FILING_LAG_DAYS).mean() >= MIN_MATCHING_FRACTION
    ]
    for header in headers:
        ledger.note(
            f"{source_name}: column {header!r} follows each period end, so no row is forecast before that date. Name "
            "the filing date with data.columns.filed=NAME, or list this column in data.exclude."
        )
    return dates[headers]


def note_later_dates(dates: pd.DataFrame, forecast_dates: pd.Series, source_name: str, ledger: Ledger) -> None:
    """Add a note to `ledger` for each column of `dates` that has values later than `forecast_dates`."""
    for header in dates:
        if row_count := int((dates[header] > forecast_dates).sum()):
            ledger.note(
                f"{source_name}: the unused date column {header!r} is later than the forecast date in {row_count:,} "
                f"rows. If it says when the figures became public, set data.columns.filed={header}."
            )


def _holds_dates(cells: pd.Series) -> bool:
    if pd.api.types.is_datetime64_any_dtype(cells):
        return True
    cells = cells.dropna()
    sample = cells.iloc[:: 1 + len(cells) // SAMPLE_SIZE]
    if pd.api.types.is_numeric_dtype(sample):
        # Formatting every column of a wide table is slow. YYYYMMDD and YYYYMMDDhhmmss start with the century.
        centuries = sample.to_numpy(float)[:, None] // [1e6, 1e12]
        if not np.isin(centuries, [19, 20]).any(axis=1).sum() > len(sample) / 2:
            return False
    return bool(as_code(sample[~is_blank(sample)]).str.match(DATE_PATTERN).mean() > 0.5)

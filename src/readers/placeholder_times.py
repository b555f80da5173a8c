"""Clock times that only stand for a date, as when a scraper stamps every story 08:00:00."""

from collections.abc import Sequence

import pandas as pd

from ..ledger import Ledger
from .dates import END_OF_DAY, is_day_end, localize_to_utc

# The date and clock time as the file has them, with no zone. It is missing for a bare date.
WRITTEN_TIME = "written_time"
# A clock time that this fraction of the rows has, over this many dates, is a placeholder.
MIN_PLACEHOLDER_FRACTION, MIN_PLACEHOLDER_DATES = 0.8, 20
ONE_HOUR = pd.Timedelta(hours=1)


def delay_placeholder_times(
    rows: pd.DataFrame, keys: Sequence[str], location: str, exchange_zone: str, ledger: Ledger
) -> pd.DataFrame:
    """Return `rows` with each placeholder `time` moved to the end of its day, in its own zone or `exchange_zone`.

    Placeholders are sought among all the rows, and among those of each value of each column in `keys`. `location`
    names the rows in the `ledger`.
    """
    written = rows[WRITTEN_TIME].reset_index(drop=True)
    mask = _find_placeholders(written)
    for key in keys:
        mask |= _find_placeholders_by_group(written, rows[key].reset_index(drop=True))
    if not mask.any():
        return rows
    ledger.note(
        f"Nearly every row of {location} has the clock time {written[mask].iloc[0]:%H:%M:%S}, so those rows were read "
        "as dates, each known at the end of its day."
    )
    mask, written = mask.set_axis(rows.index), rows[WRITTEN_TIME]
    day_ends = written.dt.normalize() + END_OF_DAY
    # A time that was midnight in another zone is at a day's end already.
    as_written = (rows["time"] + (day_ends - written)).mask(is_day_end(rows["time"]), rows["time"])
    at_exchange = localize_to_utc(day_ends, exchange_zone)
    rows = rows.assign(time=rows["time"].mask(mask, as_written.mask(at_exchange > as_written, at_exchange)))
    return rows.assign(**{WRITTEN_TIME: written.mask(mask)})


def _find_placeholders_by_group(written: pd.Series, groups: pd.Series) -> pd.Series:
    # Only a group whose rows mostly share their minute and second can have a placeholder.
    counts = written.groupby([groups, written - written.dt.floor("h")]).count().groupby(level=0).agg(["max", "sum"])
    candidates = groups.isin(
        counts.index[counts["max"] >= MIN_PLACEHOLDER_FRACTION * counts["sum"].clip(lower=MIN_PLACEHOLDER_DATES)]
    )
    mask = pd.Series(False, written.index)
    for _, values in written[candidates].groupby(groups):
        mask[values.index] = _find_placeholders(values)
    return mask


def _find_placeholders(written: pd.Series) -> pd.Series:
    """Return a mask of the rows with the clock time that nearly all of `written` share."""
    days = written.dt.normalize()
    clock = written - days
    counts = clock.value_counts()
    if counts.empty:
        return clock.notna()
    # Converted to another zone, one clock time becomes two that are an hour apart, by daylight saving time.
    mode = counts.index[0]
    values = [mode, *(value for value in counts.index[1:2] if abs(value - mode) == ONE_HOUR)]
    mask = clock.isin(values)
    if (clock[mask].groupby(days).nunique() > 1).mean() > 1 - MIN_PLACEHOLDER_FRACTION:
        mask = clock == mode
    return mask & bool(
        mask.sum() >= MIN_PLACEHOLDER_FRACTION * counts.sum() and days[mask].nunique() >= MIN_PLACEHOLDER_DATES
    )

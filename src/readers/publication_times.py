"""The time at which each row of a table of texts was known, from its date, clock and time zone columns."""

from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING

import pandas as pd

from ..errors import InputError
from ..ledger import Ledger
from .columns import Columns, plain
from .dates import CLOCK, Stamps
from .placeholder_times import WRITTEN_TIME, delay_placeholder_times
from .tables import Source
from .timezones import parse_zone, split_header
from .values import as_code, as_text, is_blank

if TYPE_CHECKING:
    from .conventions import Conventions

# Where the zone is a guess and UTC would be later, this column holds the time that UTC gives.
TIME_IF_UTC = "time_if_utc"


def read_publication_times(
    source: Source, conventions: Conventions, ledger: Ledger, required: bool
) -> dict[str, pd.Series]:
    """Return `time`, and WRITTEN_TIME and TIME_IF_UTC where they apply. With `required`, a date column must exist."""
    source = Source(source.name, _drop_unzoned_duplicates(source.rows, conventions.columns))
    cells, headers = _combine_time_columns(source, conventions, ledger, required)
    if not headers:
        return {"time": pd.Series(pd.NaT, index=source.rows.index, dtype="datetime64[us, UTC]")}
    stamps = conventions.stamps(cells, source.name, headers[0], ledger)
    if not stamps.has_clock.any() and stamps.wall.notna().any():
        _note_unused_clock(source, headers, ledger)
    stamps = _apply_stated_zones(stamps, source, headers, conventions, ledger)
    if (is_unzoned := stamps.wall.notna() & stamps.offset.isna()).any():
        ledger.note(f"Times with no zone were read as {conventions.timezone} (data.timezone).")
    time = stamps.known_at(conventions.timezone, conventions.exchange_zone)
    times = pd.DataFrame({"time": time, WRITTEN_TIME: stamps.wall.where(stamps.has_clock)})
    if not conventions.exact_clock_times:
        times = delay_placeholder_times(times, [], f"column {headers[0]!r}", conventions.exchange_zone, ledger)
    if conventions.timezone_is_default and (is_guess := is_unzoned & times[WRITTEN_TIME].notna()).any():
        time_if_utc = stamps.known_at("UTC", conventions.exchange_zone)
        if (is_later := is_guess & (time_if_utc > time)).any():
            times[TIME_IF_UTC] = time_if_utc.where(is_later)
    return {name: times[name] for name in times.columns}


def _drop_unzoned_duplicates(rows: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Of `time`, `time_utc` and `time_et`, keep the column that the user named, or else the first with a zone."""
    user_names = {plain(name) for role in ("time", "date", "clock") for name in columns.given(role)}
    selected: dict[str, str] = {}
    for header in rows:
        name, zone = split_header(header)
        if zone and rows[header].notna().any():
            selected.setdefault(plain(name), header)
    # The date beside `time` and a bare clock time in `time_utc` may belong to either, so the user has to choose.
    if all(as_text(rows[header]).str.fullmatch(CLOCK, na=True).all() for header in selected.values()):
        return rows
    duplicates = [
        header
        for header in rows
        if selected.get(plain(split_header(header)[0]), header) != header and plain(header) not in user_names
    ]
    return rows.drop(columns=duplicates) if duplicates else rows


def _combine_time_columns(
    source: Source, conventions: Conventions, ledger: Ledger, required: bool
) -> tuple[pd.Series, list[str]]:
    """Return one cell per row with its date and any clock time, and the headers of the columns that were used."""
    rows, columns = source.rows, conventions.columns
    time, date, clock = (columns.find(rows, role, source.name) for role in ("time", "date", "clock"))
    if not (time or date or required):
        return pd.Series(dtype="str"), []
    if not time:
        date = columns.require(rows, "date", source.name)
    elif not date or (
        columns.given("date") and not columns.given("time") and not as_text(rows[time]).str.match(CLOCK).any()
    ):
        time, date = None, date or time
    assert date
    cells, headers = rows[date], [date]
    if time:
        cells, headers = _add_clock_times(cells, rows[time], source.name, conventions, ledger), [time, date]
    if clock and not as_code(cells).str.contains(r"[1-9]\d?:\d\d|:0?[1-9]").any():
        clock_times = as_text(rows[clock])
        clock_times = clock_times.where(clock_times.str.match(CLOCK))
        cells = _add_clock_times(cells.rename(date), clock_times, source.name, conventions, ledger)
        headers = [clock, *headers]
    return cells, headers


def _add_clock_times(
    dates: pd.Series, times: pd.Series, source: str, conventions: Conventions, ledger: Ledger
) -> pd.Series:
    """Prefix each bare clock time in `times` with its date. A row with an empty time gets its date alone."""
    name, dates, times = str(dates.name), as_code(dates), as_text(times)
    is_clock = times.str.match(CLOCK)
    days = conventions.stamps(dates[is_clock], source, name, ledger).wall.dt.strftime("%Y-%m-%d ").astype("str")
    return times.mask(is_clock, days + times[is_clock]).fillna(dates)


def _note_unused_clock(source: Source, used_headers: list[str], ledger: Ledger) -> None:
    """A column with an unknown name may hold durations, so it is named in a note and not used."""
    for header, cells in source.rows.head(100).items():
        values = as_text(cells).dropna()
        if header not in used_headers and len(values) and values.str.fullmatch(CLOCK).all():
            ledger.note(
                f"Column {header!r} looks like clock times and was not used, so each row is known at the end of its "
                f"day. To use it, set data.columns.clock={header}."
            )


def _apply_stated_zones(
    stamps: Stamps, source: Source, headers: list[str], conventions: Conventions, ledger: Ledger
) -> Stamps:
    """A cell's own offset takes precedence, then the row's time zone column, then the header."""
    header_zones = {header: zone for header in headers if (zone := split_header(header)[1])}
    statements = []
    if zone_column := conventions.columns.find(source.rows, "timezone", source.name):
        zones = as_code(source.rows[zone_column]).mask(is_blank(source.rows[zone_column]))
        statements += [(f"column {zone_column!r}", text, zones == text) for text in zones.dropna().unique()]
    statements += [(f"the header {header!r}", text, True) for header, text in header_zones.items()]
    if conventions.epoch_timezone:
        stamps = stamps.assign_zone(stamps.is_epoch, conventions.epoch_timezone)
    elif "utc" not in header_zones.values() and (stamps.is_epoch & stamps.has_clock).any():
        stated = {f"{origin} names the zone {text.upper()!r}": text for origin, text, _ in statements}
        option = (
            {} if conventions.timezone_is_default else {f"data.timezone={conventions.timezone}": conventions.timezone}
        )
        _check_epochs(f"{source.name}, column {headers[0]!r}", stated or option)
    for origin, text, applies in statements:
        if not (mask := stamps.wall.notna() & stamps.offset.isna() & applies).any():
            continue
        if tzinfo := parse_zone(text):
            ledger.note(f"Time zones were taken from {origin}.")
            stamps = stamps.assign_zone(mask, tzinfo)
        elif conventions.timezone_is_default:
            raise InputError(
                f"{source.name}, row {mask.idxmax()}: {text.upper()!r} in {origin} does not identify one time zone. "
                "Name the zone with data.timezone, for example data.timezone=Asia/Shanghai."
            )
    return stamps


def _check_epochs(location: str, statements: Mapping[str, str]) -> None:
    """Raise InputError if a zone other than UTC is stated for epoch values. `statements` has each zone by its origin.

    Some tools write local times as epochs, so that zone may or may not be meant for them.
    """
    for origin, zone in statements.items():
        if (tzinfo := parse_zone(zone)) and tzinfo.utcoffset(None) == timedelta(0):
            continue
        name = getattr(tzinfo, "key", "ZONE")
        raise InputError(
            f"{location} holds epoch values, which are UTC by definition, but {origin}. "
            "Set data.epoch_timezone=UTC if they are UTC. If they encode local clock times, as pandas' to_json writes "
            f"times with no zone, set data.epoch_timezone={name}."
        )

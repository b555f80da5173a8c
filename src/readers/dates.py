"""Dates and times as people write them, to the moment when each was surely known."""

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import InputError
from .values import as_code, as_text

DateOrder = Literal["dmy", "mdy", "ymd"]

CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
ZONED = rf"^(.*{CLOCK}) ?(?:GMT|UTC)?(Z|UTC|GMT|[EP][SD]T|ET|[+-]\d\d?(?::?\d\d)?)( \d{{4}})?$"
PLAIN_ISO = r"(?:19|20)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
# Seconds, milliseconds, microseconds or nanoseconds. Twelve digits that start with 1 or 2 are a date and a clock time.
EPOCH = r"1?\d{9}(?:\.\d+)?|[3-9]\d{11}|1\d{12}|1\d{15}|1\d{18}"
ZONE_HOURS = {"Z": "+0", "UTC": "+0", "GMT": "+0", "EST": "-5", "EDT": "-4", "PST": "-8", "PDT": "-7"}
YEAR_LAST = r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})\b,?(.*)$"
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
SPANISH_MONTHS = {
    "ene": "jan", "feb": "feb", "mar": "mar", "abr": "apr", "may": "may", "jun": "jun",
    "jul": "jul", "ago": "aug", "sep": "sep", "oct": "oct", "nov": "nov", "dic": "dec",
}  # fmt: skip
# pandas would take a bare month for its first day, and a missing year for this one: both date a story wrongly.
WHOLE_DATE = rf"(?i)^\d{{4}}[-/.]\d\d?[-/.]\d|^\d{{8}}|\d[a-z]*[- /](?:{MONTHS})\D*\d\d+(?:[^:\d]|$)|(?:{MONTHS})\D*\d\d?\D.*\d{{4}}"  # noqa: E501
REWRITES = (
    (r"^(\d{4})年 ?(\d\d?)月 ?(\d\d?)日", r"\1-\2-\3 "),
    (r"(\d\d?)[时点](\d\d)分?$", r"\1:\2"),
    (r"上午 ?([\d:]+)$", r" \1 am"),
    (r"下午 ?([\d:]+)$", r" \1 pm"),
    (r"(?i)([ap])\. ?m\.", r"\1m"),
    (r"(?i) (\d\d?) ?([ap]m)\b", r" \1:00 \2"),
    (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3 \4:\5:\6"),
    (r"(:\d\d),(\d)", r"\1.\2"),
    (r"([+-]\d{4}) [A-Z]{3,4}$", r"\1"),
    (rf"(?i)^(\d\d?)({MONTHS})(\d{{4}})", r"\1 \2 \3"),
    (rf"(?i)^({MONTHS})-(\d\d)-(\d\d)\b", r"\2-\1-\3"),
    (r"  +", " "),
)

# The time given to a date that has none.
END_OF_DAY = pd.Timedelta(hours=23, minutes=59, seconds=59)


@dataclass(frozen=True)
class Stamps:
    """Clock readings as written, with their offsets from UTC where they had one, and which were epoch values."""

    wall: pd.Series
    offset: pd.Series
    is_epoch: pd.Series

    @property
    def has_clock(self) -> pd.Series:
        return self.wall > self.wall.dt.normalize()

    def assign_zone(self, mask: pd.Series, zone: str | tzinfo) -> Stamps:
        """Return these timestamps with the rows in `mask` read as clock times in `zone`."""
        wall = self.wall[mask]
        return replace(self, offset=self.offset.mask(mask, wall - localize_to_utc(wall, zone).dt.tz_localize(None)))

    def known_at(self, timezone: str, *other_zones: str) -> pd.Series:
        """In UTC. A date with no time is known only as that day ends.

        Midnight counts as no time, since that is how tools write a bare date: midnight as written, or in one of the
        zones given, from which it may have been converted. In the hour that a clock change repeats, the later
        reading is taken. Both err towards late, which cannot look ahead.
        """
        written = self._in_utc(self.wall, timezone)
        known = self._in_utc(_day_end(self.wall), timezone)
        for zone in (timezone, *other_zones):
            there = localize_to_utc(_day_end(written.dt.tz_convert(zone).dt.tz_localize(None)), zone)
            bare = there - written > pd.Timedelta(hours=2)
            known = known.mask(bare & (there > known), there)
        return known

    def _in_utc(self, wall: pd.Series, timezone: str) -> pd.Series:
        return localize_to_utc(wall, timezone).where(self.offset.isna(), (wall - self.offset).dt.tz_localize("UTC"))


def is_day_end(times: pd.Series) -> pd.Series:
    """Return a mask of the UTC `times` that are END_OF_DAY in some time zone, as those of bare dates are."""
    return (times.dt.second == 59) & (times.dt.minute % 15 == 14) & (times.dt.microsecond == 0)


def _day_end(wall: pd.Series) -> pd.Series:
    return wall.mask(wall == wall.dt.normalize(), wall + END_OF_DAY)


def localize_to_utc(wall: pd.Series, zone: str | tzinfo) -> pd.Series:
    """Return the clock times `wall` of `zone` in UTC. An ambiguous time takes the later reading."""
    return wall.dt.tz_localize(zone, ambiguous=False, nonexistent="shift_forward").dt.tz_convert("UTC").dt.as_unit("us")


def read_stamps(cells: pd.Series, where: str, order: DateOrder | None) -> Stamps:
    """Cells that hold no whole date come back missing."""
    if (text := as_text(cells)).str.fullmatch(PLAIN_ISO, na=True).all():
        # The rest would take a tenth of a second to change nothing, in each of a thousand files.
        offset = pd.Series(np.full(len(cells), "NaT", "m8[us]"), cells.index)
        return Stamps(_parse(text, "ISO8601"), offset, offset.notna())
    code = as_code(cells)
    text = _spell_out(code)
    zoned = text.str.extract(ZONED)
    text = (zoned[0] + zoned[2].fillna("")).fillna(text)
    text = _year_first(text, where, order)
    text = text.where(text.str.contains(WHOLE_DATE))
    # A zone that is left over, such as CST, stands for more than one offset.
    text = text.mask(text.str.contains(rf"{CLOCK} ?(?:[A-Z]{{3,4}}|[A-Z]T)\b|\dZ|UTC|GMT|[:T]\d+ ?[+-]\d"))
    wall = _parse(text, "ISO8601")
    wall = wall.fillna(_parse(text[wall.isna()], "mixed"))
    offset = _offset(zoned[1])
    eastern = wall[zoned[1] == "ET"]
    offset.loc[eastern.index] = eastern - localize_to_utc(eastern, "America/New_York").dt.tz_localize(None)

    serial = pd.to_numeric(code.where(code.str.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?")).str.replace(",", "."))
    wall = wall.fillna(pd.to_datetime(serial.dropna(), unit="D", origin="1899-12-30").dt.round("s").dt.as_unit("us"))
    epoch = pd.to_numeric(code.where(code.str.fullmatch(EPOCH))).dropna()
    seconds = epoch / np.select([epoch > 1e17, epoch > 1e14, epoch > 1e11], [1e9, 1e6, 1e3], 1)
    wall.loc[epoch.index] = pd.to_datetime(seconds, unit="s").dt.as_unit("us")
    offset.loc[epoch.index] = pd.Timedelta(0)
    is_epoch = pd.Series(wall.index.isin(epoch.index), wall.index)
    return Stamps(wall.where(wall.dt.year.between(1900, 2200)), offset, is_epoch)


def _parse(text: pd.Series, form: str) -> pd.Series:
    return pd.to_datetime(text, format=form, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")


def _spell_out(text: pd.Series) -> pd.Series:
    for pattern, plain in REWRITES:
        text = text.str.replace(pattern, plain, regex=True)
    if text.str.contains("[A-Za-z]{3}").any():
        for spanish, english in SPANISH_MONTHS.items():
            pattern = rf"(?i)(\d)(?: de |[- /]){spanish}[a-z]*\.?(?: del? |[- /])(\d)"
            text = text.str.replace(pattern, rf"\1 {english} \2", regex=True)
    return text.str.strip()


def _offset(zones: pd.Series) -> pd.Series:
    parts = zones.replace(ZONE_HOURS).astype("str").str.extract(r"^([+-])(\d\d??):?(\d\d)?$")
    minutes = pd.to_numeric(parts[1]) * 60 + pd.to_numeric(parts[2]).fillna(0)
    return pd.to_timedelta(minutes.mask(parts[0] == "-", -minutes), unit="min").dt.as_unit("us")


def _year_first(text: pd.Series, where: str, order: DateOrder | None) -> pd.Series:
    """Rewrite dates such as 03/04/2020, whose order the whole column settles."""
    parts = text.str.extract(YEAR_LAST).dropna()
    if parts.empty:
        return text
    places = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
    year, month, day = (parts[place] for place in places[order or _date_order(parts, text, where)])
    short = year.str.len() <= 2
    year = year.mask(short, (year.astype(int) + 1900 + 100 * (year.astype(int) < 69)).astype("str"))
    rewritten = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[3]
    return rewritten.where(month.astype(int) <= 12).reindex(text.index).fillna(text.drop(parts.index))


def _date_order(parts: pd.DataFrame, text: pd.Series, where: str) -> DateOrder:
    first, second = parts[0].astype(int), parts[1].astype(int)
    day_first, month_first = text[first.index[first > 12]], text[second.index[second > 12]]
    if len(day_first) and len(month_first):
        raise InputError(
            f"{where} has the day first in row {day_first.index[0]} ({day_first.iloc[0]}) and the month first in "
            f"row {month_first.index[0]} ({month_first.iloc[0]}). Write them all one way, best as 2020-01-31."
        )
    if len(month_first):
        return "mdy"
    # With two-digit years, 20/01/31 reads both ways; the year is the part that takes fewer values.
    year_may_lead = (parts[2].str.len() == 2).all() and first.nunique() <= parts[2].nunique()
    if len(day_first) and not year_may_lead:
        return "dmy"
    row = parts.index[0]
    raise InputError(
        f"{where}, row {row}: nothing in the column says which part of {text[row]} is the day. "
        "Set data.date_order to dmy, mdy or ymd."
    )

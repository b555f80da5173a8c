"""Time zones that a file states in a column header or in a column of its own."""

import zoneinfo
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache

import regex

ZONE_ALIASES = {
    "UTC": "utc gmt z zulu etc/utc etc/gmt coordinateduniversal greenwichmean",
    "America/New_York": "et eastern useastern ny nyc 美东 纽约",
    "America/Chicago": "ct central uscentral",
    "America/Denver": "mt mountain",
    "America/Los_Angeles": "pt pacific uspacific",
    "Europe/London": "uk",
    "Europe/Berlin": "cet centraleuropean",
    "Europe/Athens": "eet",
    "Europe/Moscow": "msk",
    "Australia/Sydney": "aest aedt",
    "Asia/Kolkata": "india",
    "Asia/Shanghai": "beijing china 北京",
    "Asia/Hong_Kong": "hkt",
    "Asia/Singapore": "sgt",
    "Asia/Seoul": "kst",
    "Asia/Tokyo": "jst japan",
}
OFFSET_HOURS = {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "cest": 2}
# A header covers the whole year, so there these stand for the zone with its daylight saving time.
HEADER_ALIASES = {
    "est": "et",
    "edt": "et",
    "est/edt": "et",
    "pst": "pt",
    "pdt": "pt",
    "pst/pdt": "pt",
    "cdt": "ct",
    "mdt": "mt",
    "cest": "cet",
}
# Each is the abbreviation of several zones.
AMBIGUOUS_ZONES = ("cst", "ist", "bst")
# Words that follow a zone's name, as in `Pacific Standard Time (US & Canada)`.
ZONE_SUFFIX = regex.compile(r"(?:standard|daylight)?(?:time|时间)?(?:\(us&canada\))?$")
# A zone among other words in brackets, as in `Time (UTC, 24h)`.
EMBEDDED_ZONE = regex.compile(r"(?<!\b(?:not|non|from)[ -])\b(?:utc|gmt)(?: ?[+−-][\d:]+)?\b")
OFFSET = regex.compile(r"(?i)(?:utc|gmt)? ?([+-])?(\d\d??)(?::?(00|30|45))?")
MAX_OFFSET_HOURS = 14
CITY_ZONE = regex.compile(r"(?:america|europe|asia|australia|africa)/[^/]{5,}$")

_ZONE_WORDS = ("eastern", "pacific", "ny", "beijing")
_ABBREVIATION = "|".join(
    ["utc", "gmt", "et", "ct", "pt", "cet", "hkt", "sgt", "kst", "jst", *OFFSET_HOURS, *AMBIGUOUS_ZONES, *_ZONE_WORDS]
)
_ZONE = rf"(?P<zone>(?:utc|gmt) ?[+-][\d:]+|{_ABBREVIATION})"
# Only the header of a time column can name a zone: `eps_est` is an estimate.
_TIME_NAME = r"(?P<name>.*?(?:time|date|stamp|publish|creat|hora|fecha|时间|日期).*?)"
ZONED_HEADERS = [
    regex.compile(pattern, regex.IGNORECASE)
    for pattern in (
        rf"{_TIME_NAME}\s*[(（\[](?:in )?(?P<zone>.+)[)）\]]",
        rf"{_TIME_NAME}(?:[\s_.-]+(?:in[\s_])?|(?=utc|gmt)){_ZONE}",
        rf"(?P<zone>utc|gmt)[\s_.-]*{_TIME_NAME}",
    )
]


@cache
def _get_zone_names() -> dict[str, str]:
    names = {name.lower(): name for name in zoneinfo.available_timezones() if "/" in name}
    cities = {
        key.rpartition("/")[2].replace("_", ""): name for key, name in sorted(names.items()) if CITY_ZONE.match(key)
    }
    return cities | names | {alias: name for name, aliases in ZONE_ALIASES.items() for alias in aliases.split()}


def parse_zone(text: str) -> tzinfo | None:
    """Return the zone that `text` names by IANA name, abbreviation or UTC offset, or None if it names no single one."""
    key = text.lower().replace(" ", "").replace("−", "-")
    if name := _get_zone_names().get(ZONE_SUFFIX.sub("", key, count=1)):
        return UTC if name == "UTC" else zoneinfo.ZoneInfo(name)
    if key in OFFSET_HOURS:
        return timezone(timedelta(hours=OFFSET_HOURS[key]))
    if (match := OFFSET.fullmatch(key)) and int(match[2]) <= MAX_OFFSET_HOURS:
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    return None


def split_header(header: str) -> tuple[str, str | None]:
    """Return `header` without its time zone, and that zone's text: `Time (UTC)` gives `Time` and `utc`."""
    for pattern in ZONED_HEADERS:
        if match := pattern.fullmatch(header.strip()):
            zone = match["zone"].lower()
            if not parse_zone(zone) and (embedded := EMBEDDED_ZONE.search(zone)):
                zone = embedded[0]
            zone = HEADER_ALIASES.get(zone, zone)
            # In `Time (2)`, the number is not an offset.
            if zone in AMBIGUOUS_ZONES or (not zone.isdigit() and parse_zone(zone)):
                return match["name"], zone
    return header, None


def remove_zone_suffix(header: str) -> str:
    """Return `header` without its time zone."""
    return split_header(header)[0]

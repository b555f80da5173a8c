import pandas as pd
import pytest

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.conventions import conventions_for
from tonecast.readers.tables import Source
from tonecast.readers.texts import read_news

DATES = pd.bdate_range("2023-02-01", periods=60)


def read_times(table, exchange="XNYS", timezone=None, columns=None, **options):
    conventions, ledger = conventions_for(columns or {}, exchange, timezone, None, None, **options), Ledger()
    times = conventions.read_times(Source("news.csv", pd.DataFrame(table)), ledger, required=True)
    return pd.DataFrame(times).apply(lambda column: column.dt.strftime("%m-%d %H:%M")), " ".join(ledger.notes)


@pytest.mark.parametrize(
    "header, expected",
    [
        ("Timestamp (UTC)", "14:10"),
        ("published_utc", "14:10"),
        ("utc_time", "14:10"),
        ("timestampUTC", "14:10"),
        ("Time [GMT+2]", "12:10"),
        ("Date (Europe/Madrid)", "12:10"),
        ("time_est", "18:10"),
        ("Time (PT)", "21:10"),
        ("发布时间（北京时间）", "06:10"),
        ("Time (Pacific Standard Time)", "21:10"),
        ("Time (Los Angeles)", "21:10"),
        ("time_pacific", "21:10"),
        ("Time (UTC−5)", "19:10"),
        ("Date (yyyy-mm-dd hh:mm UTC)", "14:10"),
        ("Time (local)", "05:10"),
        ("Time (local, not UTC)", "05:10"),
    ],
)
def test_header_zone_takes_precedence_over_timezone_option(header, expected):
    times, _ = read_times({header: ["2023-07-05 14:10"]}, timezone="Asia/Tokyo")
    assert times["time"].tolist() == [f"07-05 {expected}"]


def test_zoned_column_is_preferred_to_its_unzoned_duplicate():
    table = {"time": ["2023-07-05 10:10"], "time_utc": ["2023-07-05 09:10"]}
    assert read_times(table)[0]["time"].tolist() == ["07-05 09:10"]
    assert read_times(table, columns={"time": "time"})[0]["time"].tolist() == ["07-05 14:10"]


def test_zone_column_applies_to_each_row_without_an_offset():
    table = {
        "date": ["2023-07-05 14:10"] * 5 + ["2023-07-05 14:10+01:00"],
        "timezone": ["UTC", "America/Chicago", "+0530", "EDT", None, "UTC"],
    }
    times = read_times(table)[0]["time"].str[-5:]
    assert times.tolist() == ["14:10", "19:10", "08:40", "18:10", "18:10", "13:10"]


@pytest.mark.parametrize("table", [{"Time (CST)": ["2023-07-05 14:10"]}, {"time": ["2023-07-05 14:10"], "tz": "CST"}])
def test_ambiguous_zone_requires_timezone_option(table):
    with pytest.raises(InputError, match=r"'CST' in .* data\.timezone"):
        read_times(table)
    assert read_times(table, timezone="Asia/Shanghai")[0]["time"].tolist() == ["07-05 06:10"]


def test_epochs_with_explicit_timezone_require_epoch_timezone():
    table = {"time": [pd.Timestamp("2023-07-05 17:20").value // 10**6]}
    with pytest.raises(InputError, match=r"UTC by definition.*data\.epoch_timezone=America/New_York"):
        read_times(table, timezone="America/New_York")
    for zone, expected in (("America/New_York", "07-05 21:20"), ("UTC", "07-05 17:20")):
        assert read_times(table, timezone="America/New_York", epoch_timezone=zone)[0]["time"].tolist() == [expected]
    assert read_times(table)[0]["time"].tolist() == ["07-05 17:20"]


@pytest.mark.parametrize(
    "cells",
    [
        DATES.strftime("%Y-%m-%d 09:30:00"),
        DATES.strftime("%a, %d %b %Y 08:00:00 GMT"),
        # Midnight in California is 08:00 UTC in winter and 07:00 in summer.
        DATES.tz_localize("America/Los_Angeles").tz_convert("UTC").astype(str),
    ],
)
def test_placeholder_clock_time_is_read_as_end_of_day(cells):
    times, notes = read_times({"time": [*cells, "2023-02-01 10:17:00"]})
    assert times["time"].iloc[[0, -2, -1]].tolist() == ["02-02 04:59", "04-26 03:59", "02-01 15:17"]
    assert "read as dates" in notes


def test_varied_clock_times_are_not_placeholders():
    cells = [*DATES.strftime("%Y-%m-%d 09:30"), *DATES.strftime("%Y-%m-%d 10:30")]
    assert read_times({"time": cells})[0]["time"].iloc[[0, 60]].tolist() == ["02-01 14:30", "02-01 15:30"]


def test_clock_column_beside_dates_under_a_time_header():
    table = {"Time": ["2/15/2023", "2/16/2023"], "Exact_Time": ["9:41:00", None]}
    assert read_times(table)[0]["time"].tolist() == ["02-15 14:41", "02-17 04:59"]


def test_unrecognized_clock_column_is_named_and_used_on_request():
    table = {"date": ["2023-02-15"], "posted": ["9:41"]}
    times, notes = read_times(table)
    assert times["time"].tolist() == ["02-16 04:59"]
    assert "data.columns.clock=posted" in notes
    assert read_times(table, columns={"clock": "posted"})[0]["time"].tolist() == ["02-15 14:41"]


@pytest.mark.parametrize(
    "header, options, expected",
    [
        ("time", {"exchange": "XSHG"}, {"time": "07-05 02:10", "time_if_utc": "07-05 10:10"}),
        ("time", {"exchange": "XSHG", "timezone": "Asia/Shanghai"}, {"time": "07-05 02:10"}),
        ("Time (UTC)", {"exchange": "XSHG"}, {"time": "07-05 10:10"}),
        ("time", {"exchange": "XNYS"}, {"time": "07-05 14:10"}),
    ],
)
def test_utc_reading_is_returned_only_if_zone_is_unstated_and_utc_is_later(header, options, expected):
    assert read_times({header: ["2023-07-05 10:10"]}, **options)[0].iloc[0].to_dict() == expected


@pytest.mark.parametrize("header, extra_columns", [("Time (ET)", {}), ("time", {"timezone": "America/New_York"})])
def test_epochs_with_zone_stated_in_the_file_require_epoch_timezone(header, extra_columns):
    table = {header: [pd.Timestamp("2023-07-05 17:20").value // 10**6]} | extra_columns
    with pytest.raises(InputError, match=r"names the zone.*data\.epoch_timezone=America/New_York"):
        read_times(table)
    assert read_times(table, epoch_timezone="America/New_York")[0]["time"].tolist() == ["07-05 21:20"]


@pytest.mark.parametrize("year, divisor", [(2023, 1), (2023, 10**3), (2023, 10**9), (1998, 10**6)])
def test_epoch_units(year, divisor):
    table = {"time": [pd.Timestamp(f"{year}-07-05 17:20").value // divisor]}
    assert read_times(table, timezone="Etc/UTC")[0]["time"].tolist() == ["07-05 17:20"]


def test_offset_in_minutes_is_not_read_as_hours_and_minutes():
    with pytest.raises(InputError, match="'-240' in column 'utc_offset'"):
        read_times({"time": ["2023-07-05 14:10"], "utc_offset": [-240]})


def test_local_date_is_not_combined_with_a_utc_clock_time():
    with pytest.raises(InputError, match="could each be the time"):
        read_times({"date": ["2023-07-05"], "time": ["21:10"], "time_utc": ["01:10"]})


def test_empty_zoned_column_does_not_replace_its_duplicate():
    assert read_times({"time": ["2023-07-05 14:10"], "time_utc": [None]})[0]["time"].tolist() == ["07-05 18:10"]


def read_news_times(tables, columns=None):
    sources = [Source(f"{index}.csv", table.assign(text="A story")) for index, table in enumerate(tables)]
    news = read_news(sources, "news", conventions_for(columns or {}, "XNYS", None, None, None), Ledger(), dated=True)
    return news["time"].dt.tz_convert("America/New_York").dt.strftime("%H:%M")


def test_placeholder_is_found_across_files_with_few_dates():
    table = pd.DataFrame({"ticker": "AAA", "time": DATES.strftime("%Y-%m-%d 08:00:00 GMT")})
    assert read_news_times(table[start : start + 15] for start in range(0, 60, 15)).tolist() == ["23:59"] * 60


@pytest.mark.parametrize("key", ["ticker", "feed"])
def test_placeholder_is_found_in_one_ticker_or_source(key):
    scraped = pd.DataFrame({"ticker": "AAA", "feed": "wire", "time": DATES + pd.Timedelta(hours=8)})
    timed = scraped.assign(**{key: "BBB"}, time=DATES + pd.to_timedelta(range(600, 660), unit="min"))
    actual = read_news_times([pd.concat([scraped, timed], ignore_index=True)], {"source": "feed"})
    assert actual.tolist() == ["23:59"] * 60 + timed["time"].dt.strftime("%H:%M").tolist()

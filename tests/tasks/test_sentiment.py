import numpy as np
import pandas as pd
import pytest
from helpers import experiment, tables_of, view

from tonecast.ledger import Ledger
from tonecast.readers.calendars import sessions
from tonecast.readers.dates import read_stamps
from tonecast.tasks.market_series import market_series

FIRST, LAST = pd.Timestamp("2019-11-18"), pd.Timestamp("2019-12-11")


def series(times, *overrides, exchange="XNYS", suspended=(), scores=1.0, sources="news", market=None):
    days = sessions(exchange, FIRST, LAST)
    dates = days["date"][days["date"].between(FIRST, LAST) & ~days["date"].isin(pd.to_datetime(suspended))]
    prices = pd.DataFrame({"entity": "A", "date": dates, "close": np.exp(np.arange(len(dates)) / 100)})
    prices["volume"] = 100.0 * 2 ** np.arange(len(dates))
    known = read_stamps(pd.Series(times), "a", None).known_at(str(days["close"].dt.tz))
    ids = [f"story {place}" for place in range(len(times))]
    news = pd.DataFrame({"id": ids, "text": ids, "entity": "A", "time": known, "group": "g", "source": sources})
    scored = news.assign(model="bert", split="predict", score=scores)
    inputs = {"news": news, "prices": prices, "sessions": days} | ({} if market is None else {"market": market})
    task, ledger = (
        experiment("model=svm", *(f"tasks.sentiment.{each}" for each in overrides)).tasks["sentiment"],
        Ledger(),
    )
    findings = task.run(view(scored, inputs), ledger)
    return tables_of(findings)["sentiment_daily"], findings, ledger


def day_of(time, *overrides, **options):
    return f"{series([time], *overrides, **options)[0].query('n_news == 1')['date'].item():%m-%d}"


@pytest.mark.parametrize(
    "time, day, papers_day",
    [
        ("2019-11-19 08:00", "11-19", "11-19"),
        ("2019-11-19 15:59:59", "11-19", "11-19"),
        ("2019-11-19 16:00", "11-20", "11-19"),
        ("2019-11-19T20:30Z", "11-19", "11-19"),
        ("2019-11-19", "11-20", "11-19"),
        ("2019-11-23 12:00", "11-25", "11-22"),  # a Saturday
        ("2019-11-28 10:00", "11-29", "11-27"),  # Thanksgiving
        ("2019-11-29 14:00", "12-02", "11-29"),  # after that day's early close
    ],
)
def test_a_story_counts_for_the_first_close_after_it(time, day, papers_day):
    assert (day_of(time), day_of(time, "timing=paper")) == (day, papers_day)


def test_shanghai_closes_at_three():
    assert [day_of(f"2019-11-19 {clock}", exchange="XSHG") for clock in ("14:59", "15:01")] == ["11-19", "11-20"]


def test_news_during_a_suspension_waits_for_trading():
    assert day_of("2019-11-20 10:00", suspended=["2019-11-20", "2019-11-21"]) == "11-22"


def test_only_the_papers_rule_is_flagged():
    assert not series(["2019-11-19"])[1].warnings
    assert "Look-ahead" in series(["2019-11-19"], "timing=paper")[1].warnings[0]


def test_sums_means_totals_and_returns():
    times, scores = ["2019-11-19 10:00", "2019-11-19 11:00", "2019-11-21 10:00"], [0.9, -0.3, -1]
    table = series(times, scores=scores)[0]
    assert table["n_news"].tolist() == [2, 0, 1]
    assert table["sentiment"].tolist() == pytest.approx([0.6, 0, -1])
    assert table["cumulative_sentiment"].tolist() == pytest.approx([0.6, 0.6, -0.4])
    assert table["return"].tolist() == pytest.approx([0.01] * 3)
    assert series(times, "aggregate=mean", scores=scores)[0]["sentiment"].tolist() == pytest.approx([0.3, 0, -1])


def test_stories_outside_the_prices_are_counted_and_not_piled_up():
    table, _, ledger = series(["2019-01-05 10:00", "2019-11-15 15:00", "2019-11-16 10:00", "2019-12-11 17:00"])
    assert table["n_news"].tolist() == [1]
    assert list(ledger.dropped["news"].values()) == [2, 1]


def test_weeks_end_on_their_last_close_and_an_unfinished_one_is_left_out():
    table = series(["2019-11-19 10:00", "2019-11-22 17:00", "2019-12-06 10:00", "2019-12-10 10:00"], "frequency=week")[
        0
    ]
    assert table["date"].dt.strftime("%m-%d").tolist() == ["11-22", "11-29", "12-06"]
    assert table["n_news"].tolist() == [1, 1, 1]
    assert table["next_date"].iloc[-1] == pd.Timestamp("2019-12-13")


DAYS = ["2019-11-19 10:00", "2019-11-22 10:00"]


@pytest.mark.parametrize(
    "option, values", [("half_life=1", [1, 0.5, 0.25, -0.875]), ("quiet_days=carry", [1, 1, 1, -1])]
)
def test_old_news_may_fade_or_stand(option, values):
    assert series(DAYS, option, scores=[1, -1])[0]["sentiment"].tolist() == pytest.approx(values)


def test_each_source_has_its_own_series_from_its_first_story():
    times = [*DAYS, "2019-11-21 10:00"]
    table = series(times, scores=[1, -1, 0.5], sources=["news", "news", "social"])[0]
    assert table["sentiment"].tolist() == [1, 0, 0.5, -1]
    assert table["sentiment_news"].tolist() == [1, 0, 0, -1]
    assert table["sentiment_social"].fillna(9).tolist() == [9, 9, 0.5, 0]


def test_volatility_volume_and_the_markets_return():
    dates = pd.date_range(FIRST, LAST)
    market = pd.DataFrame({"date": dates, "close": np.exp(np.arange(len(dates)) / 50)})
    day = series(["2019-11-25 10:00"], market=market)[0].iloc[0]
    # The sixth trading day, three calendar days after the fifth. Volume doubles daily.
    assert day[["volatility", "volume", "market_return"]].tolist() == pytest.approx([0.01, 3 * np.log(2), 0.06])
    week = series(["2019-12-03 10:00"], "frequency=week")[0].iloc[0]
    assert week["volatility"] == pytest.approx(0.01 * 5**0.5)


def test_a_swing_is_explained_by_the_stories_that_pushed_it():
    times = ["2019-11-19 10:00"] + ["2019-11-21 10:00"] * 3
    swings = tables_of(series(times, "swings=1", scores=[0.9, -0.5, 0.2, -0.8])[1])["swings"]
    assert swings["text"].tolist() == ["story 3", "story 1"]
    assert swings["swing"].tolist() == pytest.approx([-1.1] * 2)


def test_total_loss_has_no_log_return():
    dates = pd.bdate_range("2020-01-06", periods=3)
    table = market_series(pd.DataFrame({"close": [10, 1, 1e-9], "volume": 1.0}, dates), dates, None)
    assert table["return"].tolist() == pytest.approx([np.nan, np.log(0.1), np.nan], nan_ok=True)
    assert table["volatility"].isna().tolist() == [True, False, True]

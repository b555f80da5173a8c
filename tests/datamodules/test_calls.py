import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import FIXED_DATES, REAL_DATA, loaded_calls, needs_real_data, write, write_call

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.calendars import sessions
from tonecast.readers.calls import find_calls
from tonecast.readers.conventions import conventions_for


@pytest.fixture(scope="module")
def rows(call_files):
    return loaded_calls({"data": call_files})[0]


@pytest.fixture
def with_call(tmp_path, call_files):
    """The rows of one more call, of a firm whose prices the test may change."""

    def load(time, *overrides, change=lambda prices: prices, measures=None, close_name="adj_close"):
        prices = pd.read_csv(call_files["prices"], parse_dates=["date"]).query("entity <= 'SIM05'")
        own = change(prices[prices["entity"] == "SIM00"].assign(entity="NEW").set_index("date"))
        table = {
            "ticker": ["NEW"],
            "time": [time],
            "transcript": [write_call(tmp_path / "new", ["A.", "B."], measures)],
        }
        data = {
            "calls": [str(call_files["calls"] / "*_SIM0[0-5]"), str(write(tmp_path / "calls.csv", table))],
            "prices": write(
                tmp_path / "prices.csv",
                pd.concat([prices, own.reset_index()]).rename(columns={"adj_close": close_name}),
            ),
        }
        rows, ledger = loaded_calls({"data": data}, *overrides)
        return rows[rows["entity"] == "NEW"].set_index("horizon"), own["adj_close"].pct_change(), ledger

    return load


@pytest.mark.parametrize(
    "time, day_0, forecast_at",
    [
        ("2019-07-05", "2019-07-05", "2019-07-05 23:59:59"),
        ("2019-07-05 17:00", "2019-07-05", "2019-07-05 17:00"),
        ("2019-07-05 11:00", "2019-07-05", "2019-07-05 16:00"),
        # Before the open, and the day before was a holiday.
        ("2019-07-05 08:00", "2019-07-03", "2019-07-05 08:00"),
        ("2019-07-05 12:00Z", "2019-07-03", "2019-07-05 08:00"),
        ("2019-07-06", "2019-07-05", "2019-07-06 23:59:59"),
    ],
)
def test_the_target_follows_day_0(with_call, time, day_0, forecast_at):
    call, returns, _ = with_call(time)
    for horizon in (3, 7, 15, 30):
        window = returns[day_0:].iloc[1 : horizon + 1]
        assert call.loc[horizon, "target"] == pytest.approx(np.log(window.std()))
        assert call.loc[horizon, "label_time"] == window.index[-1].tz_localize("America/New_York") + pd.Timedelta("16h")
        assert call.loc[horizon, "past"] == pytest.approx(np.log(returns[:day_0].iloc[-horizon:].std()))
    assert (call["time"] == pd.Timestamp(forecast_at, tz="America/New_York")).all()


def jumping(day):
    return lambda prices: prices.assign(
        adj_close=prices["adj_close"].mask(prices.index >= day, prices["adj_close"] * 1.3)
    )


def known(call):
    return call.filter(regex="^history_|^past$|^firm_mean$").astype(float)


@pytest.mark.parametrize(
    "window, last_used, first_unused", [("after", "2019-07-09", "2019-07-10"), ("paper", "2019-07-08", "2019-07-09")]
)
def test_predictors_stop_where_the_window_begins(with_call, window, last_used, first_unused):
    option = f"data.window={window}"
    call, returns, _ = with_call("2019-07-09", option)
    pd.testing.assert_frame_equal(known(with_call("2019-07-09", option, change=jumping(first_unused))[0]), known(call))
    assert (known(with_call("2019-07-09", option, change=jumping(last_used))[0]) - known(call)).abs().max().max() > 1
    if window == "paper":
        days = returns["2019-07-09":].iloc[:4]
        assert call.loc[3, "target"] == pytest.approx(np.log(np.sqrt(((days - days.mean()) ** 2).sum() / 3)))


def test_flat_prices_and_short_windows_are_dropped_and_counted(with_call):
    def halted(prices):
        prices.loc["2019-07-09":"2019-07-12", "adj_close"] = 50.0
        return prices.drop(pd.Timestamp("2019-07-25"))

    call, _, ledger = with_call("2019-07-09", change=halted)
    assert call.index.tolist() == [7]
    assert ledger.dropped["labels"]["the price is flat throughout the window"] == 1
    assert ledger.dropped["labels"]["the prices lack a day of the window"] == 2


def test_measures_that_are_not_one_a_sentence_are_set_aside_by_name(with_call):
    call, _, ledger = with_call("2019-07-09", measures=np.ones((3, 29)))
    assert call["call"].iloc[0].measures is None
    assert "not as many as the sentences: 20190709_NEW." in " ".join(ledger.notes)


def test_no_window_reaches_the_next_split(rows, call_files):
    ends, starts = rows.groupby("split")["label_date"].max(), rows.groupby("split")["date"].min()
    assert ends["train"] < starts["val"] <= ends["val"] < starts["test"]
    assert rows.groupby("id")["split"].nunique().max() == 1
    touching, ledger = loaded_calls({"data": call_files}, "data.gaps=false")
    assert len(touching) == 4 * len(list(call_files["calls"].iterdir())) > len(rows)
    assert not ledger.dropped


def test_the_firms_own_mean_has_only_labels_that_were_known(call_files):
    rows, _ = loaded_calls({"data": call_files}, "data.gaps=false", "data.horizons=[3,100]", FIXED_DATES)
    firm = rows[rows["entity"] == "SIM03"]
    for horizon, unknown in ((3, 1), (100, 2)):
        own = firm[firm["horizon"] == horizon]
        assert np.allclose(own["firm_mean"], own["target"].expanding().mean().shift(unknown), equal_nan=True)


def test_shuffling_moves_every_call_within_its_split(rows, call_files):
    shuffled, _ = loaded_calls({"data": call_files}, "data.shuffle=true")
    assert shuffled["target"].equals(rows["target"])
    assert (shuffled["text"] != rows["text"]).all()
    assert shuffled.groupby("split")["text"].agg(set).equals(rows.groupby("split")["text"].agg(set))


def test_mistakes_are_named(tmp_path, call_files):
    with pytest.raises(InputError, match=r"both data\.calls and data\.prices"):
        loaded_calls({"data.calls": call_files["calls"]})
    write_call(tmp_path / "one/Acme Inc._20190709", ["Hello."])
    with pytest.raises(InputError, match=r"No ticker has both .* ACME INC"):
        loaded_calls({"data": call_files | {"calls": tmp_path / "one"}})
    for call in sorted(call_files["calls"].iterdir())[:25]:
        shutil.copytree(call, tmp_path / "few" / call.name)
    with pytest.raises(InputError, match="Too few calls at 3 days"):
        loaded_calls({"data": call_files | {"calls": tmp_path / "few"}})
    with pytest.raises(InputError, match="Earnings-Call-Dataset"):
        loaded_calls("data=maec", {"data_root": tmp_path})


@needs_real_data
def test_the_published_labels_and_splits_are_taken_as_they_are():
    rows, _ = loaded_calls("data=maec15", {"data_root": REAL_DATA})
    published = pd.read_csv(REAL_DATA / "calls/labels/MAEC15_earnings.csv", index_col="text_file_name")
    week = rows[rows["horizon"] == 7].set_index("id").loc[published.index]
    assert np.allclose(week["target"], published["future_7"])
    assert week["split"].tolist() == published["cate"].replace("dev", "val").tolist()
    assert not [name for name in rows if "future" in name]


def split_on_july_16(prices):
    return prices.assign(adj_close=prices["adj_close"] / np.where(prices.index >= "2019-07-16", 2, 1))


def test_split_move_enters_no_label_or_predictor(with_call):
    options = {"change": split_on_july_16, "close_name": "close"}
    call, _, ledger = with_call("2019-07-09", **options)
    assert call.index.tolist() == [3]
    assert ledger.dropped["labels"]["a move in the window matches a split ratio"] == 3
    call, returns, _ = with_call("2019-07-18", **options)
    expected = np.sqrt((returns[:"2019-07-17"].iloc[-5:].drop(pd.Timestamp("2019-07-16")) ** 2).mean())
    assert call.loc[3, "history_rms_5"] == pytest.approx(np.log(expected + 1e-3))


def test_adjusted_option_retains_a_call_with_a_split_move_on_day_0(with_call):
    options = {"change": split_on_july_16, "close_name": "close"}
    call, _, ledger = with_call("2019-07-16", **options)
    assert call.empty
    assert ledger.dropped["calls"] == {"the last move before the forecast matches a split ratio": 1}
    assert with_call("2019-07-16", "data.adjusted=true", **options)[0].index.tolist() == [3, 7, 15, 30]


def test_unzoned_call_east_of_utc_requires_timezone(tmp_path):
    days = sessions("XSHG", pd.Timestamp("2021-01-04"), pd.Timestamp("2021-06-30"))
    transcript = write_call(tmp_path / "call", ["A."])
    data = {
        "calls": write(tmp_path / "calls.csv", {"ticker": ["A"], "time": "2021-06-01 08:30", "transcript": transcript}),
        "prices": write(tmp_path / "prices.csv", {"ticker": "A", "date": days["date"], "close": 9 + days.index % 2}),
        "exchange": "XSHG",
    }
    with pytest.raises(InputError, match=r"20210601_A would fall on a later .* data\.timezone=Asia/Shanghai"):
        loaded_calls({"data": data})
    with pytest.raises(InputError, match="Too few calls"):
        loaded_calls({"data": data}, "data.timezone=Asia/Shanghai")


@pytest.mark.parametrize("time, hour", [("BMO", 6), ("06:00", 23)])
def test_constant_clock_time_is_a_placeholder_unless_it_is_a_session_code(tmp_path, time, hour):
    table = pd.DataFrame({"ticker": "A", "date": pd.bdate_range("2021-03-01", periods=25), "time": time})
    table["transcript"] = str(write_call(tmp_path / "call", ["A."]))
    calls = find_calls(table, "data.calls", conventions_for({}, "XNYS", None, None, None), Ledger())
    assert set(calls["time"].dt.tz_convert("America/New_York").dt.hour) == {hour}

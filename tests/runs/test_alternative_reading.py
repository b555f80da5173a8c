import numpy as np
import pandas as pd
import pytest
from helpers import write

import tonecast
from tonecast.readers.calendars import sessions

OPTIONS = ["model=svm", "data.exchange=XSHG", "tasks.volume=null", "tasks.volatility=null", "tasks.backtest=null"]


@pytest.fixture
def train_in_shanghai(tmp_path, own_files):
    """Run on stories with no zone, from `hour` o'clock on, that give the sign of the return `lead` days later."""

    def train(hour, lead, *overrides):
        rng = np.random.default_rng(0)
        dates = sessions("XSHG", pd.Timestamp("2021-03-01"), pd.Timestamp("2021-12-31"))["date"]
        returns = rng.normal(0, 0.01, len(dates))
        news = {
            "ticker": "600000",
            "time": dates + pd.to_timedelta(hour * 60 + rng.integers(60, size=len(dates)), unit="min"),
            "text": np.where(np.roll(returns, -lead) > 0, "Zentor beats forecasts", "Zentor misses forecasts"),
        }
        prices = {"ticker": "600000", "date": dates, "adj_close": np.exp(returns.cumsum())}
        data = {"news": write(tmp_path / "news.csv", news), "prices": write(tmp_path / "prices.csv", prices)}
        data["labelled"] = own_files["labelled"]
        return tonecast.train("bvanet", OPTIONS, *overrides, data=data, run_dir=tmp_path / f"run{len(overrides)}")

    return train


def test_result_that_depends_on_unstated_timezone_stops_the_run(train_in_shanghai, tmp_path):
    with pytest.raises(tonecast.InputError, match=r"for 600000 does not hold .* data\.timezone=Asia/Shanghai or"):
        train_in_shanghai(10, 1)
    assert not (tmp_path / "run0" / "report.html").exists()
    run = train_in_shanghai(10, 1, "data.timezone=Asia/Shanghai", f"from_run={tmp_path / 'run0'}")
    assert run.table("verdict")["forecasts"].item()


def test_result_that_holds_under_both_timezones_is_reported(train_in_shanghai):
    run = train_in_shanghai(16, 2)
    assert run.table("verdict")["forecasts"].item()
    assert any("also holds" in note for note in run.record["notes"])

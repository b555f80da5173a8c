import numpy as np
import pandas as pd
import pytest

from tonecast.ledger import Ledger
from tonecast.readers.conventions import conventions_for
from tonecast.readers.prices import read_prices
from tonecast.readers.returns import read_monthly
from tonecast.readers.tables import Source

DAYS = pd.bdate_range("2021-03-22", "2021-03-31")
MONTH_ENDS = pd.date_range("2021-01-31", periods=8, freq="ME")


def read_table(columns, reader=read_prices, dates=DAYS, adjusted=False, column_names=None):
    table, ledger = pd.DataFrame({"ticker": "A"} | columns), Ledger()
    table["date"] = dates[-len(table) :].strftime("%Y-%m-%d")
    conventions = conventions_for(column_names or {}, None, None, None, None)
    return reader([Source.of("prices.csv", table)], conventions, ledger, adjusted), ledger


def compute_returns(levels):
    return levels.pct_change().iloc[1:].tolist()


@pytest.mark.parametrize(
    "dates, ratio, true_return",
    [
        (DAYS, 1.5, -0.05),
        (DAYS, 2, 0.12),
        (DAYS, 3, -0.1),
        (DAYS, 7, 0.02),
        (DAYS, 20, -0.04),
        (DAYS, 0.5, 0.03),
        (DAYS, 0.1, -0.04),
        (MONTH_ENDS, 1.5, 0.04),
        (MONTH_ENDS, 2, 0.2),
        (MONTH_ENDS, 4, -0.1),
        (MONTH_ENDS, 0.2, 0.05),
    ],
)
def test_split_move_is_removed_named_and_counted(dates, ratio, true_return):
    true_closes = 100 * np.cumprod([1, 1.01, 1 + true_return, 0.99])
    closes = true_closes * [ratio, ratio, 1, 1]
    columns = {"close": closes, "open": 0.98 * closes, "volume": 600.0}
    prices, ledger = read_table(columns, dates=dates)
    assert prices["split_ratio"].tolist() == [1, 1, ratio, 1]
    assert np.allclose(prices[["close", "open"]], np.outer(true_closes, [1, 0.98]))
    assert prices["volume"].tolist() == pytest.approx([600 * ratio, 600 * ratio, 600, 600])
    assert f"A on {dates[-2]:%Y-%m-%d}" in ledger.notes[-1] and "data.adjusted=true" in ledger.notes[-1]
    assert ledger.dropped["prices"].total() == 1

    prices, ledger = read_table(columns, dates=dates, adjusted=True)
    assert prices["close"].tolist() == pytest.approx(closes)
    assert (prices["split_ratio"] == 1).all() and not ledger.dropped


@pytest.mark.parametrize(
    "dates, columns",
    [
        (DAYS, {"close": [100, 101, 78]}),
        (DAYS, {"close": [100, 100, 60]}),
        (DAYS, {"close": [100, 100, 40]}),
        (DAYS, {"close": [100, 50], "ticker": ["A", "B"]}),
        (DAYS, {"adj_close": [100, 50]}),
        (DAYS, {"close": [100, 50], "pre_close": [99, 100]}),
        (DAYS, {"close": [100, 50], "adj_factor": 1.0}),
        (DAYS, {"PRC": [100, 50], "CFACPR": 1.0}),
        (DAYS, {"PRC": [100, 50], "RET": [0, -0.5]}),
        (MONTH_ENDS, {"close": [100, 101, 150]}),
        (MONTH_ENDS, {"close": [100, 120, 100, 125, 83]}),
    ],
)
def test_ordinary_and_verified_moves_are_retained(dates, columns):
    prices, _ = read_table(columns, dates=dates)
    assert prices["close"].tolist() == pytest.approx(next(iter(columns.values())))
    assert (prices["split_ratio"] == 1).all()


@pytest.mark.parametrize("extra_columns", [{}, {"ret": [None, 0, -0.49, 0]}])
def test_monthly_levels_exclude_split_and_prices_stay_as_traded(extra_columns):
    columns = {"close": [100, 100, 51, 51]} | extra_columns
    monthly, _ = read_table(columns, read_monthly, MONTH_ENDS)
    assert compute_returns(monthly["level"]) == pytest.approx([0, 0.02, 0])
    assert monthly[["price", "split_ratio"]].values.T.tolist() == [[100, 100, 51, 51], [1, 1, 2, 1]]
    monthly, _ = read_table(columns, read_monthly, MONTH_ENDS, adjusted=True)
    assert compute_returns(monthly["level"]) == pytest.approx([0, -0.49, 0])


CRSP_TABLES = {
    "DlyClose": {"DlyClose": [90, 33, None, 0], "DlyRet": [0, 0.1, 0.2, -0.7]},
    "DlyPrc": {"DlyPrc": [90, 33, 39.6, 0], "DlyClose": [90, 33, None, None], "DlyRet": [0, 0.1, 0.2, -0.7]},
    "MthPrc": {"MthPrc": [90, 33, 39.6, None], "MthRet": [0, 0.1, 0.2, -0.7]},
    "no prices": {"DlyRet": [0, 0.1, 0.2, -0.7]},
    "DLRET included": {"DlyPrc": [90, 33, 39.6, 0], "DlyRet": [0, 0.1, 0.2, -0.7], "DLRET": [None] * 3 + [-0.7]},
    "DLRET alone": {"PRC": [90, -33, 39.6, None], "RET": ["C", "0.1", "0.2", "-99"], "DLRET": [None] * 3 + [-0.7]},
    "DLRET after a trade": {"PRC": [90, 33, 39.6, 19.8], "RET": [0, 0.1, 0.2, -0.5], "DLRET": [None] * 3 + [-0.4]},
}


@pytest.mark.parametrize("name", CRSP_TABLES)
def test_crsp_returns_cover_splits_missing_prices_and_delistings(name):
    prices, ledger = read_table(CRSP_TABLES[name])
    monthly, _ = read_table(CRSP_TABLES[name], read_monthly, MONTH_ENDS)
    assert compute_returns(prices["close"]) == pytest.approx([0.1, 0.2, -0.7])
    assert compute_returns(monthly["level"]) == pytest.approx([0.1, 0.2, -0.7])
    assert not ledger.dropped


def test_named_crsp_close_is_still_adjusted_by_returns():
    prices, _ = read_table(CRSP_TABLES["DlyPrc"], column_names={"close": "DlyClose"})
    assert compute_returns(prices["close"]) == pytest.approx([0.1, 0.2, -0.7])


def test_total_loss_in_the_middle_of_the_last_month_is_retained():
    columns = {"DlyPrc": [8, 8, 0], "DlyCap": [40, 40, 0], "DlyRet": [0, 0, -1]}
    dates = pd.to_datetime(["2021-02-26", "2021-03-01", "2021-03-02"])
    assert compute_returns(read_table(columns, dates=dates)[0]["close"]) == pytest.approx([0, -1])
    monthly, _ = read_table(columns, read_monthly, dates)
    assert compute_returns(monthly["level"]) == pytest.approx([-1])
    assert monthly[["price", "cap"]].values.tolist() == [[8, 40_000]] * 2


def test_monthly_reader_combines_files_of_returns_and_of_closes():
    dates = MONTH_ENDS[:2].strftime("%Y-%m-%d")
    tables = [{"ticker": "A", "date": dates, "ret": 0.1}, {"ticker": "B", "date": dates, "adj_close": [5, 6]}]
    sources = [Source.of(f"{index}.csv", pd.DataFrame(table)) for index, table in enumerate(tables)]
    monthly = read_monthly(sources, conventions_for({}, None, None, None, None), Ledger())
    assert monthly["level"].tolist() == pytest.approx([1.1, 1.21, 1, 1.2])


@pytest.mark.parametrize("scale", ["unadjusted", "qfq", "hfq"])
@pytest.mark.parametrize(
    "factor_change, previous_close", [(1.01, "restated"), (1.3, "restated"), (1.3, "repeated"), (1.3, "absent")]
)
def test_tushare_factor_is_applied_exactly_once(scale, factor_change, previous_close):
    returns, factors = np.array([0, 0.01, 0.02, -0.01]), np.array([4, 4, 4 * factor_change, 4 * factor_change])
    closes = 80 * np.cumprod(1 + returns) / {"unadjusted": factors, "qfq": factors[-1], "hfq": 1}[scale]
    previous_closes = {"restated": closes / (1 + returns), "repeated": pd.Series(closes).shift(), "absent": None}
    prices, _ = read_table({"close": closes, "pre_close": previous_closes[previous_close], "adj_factor": factors})
    assert compute_returns(prices["close"]) == pytest.approx(returns[1:])


def test_security_without_a_factor_is_not_reported_as_including_one():
    table = {"ticker": ["A", "A", "B", "B"], "close": 100.0, "adj_factor": [10, 20, None, None]}
    (note,) = (note for note in read_table(table)[1].notes if "already include" in note)
    assert note.endswith("again: A.")


@pytest.mark.parametrize("header", ["PX_LAST", "收盘"])
def test_returns_of_an_unadjusted_close_exclude_splits_under_any_close_header(header):
    table = {header: [100, 25, 25], "return": [0, -0.75, 0]}
    monthly, _ = read_table(table, read_monthly, pd.date_range("2020-01-31", periods=3, freq="ME"))
    assert monthly["split_ratio"].tolist() == [1, 4, 1]


def test_chinese_volume_column_with_suffixes():
    assert read_table({"收盘": [5, 5], "交易量": ["2.5M", "3.1万"]})[0]["volume"].tolist() == [2_500_000, 31_000]


def test_unreadable_volume_is_counted():
    prices, ledger = read_table({"close": [5, 5, 5], "volume": ["7", "-", "many"]})
    assert prices["volume"].count() == 1
    assert "column 'volume': 1 cells are not numbers" in ledger.notes[0]

import numpy as np
import pandas as pd
import pytest
from helpers import tables_of, view

from tonecast.ledger import Ledger
from tonecast.stats.portfolios import max_drawdown, rank_weights, traded
from tonecast.tasks.backtest import Backtest


def foreseen(overnight, cost=0.0, opens=True, tickers="ABCD", edit=lambda prices, forecasts: (prices, forecasts)):
    """A perfect forecast of each day's return, of which this share comes before the open."""
    random, prices, forecasts = np.random.default_rng(0), [], []
    for ticker in tickers:
        returns, dates = random.normal(0, 0.01, 300), pd.bdate_range("2020-01-01", periods=300)
        close = np.exp(returns.cumsum())
        opening = close / np.exp((1 - overnight) * returns) if opens else np.nan
        prices.append(pd.DataFrame({"entity": ticker, "date": dates, "close": close, "open": opening}))
        own = {"actual": returns[1:], "var": returns[1:], "own_past": random.normal(size=299)}
        forecasts.append(pd.DataFrame({"entity": ticker, "as_of": dates[:-1], "date": dates[1:]} | own))
    prices, forecasts = edit(pd.concat(prices, ignore_index=True), pd.concat(forecasts))
    inputs, tables = {"prices": prices}, {"forecasts": forecasts}
    return Backtest(cost).run(view(inputs=inputs, tables=tables), Ledger())


@pytest.mark.parametrize(
    "options, verdict",
    [
        ({"overnight": 0}, "Yes"),
        ({"overnight": 0, "tickers": "A"}, "Yes"),
        ({"overnight": 0, "cost": 0.02}, "Not after costs"),
        ({"overnight": 1}, "No:"),
        ({"overnight": 0, "opens": False}, "No:"),
    ],
)
def test_only_the_move_after_the_next_price_can_be_earned(options, verdict):
    findings = foreseen(**options)
    assert findings.answer[0].startswith(verdict)
    assert findings.metrics["backtest/var/actual_ic"] == pytest.approx(1)
    assert (findings.metrics["backtest/var/held_ic"] > 0.5) == (verdict != "No:")


def test_answer_gives_tradeable_information_coefficient_and_sample_period():
    findings = foreseen(0.5)
    tradeable = findings.metrics["backtest/var/held_ic"]
    assert 0.3 < tradeable < 0.8
    assert findings.answer[1].endswith(f"tradeable return is {tradeable:.3f}.")
    assert "from 2020-01-01 to 2021-02-19" in findings.answer[1]
    assert tables_of(findings)["information_coefficient"]["against"].iloc[0] == "held"


@pytest.mark.parametrize("tickers", ["A", "ABCD"])
def test_periods_without_forecast_do_not_change_buy_and_hold(tickers):
    def drop_forecasts(prices, forecasts):
        return prices, forecasts[(forecasts["entity"] != "A") | (forecasts.index % 10 != 5)]

    expected, actual = (
        tables_of(foreseen(0, 0.001, tickers=tickers, **options))["backtest_periods"].set_index(["portfolio", "as_of"])
        for options in ({}, {"edit": drop_forecasts})
    )
    pd.testing.assert_frame_equal(actual.loc["buy_and_hold"], expected.loc["buy_and_hold"])
    assert actual.loc["var", "gross"].sum() < expected.loc["var", "gross"].sum()


@pytest.mark.parametrize("is_intraday", [False, True])
def test_move_taken_for_a_split_is_reported_separately(is_intraday):
    def mark_split(prices, forecasts):
        is_split = prices.index == 100
        opens = prices["open"].mask(is_split & is_intraday, 2 * prices["open"])
        return prices.assign(open=opens, split_ratio=np.where(is_split, 2.0, 1.0)), forecasts

    findings = foreseen(0, tickers="A", edit=mark_split)
    assert tables_of(findings)["backtest_periods"]["gross"].abs().max() < 0.05
    assert findings.metrics["backtest/buy_and_hold/max_drawdown"] < 0.4
    assert findings.metrics["backtest_with_split_moves/buy_and_hold/max_drawdown"] > 0.5
    assert f"{findings.metrics['backtest_with_split_moves/var/net_sharpe']:.2f}" in findings.warnings[0]


def test_buy_and_hold_trades_once():
    periods = tables_of(foreseen(0))["backtest_periods"].query("portfolio == 'buy_and_hold'")
    assert periods["turnover"].tolist() == pytest.approx([1] + [0] * (len(periods) - 1), abs=1e-12)


def test_weights_costs_and_drawdown_by_hand():
    weights = rank_weights(pd.DataFrame([[3, 2, 1], [1, np.nan, 2]]))
    assert weights.values.tolist() == [[1, 0, -1], [-1, 0, 1]]
    result = traded(weights, pd.DataFrame([[0.1, 0.5, 0.1], [0.2, np.nan, 0.1]]), 0.01)
    assert result["turnover"].tolist() == pytest.approx([2, 4.2])
    assert result["net"].tolist() == pytest.approx([-0.02, -0.142])
    assert max_drawdown(pd.Series([-0.5, 0.2, 3, -0.25])) == 0.5

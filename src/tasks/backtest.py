"""Is the forecast worth money? A long-short portfolio from the walk-forward forecasts, traded after each is known."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import stats

from ..contracts import Chart, Findings, RunView, Skipped, Table
from ..ledger import Ledger
from ..stats.portfolios import growth, held_weights, max_drawdown, rank_weights, sharpe_ratio, traded
from .charts import over_time, panels
from .holding_returns import compute_holding_returns, restore_split_moves

SIGNALS = ["var", "own_past"]
HELD = "buy_and_hold"
FEWEST_PERIODS = 20


@dataclass(frozen=True)
class Backtest:
    """The options are described in conf/task/backtest.yaml."""

    cost: Annotated[float, Field(ge=0, lt=0.1)]

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        if "forecasts" not in view.tables or "prices" not in view.inputs:
            raise Skipped("there are no forecasts of prices to trade on")
        prices = view.inputs["prices"]
        if not _are_returns(view.tables["forecasts"], prices):
            raise Skipped("the VAR does not forecast returns")
        forecasts = view.tables["forecasts"]
        wide = compute_holding_returns(forecasts, prices, SIGNALS)
        if wide.empty or wide["held"].count(axis=1).gt(0).sum() < FEWEST_PERIODS:
            raise Skipped(f"there are under {FEWEST_PERIODS} periods to trade in")
        results = self._trade(wide)
        table, information = _performance(results), _information(wide)
        opens = prices["open"].notna().mean()
        when = "the next open" if opens > 0.99 else "the next open, or else close" if opens else "the next close"
        findings = Findings("Is it worth money?", self._answer(table, information, results, when))
        findings.claims = ["the backtest earns money after costs"] if findings.answer[0].startswith("Yes") else []
        findings.summary = table[["portfolio", "net_return", "net_sharpe", "max_drawdown", "turnover"]]
        findings.metrics |= _get_metrics("backtest", table)
        findings.metrics |= {f"backtest/{row.signal}/{row.against}_ic": row.ic for row in information.itertuples()}
        periods = pd.concat(results, names=["portfolio"]).reset_index()
        findings.evidence = [
            _growth_chart(results),
            Table("backtest", f"{self._caption(when)} The signals run {_format_period(wide.index)}.", table),
            Table(
                "information_coefficient",
                "The rank correlation of forecast and return: across tickers and averaged over dates, or over time for "
                "one ticker. “held” is the return that a trade could earn, and “actual” the close-to-close return that "
                "was forecast, part of which comes before any trade is possible.",
                information,
            ),
            Table("backtest_periods", "Each portfolio's return, by the close that gave its signal.", periods, False),
        ]
        if "split_ratio" in prices and (prices["split_ratio"] != 1).any():
            self._add_result_with_split_moves(findings, forecasts, prices)
        return findings

    def _trade(self, wide: pd.DataFrame) -> dict[str, pd.DataFrame]:
        results = {name: traded(rank_weights(wide[name]), wide["held"], self.cost) for name in SIGNALS}
        return results | {HELD: traded(held_weights(wide["benchmark"]), wide["benchmark"], self.cost)}

    def _add_result_with_split_moves(self, findings: Findings, forecasts: pd.DataFrame, prices: pd.DataFrame) -> None:
        """A move that was taken for a split may have been a real crash, which the same positions would have met."""
        table = _performance(self._trade(compute_holding_returns(forecasts, restore_split_moves(prices), SIGNALS)))
        result, count = table.set_index("portfolio").loc["var"], int((prices["split_ratio"] != 1).sum())
        findings.warnings.append(
            f"The backtest excludes {count:,} price move{'s' * (count > 1)} of the size of a split. If real "
            f"(data.adjusted=true), the same positions have a Sharpe ratio of {result['net_sharpe']:.2f} after costs "
            f"and a maximum drawdown of {result['max_drawdown']:.0%}."
        )
        findings.metrics |= _get_metrics("backtest_with_split_moves", table)
        caption = "The same positions, with the price moves that match a split ratio taken as real."
        findings.evidence.insert(2, Table("backtest_with_split_moves", caption, table))

    def _caption(self, when: str) -> str:
        return (
            f"One unit long and one short by the forecasts' ranks (one ticker goes by their sign), traded at {when}. "
            f"Each purchase and sale costs {self.cost:.2%}; borrowing and interest are left out. Returns and Sharpe "
            "ratios are yearly, and turnover is for a period. p_value is one-sided, of no net return."
        )

    def _answer(
        self, table: pd.DataFrame, information: pd.DataFrame, results: Mapping[str, pd.DataFrame], when: str
    ) -> list[str]:
        own, held = (table.set_index("portfolio").loc[name] for name in ("var", HELD))
        if not _p_of_no_return(results["var"]["gross"]) < 0.05:
            verdict = "No: trading on the forecasts earns nothing that chance would not."
        elif not own["p_value"] < 0.05:
            verdict = "Not after costs."
        elif not _p_of_no_return(results["var"]["net"] - results["own_past"]["net"]) < 0.05:
            verdict = "Not for the text: the forecasts earn money, but no more than those made without it."
        else:
            verdict = "Yes: trading on the forecasts earns money after costs."
        return [
            verdict,
            f"Traded at {when}, {_format_period(results[HELD].index)}, the Sharpe ratio after costs is "
            f"{own['net_sharpe']:.2f} and the worst drawdown {own['max_drawdown']:.0%}, against "
            f"{held['net_sharpe']:.2f} and {held['max_drawdown']:.0%} for buy-and-hold. The information coefficient "
            f"of the tradeable return is {information['ic'].iloc[0]:.3f}.",
        ]


def _are_returns(forecasts: pd.DataFrame, prices: pd.DataFrame) -> bool:
    close = np.log(prices.set_index(["entity", "date"])["close"])
    start, end = (close.reindex(pd.MultiIndex.from_frame(forecasts[["entity", own]])) for own in ("as_of", "date"))
    return bool(np.isclose(end.to_numpy() - start.to_numpy(), forecasts["actual"]).mean() > 0.5)


def _format_period(dates: pd.Index) -> str:
    return f"from {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}"


def _get_metrics(prefix: str, table: pd.DataFrame) -> dict[str, float]:
    rows = table.set_index("portfolio").to_dict("index")
    return {f"{prefix}/{portfolio}/{name}": value for portfolio, row in rows.items() for name, value in row.items()}


def _p_of_no_return(returns: pd.Series) -> float:
    return float(stats.t.sf(returns.mean() / returns.sem(), len(returns) - 1)) if returns.std() > 0 else np.nan


def _performance(results: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    dates = results[HELD].index
    yearly = (len(dates) - 1) / ((dates[-1] - dates[0]).days / 365.25)
    return pd.DataFrame(
        {
            "portfolio": name,
            "gross_return": own["gross"].mean() * yearly,
            "net_return": own["net"].mean() * yearly,
            "gross_sharpe": sharpe_ratio(own["gross"], yearly),
            "net_sharpe": sharpe_ratio(own["net"], yearly),
            "max_drawdown": max_drawdown(own["net"]),
            "turnover": own["turnover"].mean(),
            "p_value": _p_of_no_return(own["net"]),
        }
        for name, own in results.items()
    )


def _information(wide: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for signal in SIGNALS:
        for against in ("held", "actual"):
            axis = int(wide[signal].shape[1] > 1)
            one, other = (_standard_ranks(wide[name], axis) for name in (signal, against))
            by_date = (one * other).mean(axis=1).dropna()
            rows.append((signal, against, by_date.mean(), _p_of_no_return(by_date)))
    return pd.DataFrame(rows, columns=["signal", "against", "ic", "p_value"])


def _standard_ranks(values: pd.DataFrame, axis: int) -> pd.DataFrame:
    ranks = values.rank(axis=axis)
    return ranks.sub(ranks.mean(axis=axis), axis=1 - axis).div(ranks.std(axis=axis, ddof=0), axis=1 - axis)


def _growth_chart(results: Mapping[str, pd.DataFrame]) -> Chart:
    figure, (axes,) = panels(1, 1, height=3)
    worth = pd.DataFrame({name: growth(own["net"]) for name, own in results.items()})
    over_time(axes, worth.index, worth)
    axes.set_ylabel("Worth of 1")
    axes.legend(frameon=False)
    return Chart("backtest", "The portfolios after costs. own_past is the same VAR without the text.", figure)

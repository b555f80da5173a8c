"""The hedge portfolio: long the predicted rises, short the predicted falls, for twelve months."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat

from ..contracts import Findings, RunView, Skipped, Table
from ..errors import listed
from ..ledger import Ledger
from ..stats.bootstrap import p_of_no_gain
from ..stats.portfolios import random_hedges
from .earnings_charts import returns_chart

PORTFOLIO = ["model", "threshold"]
# Of US stocks, some 5% to 10% stop trading in a year.
FEWEST_STOPPING = 0.01


@dataclass(frozen=True)
class Hedge:
    """The options are described in conf/task/hedge.yaml."""

    thresholds: Annotated[list[Annotated[float, Field(ge=0.5, lt=1)]], Field(min_length=1)]
    trading_cost: NonNegativeFloat
    borrowing_cost: NonNegativeFloat
    extreme: PositiveFloat
    draws: Annotated[int, Field(ge=100)]

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        if "returns" not in view.inputs:
            raise Skipped("no prices were given (data.prices)")
        test = view.predictions[view.predictions["split"] == "test"]
        if test.empty:
            raise Skipped("no row is left to test on")
        stocks = view.inputs["filings"][["id", "entity", "year"]].merge(view.inputs["returns"])
        stocks = stocks[stocks["id"].isin(test["id"])]
        stocks = ledger.drop(
            stocks, stocks["excess"].isna(), "portfolio", "no price at the start, or no twelve months after"
        )
        positions = self._positions(test.merge(stocks[["id", "year", "excess"]]))
        extreme = stocks[stocks["stock"] > self.extreme]
        by_year, table = self._results(positions, stocks, view.seed)
        if view.served not in set(table["model"]):
            raise Skipped("no year has both longs and shorts with twelve months of prices")
        usual = stocks.drop(extreme.index)
        without = self._results(positions[positions["id"].isin(usual["id"])], usual, view.seed)[1]
        table = table.merge(
            without[[*PORTFOLIO, "hedge", "p_value"]], "left", PORTFOLIO, suffixes=("", "_without_extremes")
        )

        own = table[table["model"] == view.served]
        findings = Findings("Does trading on it pay?", _answer(own, extreme, self.extreme), _warnings(stocks))
        findings.summary = own[["model", "threshold", "hedge", "after_costs", "p_value", "hedge_without_extremes"]]
        findings.metrics |= _build_metrics(table, "")
        ledger.note(
            f"{int(stocks['stopped'].sum()):,} of the {len(stocks):,} holdings stopped trading. They are kept, and "
            "earn their decile's return from then."
        )
        if unsized := int((stocks["sized"] == 0).sum()):
            ledger.note(f"{unsized:,} holdings have no size, and are set against the mean of all.")
        shown = ["entity", "year", "formed", "stock", "benchmark", "excess", "stopped"]
        findings.evidence = [
            returns_chart(by_year[by_year["model"] == view.served]),
            Table("hedge", self._caption, table),
            Table("hedge_by_year", "Each portfolio by fiscal year of the filings.", by_year, in_report=False),
            Table(
                "extreme_returns",
                f"Holdings that gained over {self.extreme:.0%}. Some are real and some are errors.",
                extreme.sort_values("stock", ascending=False)[shown[:-1]],
            ),
            Table(
                "holdings",
                "Each stock's twelve months from the end of the month when it was formed.",
                stocks[shown],
                in_report=False,
            ),
        ]
        if "excess_with_split_moves" in stocks:
            self._add_split_move_results(findings, positions, stocks, own.iloc[0], view.seed)
        return findings

    def _add_split_move_results(
        self, findings: Findings, positions: pd.DataFrame, stocks: pd.DataFrame, headline: pd.Series, seed: int
    ) -> None:
        """Add the same portfolios' results with the excluded moves taken as real, since one may be a crash."""
        stocks = stocks.assign(excess=stocks["excess_with_split_moves"])
        table = self._results(positions.drop(columns="excess").merge(stocks[["id", "excess"]]), stocks, seed)[1]
        result = table.set_index(PORTFOLIO).loc[tuple(headline[PORTFOLIO])]
        findings.answer.append(
            "Moves that match a split ratio are excluded. With them (data.adjusted=true), the portfolio at "
            f"{headline['threshold']:g} earns {result['hedge']:+.1%} a year, {result['after_costs']:+.1%} after costs "
            f"(p = {result['p_value']:.2g})."
        )
        if _is_profitable(result) != _is_profitable(headline):
            findings.warnings.append(
                "The hedge portfolio's result depends on whether the moves that match a split ratio are real. Give "
                "adjusted closes, or set data.adjusted=true if these are adjusted."
            )
        findings.metrics |= _build_metrics(table, "_with_split_moves")
        caption = "The same portfolios, with the moves that match a split ratio taken as real returns."
        findings.evidence.append(Table("hedge_with_split_moves", caption, table))

    @property
    def _caption(self) -> str:
        return (
            "Mean yearly size-adjusted returns, with equal weights: long where p is over the threshold, short where 1 "
            f"− p is. Costs are {self.trading_cost:.2%} a trade and {self.borrowing_cost:.2%} a year to borrow. The "
            f"p-value is the share of {self.draws:,} random portfolios of the same sizes that did as well. A "
            "regression goes by the sign of its change."
        )

    def _positions(self, rows: pd.DataFrame) -> pd.DataFrame:
        parts = []
        for threshold in self.thresholds:
            sure = np.maximum(rows["p_up"], 1 - rows["p_up"]) >= threshold
            held = sure | (rows["p_up"].isna() & rows["prediction"].notna() & (threshold == 0.5))
            parts.append(rows[held].assign(threshold=threshold))
        return pd.concat(parts)

    def _results(self, positions: pd.DataFrame, stocks: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        long, short = (
            positions[positions["prediction"] == side]
            .groupby([*PORTFOLIO, "year"], sort=False)["excess"]
            .agg(**{f"{name}s": "size", name: "mean"})
            for side, name in (("up", "long"), ("down", "short"))
        )
        by_year = long.join(short, how="inner").assign(hedge=lambda own: own["long"] - own["short"])
        # Both legs are bought and sold once.
        by_year = by_year.assign(
            after_costs=by_year["hedge"] - 4 * self.trading_cost - self.borrowing_cost
        ).reset_index()
        by_year = by_year.sort_values(["threshold", "year"], kind="stable", ignore_index=True)
        random, chance = np.random.default_rng(seed), np.empty((len(by_year), self.draws))
        for year, own in by_year.groupby("year"):
            pool = stocks.loc[stocks["year"] == year, "excess"].to_numpy()
            chance[own.index] = random_hedges(pool, own[["longs", "shorts"]].to_numpy(), self.draws, random).T
        portfolios = by_year.groupby(PORTFOLIO, sort=False)
        table = portfolios.agg(
            years=("year", "size"),
            longs=("longs", "sum"),
            shorts=("shorts", "sum"),
            **{name: (name, "mean") for name in ("long", "short", "hedge", "after_costs")},
        )
        table["p_value"] = [p_of_no_gain(own["hedge"].mean() - chance[own.index].mean(0)) for _, own in portfolios]
        return by_year, table.reset_index()


def _build_metrics(table: pd.DataFrame, suffix: str) -> dict[str, float]:
    return {
        f"hedge/{row['model']}/{row['threshold']:g}/{name}{suffix}": row[name]
        for row in table.to_dict("records")
        for name in ("hedge", "after_costs", "p_value")
    }


def _is_profitable(result: pd.Series) -> bool:
    return bool(result["p_value"] < 0.05 and result["after_costs"] > 0)


def _answer(own: pd.DataFrame, extreme: pd.DataFrame, limit: float) -> list[str]:
    first = own.iloc[0]
    if first["p_value"] >= 0.05 or not first["p_value_without_extremes"] < 0.05:
        verdict = "No: the hedge portfolio does not clearly beat random ones."
    else:
        verdict = f"{'Yes' if first['after_costs'] > 0 else 'Not after costs'}: the hedge portfolio beats random ones."
    lines = [verdict] + [
        f"At {row.threshold:g} it earns {row.hedge:+.1%} a year over its size deciles, {row.after_costs:+.1%} after "
        f"costs (p = {row.p_value:.2g})."
        for row in own.itertuples()
    ]
    if len(extreme):
        names = listed(extreme.sort_values("stock", ascending=False)["id"], 3)
        lines.append(
            f"Without the {len(extreme)} holdings that gained over {limit:.0%} ({names}), the first is "
            f"{first['hedge_without_extremes']:+.1%} (p = {first['p_value_without_extremes']:.2g})."
        )
    return lines


def _warnings(stocks: pd.DataFrame) -> list[str]:
    if stocks["stopped"].mean() >= FEWEST_STOPPING:
        return []
    return [
        f"Survivors only, it seems: {int(stocks['stopped'].sum())} of {len(stocks):,} holdings stop trading. Firms "
        "that failed or were bought are missing, which biases both legs."
    ]

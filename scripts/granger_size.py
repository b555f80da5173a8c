"""How often the Granger verdict rejects on seeded GARCH returns, with and without an effect. Simulated by design."""

import sys

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from tonecast.console import progress
from tonecast.samples.garch import factor_panel, garch_returns
from tonecast.stats.granger import choose_lag, granger_causality, lag_table
from tonecast.stats.panel import panel_granger

SERIES, DAYS, MAX_LAG = 1000, 1000, 6
# Tickers, days, and the share of variance that sentiment explains: how many panels.
PANELS = {(4, 250, 0.0): 1000, (20, 250, 0.0): 1000, (500, 250, 0.0): 100, (20, 250, 0.005): 100}
CRITERIA = ("aic", "hq", "sc")
CASES = {
    "no effect": {"share": 0.0},
    "no effect, more news in volatile spells": {"share": 0.0, "clustered": True},
    "2% of variance, at lag 1": {"share": 0.02},
    "2% of variance, at lag 2": {"share": 0.02, "lag": 2},
}


def rejections(series: pd.DataFrame) -> dict[str, bool]:
    table = lag_table(series, MAX_LAG)
    lags = {criterion: choose_lag(table, criterion) for criterion in CRITERIA}
    tests = {lag: granger_causality(series, "sentiment", "return", lag) for lag in set(lags.values())}
    robust = {criterion: tests[lag].p_value < 0.05 for criterion, lag in lags.items()}
    return robust | {"hq, classical F": tests[lags["hq"]].classical_p_value < 0.05}


def panel_rejections(panel: list[pd.DataFrame]) -> dict[str, bool]:
    tests = {"beyond the market": True, "with the market": False}
    found = {name: panel_granger(panel, "sentiment", 1, beyond).p_value < 0.05 for name, beyond in tests.items()}
    # What pooling gives if it takes every row for independent.
    stacked = pd.concat([own.assign(sentiment=own["sentiment"].shift()) for own in panel]).dropna()
    return found | {"pooled OLS": pearsonr(stacked["sentiment"], stacked["return"]).pvalue < 0.05}


def panels() -> None:
    rates = {}
    for (entities, days, share), count in PANELS.items():
        outcomes = (
            panel_rejections(factor_panel(entities, days, np.random.default_rng(seed), share)) for seed in range(count)
        )
        rates[f"{count} panels of {entities} by {days}, effect {share:.1%}"] = 100 * pd.DataFrame(outcomes).mean()
    print(f"Per cent rejected at the 5% level\n{pd.DataFrame(rates).T.round(1).to_string()}")


def main() -> None:
    rates = {}
    with progress("Simulating", SERIES * len(CASES)) as advance:
        for name, case in CASES.items():
            outcomes = []
            for seed in range(SERIES):
                outcomes.append(rejections(garch_returns(DAYS, np.random.default_rng(seed), **case)))
                advance(1)
            rates[name] = 100 * pd.DataFrame(outcomes).mean()
    print(f"Per cent of {SERIES} series rejected at the 5% level\n{pd.DataFrame(rates).T.round(1).to_string()}")


if __name__ == "__main__":
    if "--panels" not in sys.argv:
        main()
    panels()

"""The VAR part of benchmark.py: walking forward, on simulated returns."""

import time

import numpy as np
from statsmodels.tsa.api import VAR

from tonecast.samples.garch import factor_panel
from tonecast.stats.walk_forward import walk_forward

TICKERS, DAYS, FIRST_WINDOW, MAX_LAG = 500, 1000, 120, 6
# statsmodels' time is scaled up from so many.
PEER_TICKERS = 10


def walking_forward() -> dict[str, float]:
    """We choose the lag anew at each step, and fit the benchmark too. statsmodels is told the lag, and fits the VAR."""
    panel = [own.to_numpy() for own in factor_panel(TICKERS, DAYS, np.random.default_rng(0), 0.01)]
    start = time.perf_counter()
    walks = [walk_forward(own, FIRST_WINDOW, MAX_LAG, "hq") for own in panel]
    ours, start = time.perf_counter() - start, time.perf_counter()
    refits = [
        [VAR(own[:day]).fit(lag).forecast(own[:day], 1)[0, 0] for day, lag in enumerate(walk.lag, FIRST_WINDOW)]
        for own, walk in zip(panel[:PEER_TICKERS], walks, strict=False)
    ]
    theirs = (time.perf_counter() - start) * TICKERS / PEER_TICKERS
    gap = np.abs(np.array(refits) - [walk.var for walk in walks[:PEER_TICKERS]]).max()
    return {
        "Tonecast, seconds": ours,
        "statsmodels, seconds": theirs,
        "Tonecast's lead": theirs / ours,
        "largest difference, log10": np.log10(gap),
    }

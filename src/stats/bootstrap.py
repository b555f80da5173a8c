"""The one bootstrap. A resample is a row of counts, so a statistic is computed for many resamples at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# From weights (resamples, rows) to named values (resamples,).
Statistics = Callable[[np.ndarray], dict[str, np.ndarray]]

CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def resampled(statistics: Statistics, groups: np.ndarray, seed: int, resamples: int = 1000) -> dict[str, np.ndarray]:
    """Each statistic in each resample. Rows that share a group are drawn together, since they are not independent."""
    distinct, group_of = np.unique(groups, return_inverse=True)
    random, chance = np.random.default_rng(seed), np.full(len(distinct), 1 / len(distinct))
    parts = np.array_split(range(resamples), min(1 + resamples * len(groups) // CELLS_AT_ONCE, resamples))
    with np.errstate(invalid="ignore", divide="ignore"):
        draws = [
            statistics(random.multinomial(len(distinct), chance, len(part))[:, group_of].astype(float))
            for part in parts
        ]
    return {name: np.concatenate([draw[name] for draw in draws]) for name in draws[0]}


def bootstrap(statistics: Statistics, groups: np.ndarray, seed: int) -> dict[str, Estimate]:
    """95% percentile intervals."""
    with np.errstate(invalid="ignore", divide="ignore"):
        values = statistics(np.ones((1, len(groups))))
    draws = resampled(statistics, groups, seed)
    return {name: Estimate(float(value[0]), *interval(draws[name])) for name, value in values.items()}


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of those that have a value."""
    defined = draws[np.isfinite(draws)]
    low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def mean_share_interval(shares: np.ndarray, sizes: np.ndarray, weights: np.ndarray, seed: int) -> tuple[float, float]:
    """For a weighted mean of shares, each of so many items. Units are resampled, and then the items of each."""
    random = np.random.default_rng([seed, 1])

    def mean(counts: np.ndarray) -> dict[str, np.ndarray]:
        drawn = random.binomial(counts.astype(int) * sizes, shares) / sizes
        return {"mean": drawn @ weights / (counts @ weights)}

    return interval(resampled(mean, np.arange(len(shares)), seed)["mean"])


def p_of_no_gain(gains: np.ndarray) -> float:
    """One-sided, from a gain in each draw. It is never zero, and a draw with no value counts against."""
    return float((1 + np.sum(~(gains > 0))) / (1 + len(gains)))

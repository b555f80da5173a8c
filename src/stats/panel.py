"""One Granger test for many entities that move together.

The cause's coefficients are pooled, and every other one is each entity's own. Errors are clustered by date, so any
correlation among the entities is allowed for. The half-panel jackknife (Juodis, Karavias and Sarafidis, 2021) removes a
bias that is small for one entity, but does not shrink as more are added.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.tsa.tsatools import lagmat


@dataclass(frozen=True)
class PanelTest:
    # Summed over the lags: the effect's move in its standard deviations, for one of the cause's.
    coefficient: float
    statistic: float
    p_value: float


@dataclass(frozen=True)
class Equation:
    dates: np.ndarray
    effect: np.ndarray
    cause: np.ndarray
    others: np.ndarray

    def part(self, rows: slice | np.ndarray) -> Equation:
        return Equation(self.dates[rows], self.effect[rows], self.cause[rows], self.others[rows])


def panel_granger(
    entities: Sequence[pd.DataFrame],
    cause: str,
    lag: int,
    beyond_market: bool,
    sample_masks: Sequence[np.ndarray] | None = None,
) -> PanelTest:
    """Each entity's series are indexed by date, with the effect first.

    `beyond_market` gives each equation the other entities' mean effect, now and lagged (after Pesaran, 2006).
    `sample_masks` marks each entity's rows that are observations, and defaults to all. The others still serve as lags.
    """
    scaled = [(values := own.to_numpy(float)) / values.std(0, ddof=1) for own in entities]
    which, periods = pd.factorize(np.concatenate([own.index for own in entities]))
    total, count = np.bincount(which, np.concatenate([own[:, 0] for own in scaled])), np.bincount(which)
    equations = []
    for own, values, dates in zip(entities, scaled, np.split(which, np.cumsum([*map(len, scaled)])[:-1]), strict=True):
        market = (total[dates] - values[:, 0]) / np.maximum(count[dates] - 1, 1)
        equations.append(_equation(values, dates, own.columns.get_loc(cause), lag, market if beyond_market else None))
    if sample_masks is not None:
        equations = [equation.part(mask[lag:]) for equation, mask in zip(equations, sample_masks, strict=True)]
    cluster_count = len(np.unique(np.concatenate([equation.dates for equation in equations])))
    early = [own.part(slice(len(own.dates) // 2)) for own in equations]
    late = [own.part(slice(len(own.dates) // 2, None)) for own in equations]
    whole, first, second = (_pooled(part, len(periods)) for part in (equations, early, late))
    estimate, influence = (2 * own - (one + other) / 2 for own, one, other in zip(whole, first, second, strict=True))
    statistic = float(estimate @ np.linalg.solve(influence.T @ influence, estimate) / lag)
    return PanelTest(float(estimate.sum()), statistic, float(stats.f.sf(statistic, lag, cluster_count)))


def _equation(own: np.ndarray, dates: np.ndarray, cause: int, lag: int, market: np.ndarray | None) -> Equation:
    others = [np.ones((len(own) - lag, 1)), lagmat(np.delete(own, cause, axis=1), lag, trim="both")]
    if market is not None:
        others.append(lagmat(market, lag, trim="both", original="in"))
    past = lagmat(own[:, cause], lag, trim="both")
    return Equation(dates[lag:], own[lag:, 0], past, np.hstack(others))


def _pooled(equations: Sequence[Equation], dates: int) -> tuple[np.ndarray, np.ndarray]:
    """The cause's coefficients, and each date's share in their error."""
    parts, weights = [], []
    for own in equations:
        both = np.column_stack([own.effect, own.cause])
        fitted, _, rank, _ = np.linalg.lstsq(own.others, both)
        parts.append(both - own.others @ fitted)
        # Residuals are smaller than errors, by the terms that were fitted.
        weights.append(np.full(len(both), np.sqrt(len(both) / max(len(both) - rank, 1))))
    rows = np.concatenate(parts)
    effect, cause = rows[:, 0], rows[:, 1:]
    inverse = np.linalg.pinv(cause.T @ cause)
    estimate = inverse @ cause.T @ effect
    errors, when = (
        (effect - cause @ estimate) * np.concatenate(weights),
        np.concatenate([own.dates for own in equations]),
    )
    return estimate, np.column_stack([np.bincount(when, own * errors, dates) for own in cause.T]) @ inverse

"""One-step VAR forecasts, each from a model that was chosen and fitted on earlier rows alone.

Running sums of products give every refit in one batched solve.
"""

from dataclasses import dataclass

import numpy as np

from .moments import Criterion, lagged, penalty, regress, residual_log_det, select_observations


@dataclass(frozen=True)
class WalkForward:
    """Forecasts of column 0 for the rows at `indices`, followed by one for the period after the data."""

    indices: np.ndarray
    lag: np.ndarray
    var: np.ndarray
    # The same equation without the causes.
    own_past: np.ndarray


def walk_forward(
    series: np.ndarray,
    start: int,
    max_lag: int,
    criterion: Criterion,
    causes: int = 1,
    sample_mask: np.ndarray | None = None,
) -> WalkForward:
    """Forecast from row `start` on. The last `causes` columns are causes, and any between them and the first controls.

    Rows that `sample_mask` excludes serve as lags only: they are neither fitted nor forecast.
    """
    indices = select_observations(len(series), start, sample_mask)
    width, origins = series.shape[1], np.append(indices, len(series))
    both = lagged(np.vstack([series, np.zeros(width)]), max_lag)
    products = both[:, :, None] * both[:, None]
    if sample_mask is not None:
        products[np.flatnonzero(~sample_mask)] = 0
    # sums[t] covers the rows before t.
    sums = np.concatenate([np.zeros((1, both.shape[1], both.shape[1])), products.cumsum(0)])

    selection_moments = sums[origins] - sums[max_lag]
    lags = _choose_lags(selection_moments, selection_moments[:, 0, 0], width, max_lag, criterion)
    var, own_past = np.empty(len(origins)), np.empty(len(origins))
    for lag in np.unique(lags):
        chosen = lags == lag
        moments, terms = sums[origins[chosen]] - sums[lag], np.arange(1 + width * lag)
        kept = np.append(0, terms[1:][(terms[1:] - 1) % width < width - causes])
        for forecasts, used in ((var, terms), (own_past, kept)):
            coefficients = regress(moments, used, np.array([-width]))[:, :, 0]
            forecasts[chosen] = (both[origins[chosen]][:, used] * coefficients).sum(1)
    return WalkForward(indices, lags, var, own_past)


def _choose_lags(moments: np.ndarray, rows: np.ndarray, width: int, max_lag: int, criterion: Criterion) -> np.ndarray:
    lags = range(1, max_lag + 1)
    scores = [residual_log_det(moments, width, lag) + penalty(criterion, rows, width, lag) for lag in lags]
    return np.asarray(np.argmin(scores, axis=0) + 1)

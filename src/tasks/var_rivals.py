"""The forecasters that the BVANet paper sets beside its VAR. Each learns from the same series' past."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

Rival = Literal["svr", "lstm"]
REFIT_EVERY = 250


def rival_forecasts(
    rival: Rival,
    series: pd.DataFrame,
    level: pd.Series | None,
    start: int,
    window: int,
    seed: int,
    sample_mask: np.ndarray,
) -> np.ndarray:
    """Forecast the first column, or `level` if given, for the rows of `sample_mask` from `start` on."""
    values = np.column_stack([series.iloc[:, 0] if level is None else level, series.iloc[:, 1:]])
    parts = []
    for first in range(start, len(values), REFIT_EVERY):
        mean, spread = values[:first].mean(0), np.maximum(values[:first].std(0), 1e-12)
        scaled = (values[: first + REFIT_EVERY] - mean) / spread
        past = sliding_window_view(scaled[:-1], window, axis=0).swapaxes(1, 2)
        known, asked = past[: first - window], past[first - window :]
        mask = sample_mask[window:first]
        parts.append(mean[0] + spread[0] * _fitted(rival, known[mask], scaled[window:first, 0][mask], asked, seed))
    forecasts = np.concatenate(parts)
    if level is not None:
        forecasts = np.log(np.maximum(forecasts, 1e-12) / values[start - 1 : -1, 0])
    return np.asarray(forecasts[sample_mask[start:]])


def _fitted(rival: Rival, known: np.ndarray, targets: np.ndarray, asked: np.ndarray, seed: int) -> np.ndarray:
    """A run with no rivals need not import their libraries."""
    if rival == "lstm":
        from ..features.recurrent import lstm_forecasts

        return lstm_forecasts(known, targets, asked, seed)
    from sklearn.svm import SVR

    fitted = SVR(kernel="rbf").fit(known.reshape(len(known), -1), targets)
    return np.asarray(fitted.predict(asked.reshape(len(asked), -1)))

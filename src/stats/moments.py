"""A VAR's regressions from sums of products, which are all that least squares needs. Many samples go at once.

The sums are over the columns of `lagged`: the constant, each lag of every series, then the series themselves.
"""

from typing import Literal

import numpy as np
from statsmodels.tsa.tsatools import lagmat

Criterion = Literal["aic", "sc", "hq"]


def lagged(series: np.ndarray, max_lag: int) -> np.ndarray:
    """Lags from before the first row are nought."""
    return np.column_stack([np.ones(len(series)), lagmat(series, max_lag), series])


def select_observations(row_count: int, first_index: int, sample_mask: np.ndarray | None) -> np.ndarray:
    """Return the indices from `first_index` up to `row_count` that `sample_mask` includes. None includes all."""
    indices = np.arange(first_index, row_count)
    return indices if sample_mask is None else indices[sample_mask[first_index:]]


def regress(moments: np.ndarray, terms: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    gram = moments[:, terms[:, None], terms]
    # A series that has not moved yet then gets a coefficient of zero, and the matrix is never singular.
    ridge = (np.diagonal(gram, axis1=1, axis2=2) * 1e-12 + 1e-100)[:, None] * np.eye(len(terms))
    return np.linalg.solve(gram + ridge, moments[:, terms[:, None], outcomes])


def residual_log_det(moments: np.ndarray, width: int, lag: int) -> np.ndarray:
    """Of the residuals' covariance, in a VAR of `width` series."""
    terms, present = np.arange(1 + width * lag), np.arange(-width, 0)
    explained = moments[:, present[:, None], terms] @ regress(moments, terms, present)
    return np.asarray(np.linalg.slogdet((moments[:, -width:, -width:] - explained) / moments[:, :1, :1])[1])


def penalty(criterion: Criterion, rows: int | np.ndarray, width: int, lag: int | np.ndarray) -> np.ndarray:
    """What a criterion adds to that."""
    weight = np.asarray({"aic": 2.0, "sc": np.log(rows), "hq": 2 * np.log(np.log(rows))}[criterion])
    return np.asarray(weight * width * (1 + width * lag) / rows)

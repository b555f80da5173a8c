"""The area under the ROC curve: the Mann-Whitney share of pairs in the right order, ties counting half."""

import numpy as np
from scipy.stats import rankdata


def weighted_auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row of weights."""
    zeros, ones = np.flatnonzero(~positive), np.flatnonzero(positive)
    zeros, by_row = zeros[np.argsort(scores[zeros])], weights.T
    below = np.concatenate([np.zeros((1, len(weights))), by_row[zeros].cumsum(0)])
    under, up_to = (np.searchsorted(scores[zeros], scores[ones], side) for side in ("left", "right"))
    own = by_row[ones]
    return np.asarray(np.einsum("ij,ij->j", own, below[under] + below[up_to]) / (2 * own.sum(0) * below[-1]))


def auc(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """For each row of scores, or for one. NaN with only one class."""
    ones, zeros = positive.sum(), (~positive).sum()
    wins = rankdata(scores, axis=-1) @ positive - ones * (ones + 1) / 2
    return np.asarray(wins / (ones * zeros or np.nan))

"""Clusters of predictors that move together."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata


def spearman_clusters(columns: np.ndarray, least: float) -> np.ndarray:
    """A number for each column. Clusters join while the mean absolute rank correlation between them is `least`."""
    if columns.shape[1] < 2:
        return np.ones(columns.shape[1], int)
    ranks = rankdata(np.nan_to_num(columns), axis=0).astype(np.float32)
    ranks -= ranks.mean(0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
    distances = np.maximum(1 - np.abs(squareform(ranks.T @ ranks, checks=False)), 0)
    return np.asarray(fcluster(linkage(distances, "average"), 1 - least, "distance"))

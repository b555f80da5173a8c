"""Ou and Penman's (1989) choice of descriptors for a logit."""

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from .logistic import Problem

# C: so slight a penalty only keeps twin columns and separable ones finite.
NEARLY_FREE = np.array([1e3])


def logit(design: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients with the intercept last, and the Wald p-values of all but that."""
    weights = Problem.of(design, positive).path("l2", NEARLY_FREE, 1e-10)[0]
    full = np.column_stack([design, np.ones(len(design))])
    chances = expit(full @ weights)
    information = full.T * (chances * (1 - chances)) @ full + np.eye(len(weights)) / NEARLY_FREE
    return weights, 2 * norm.sf(np.abs(weights) / np.sqrt(np.diag(np.linalg.inv(information))))[:-1]


def stepwise(design: np.ndarray, positive: np.ndarray, alpha: float) -> np.ndarray:
    """Keep those significant alone, then those significant together, then drop the weakest until all are."""
    kept = np.flatnonzero([logit(column[:, None], positive)[1][0] < alpha for column in design.T])
    kept = kept[logit(design[:, kept], positive)[1] < alpha]
    while len(kept) and (p_values := logit(design[:, kept], positive)[1]).max() >= alpha:
        kept = np.delete(kept, p_values.argmax())
    return kept

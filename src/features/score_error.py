"""Which scores a low-precision forward pass may have moved too far, and how large its errors are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from .packing import Window

# The largest accepted difference from fp32, in a score (from -1 to 1) or in a class probability.
SCORE_TOLERANCE = 0.05
# The error bound is SAFETY_FACTOR times this quantile of the measured errors, whose distribution is heavy-tailed.
ERROR_QUANTILE = 0.995
SAFETY_FACTOR = 2.0


@dataclass(frozen=True)
class Calibration:
    """The measured behaviour of one model in one precision."""

    # An upper bound on the error in the difference between two logits of a text.
    logit_error: float
    # The fraction of the calibration texts that `find_sensitive_rows` selects with that bound.
    rescored_fraction: float

    @classmethod
    def from_logits(cls, logits: np.ndarray, fp32_logits: np.ndarray, class_scores: np.ndarray) -> Self:
        """Compare low-precision `logits` with `fp32_logits`. `class_scores` is the score of each class."""
        logit_error = SAFETY_FACTOR * float(np.quantile(np.ptp(logits - fp32_logits, axis=1), ERROR_QUANTILE))
        return cls(logit_error, float(find_sensitive_rows(logits, logit_error, class_scores).mean()))


def find_sensitive_rows(logits: np.ndarray, logit_error: float, class_scores: np.ndarray) -> np.ndarray:
    """Return a mask of the rows of `logits` that must be scored again in a higher precision.

    These are the near ties, and the rows where an error of `logit_error` in one logit would move a probability or the
    score by more than SCORE_TOLERANCE. The score is the probability-weighted sum of `class_scores`.
    """
    ranked, probabilities = np.sort(logits, axis=1), softmax(logits, axis=1)
    is_stable = ranked[:, -1] - ranked[:, -2] >= logit_error / SAFETY_FACTOR
    for shift in np.kron([[logit_error], [-logit_error]], np.eye(logits.shape[1])):
        change = softmax(logits + shift, axis=1) - probabilities
        is_stable &= np.maximum(np.abs(change @ class_scores), np.abs(change).max(1)) <= SCORE_TOLERANCE
    return np.asarray(~is_stable)


def splice_texts(texts: Sequence[list[Window]], count: int) -> list[list[Window]]:
    """Return `count` token sequences, each the first half of one of `texts` followed by the second half of another.

    Logit errors are largest near a decision boundary. Validation texts may all be far from one, while news is not.
    """
    pairs = np.random.default_rng(0).integers(len(texts), size=(count, 2))
    windows = ((texts[first][0], texts[second][0]) for first, second in pairs.tolist())
    return [[np.concatenate([head[: len(head) // 2], tail[len(tail) // 2 :]])] for head, tail in windows]

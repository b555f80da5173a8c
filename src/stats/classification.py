"""Classification metrics under row weights, which is the form that the bootstrap needs."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from .ranking import weighted_auc

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Classified:
    """True and predicted class codes, and a column of probabilities for each code.

    Precision, recall, F1 and AUC (one class against the rest) are those of the class in `focus`, or else means over
    the classes that occur.
    """

    truth: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    focus: int | None = None

    @property
    def right(self) -> np.ndarray:
        return np.asarray(self.truth == self.predicted)

    @property
    def confidence(self) -> np.ndarray:
        return np.asarray(self.probabilities[np.arange(len(self.predicted)), self.predicted])

    @property
    def bins(self) -> np.ndarray:
        return np.asarray(np.minimum((self.confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1))

    def metrics(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        present, total = np.unique(self.truth if self.focus is None else self.focus), weights.sum(1)
        actual, called = self.truth[:, None] == present, self.predicted[:, None] == present
        hits, n_actual, n_called = weights @ (actual & called), weights @ actual, weights @ called
        occurs = n_actual > 0

        def macro(values: np.ndarray) -> np.ndarray:
            return np.asarray(np.where(occurs, values, 0).sum(1) / occurs.sum(1))

        aucs = [weighted_auc(self.probabilities[:, code], self.truth == code, weights) for code in present]
        errors = self.probabilities - np.eye(self.probabilities.shape[1])[self.truth]
        overconfidence = np.eye(CALIBRATION_BINS)[self.bins] * (self.confidence - self.right)[:, None]
        of_truth = self.probabilities[np.arange(len(self.truth)), self.truth]
        return {
            "accuracy": weights @ self.right / total,
            "precision": macro(hits / np.maximum(n_called, 1)),
            "recall": macro(hits / n_actual),
            "f1": macro(2 * hits / (n_actual + n_called)),
            "auc": macro(np.stack(aucs, axis=1)),
            "ece": np.abs(weights @ overconfidence).sum(1) / total,
            "brier": weights @ (errors**2).sum(1) / total,
            "log_loss": weights @ -np.log(np.maximum(of_truth, 1e-15)) / total,
        }


def best_threshold(chances: np.ndarray, positive: np.ndarray, steps: int) -> float:
    """Of evenly spaced thresholds from 0 to 1, that with the highest F1. The middle one where several tie."""
    grid = np.linspace(0, 1, steps)
    called, hits = (len(own) - np.searchsorted(np.sort(own), grid, "right") for own in (chances, chances[positive]))
    f1 = 2 * hits / (called + positive.sum())
    best = grid[f1 == f1.max()]
    return float(best[len(best) // 2])


def mcnemar(first: Classified, second: Classified) -> float:
    """The exact p-value of the null that two classifiers are right equally often on the same rows."""
    wins, losses = int((first.right & ~second.right).sum()), int((~first.right & second.right).sum())
    return float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def wilson_interval(classified: Classified) -> tuple[float, float]:
    """For accuracy. Unlike the bootstrap's, it does not shrink to a point when a small test set has no errors."""
    interval = binomtest(int(classified.right.sum()), len(classified.truth)).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)

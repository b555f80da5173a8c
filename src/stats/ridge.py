"""Ridge regression in which a row uses whichever predictors it has."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

# A predictor this many deviations from its mean counts as no further, so that one wild price makes no wild forecast.
FURTHEST = 4
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Ridge:
    """Kept as moments, from which the regression on any subset of the predictors follows."""

    centres: np.ndarray
    scales: np.ndarray
    moments: np.ndarray
    with_target: np.ndarray
    mean: float
    # Added to the predictors' correlations, so it does not depend on the number of rows.
    penalty: float

    @classmethod
    def fit(cls, predictors: np.ndarray, target: np.ndarray, penalty: float) -> Self:
        given = np.ma.masked_invalid(predictors)
        deviations = given.std(0).filled(0)
        usable = (given.count(0) >= FEWEST_ROWS) & (deviations > 0)
        centres, scales = given.mean(0).filled(0), np.where(usable, deviations, np.inf)
        scaled, present = _standardised(predictors, centres, scales)
        # Each product is averaged over the rows that have both factors. Such a matrix may need mending.
        values, vectors = np.linalg.eigh(scaled.T @ scaled / np.maximum(present.T @ present.astype(float), 1))
        with_target = scaled.T @ (target - target.mean()) / np.maximum(present.sum(0), 1)
        return cls(centres, scales, vectors * values.clip(0) @ vectors.T, with_target, float(target.mean()), penalty)

    def predict(self, predictors: np.ndarray) -> np.ndarray:
        scaled, present = _standardised(predictors, self.centres, self.scales)
        forecast = np.full(len(predictors), self.mean)
        patterns, pattern_of = np.unique(present, axis=0, return_inverse=True)
        for place, own in enumerate(patterns):
            system = self.moments[np.ix_(own, own)] + self.penalty * np.eye(own.sum())
            rows = pattern_of == place
            forecast[rows] += scaled[rows][:, own] @ np.linalg.solve(system, self.with_target[own])
        return forecast

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        arrays: dict[str, Any] = {name: np.array(value) for name, value in saved.items() if isinstance(value, list)}
        return cls(**saved | arrays | {"moments": arrays["moments"].reshape([len(arrays["centres"])] * 2)})


def _standardised(predictors: np.ndarray, centres: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = np.isfinite(predictors)
    return (np.where(present, predictors - centres, 0) / scales).clip(-FURTHEST, FURTHEST), present

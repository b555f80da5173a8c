"""Errors, comparisons and intervals of forecasts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from .bootstrap import resampled

# RiskMetrics' decay for daily variance.
VARIANCE_DECAY = 0.94
VARIANCE_WARM_UP = 20
FEWEST_BLOCKS = 6


def forecast_errors(actual: np.ndarray, forecast: np.ndarray) -> dict[str, float]:
    """MAPE and SMAPE are in per cent, and missing for a series that reaches zero."""
    error = np.abs(actual - forecast)
    positive = bool((actual > 0).all())
    return {
        "mse": float(np.mean(error**2)),
        "rmse": float(np.sqrt(np.mean(error**2))),
        "mae": float(error.mean()),
        "mape": float(100 * np.mean(error / actual)) if positive else np.nan,
        "smape": float(200 * np.mean(error / (actual + np.abs(forecast)))) if positive else np.nan,
    }


def direction_accuracy(actual: np.ndarray, forecast: np.ndarray) -> float:
    """The share of moves whose sign was called. Missing for a forecast of no change, which calls none."""
    moved = actual != 0
    return float(np.mean(np.sign(actual[moved]) == np.sign(forecast[moved]))) if forecast[moved].any() else np.nan


def _loss_gain(actual: np.ndarray, base: np.ndarray, rival: np.ndarray, nested: bool) -> np.ndarray:
    return np.asarray((actual - base) ** 2 - (actual - rival) ** 2 + nested * (base - rival) ** 2)


@dataclass(frozen=True)
class BlockTest:
    """`gain` is the share of the base's squared error that the rival saves, with its 95% interval."""

    gain: float
    low: float
    high: float
    # Counted as if of equal size (Kish): one busy week among quiet ones is little more than one block.
    blocks: float
    # Missing where the blocks are too few to tell.
    p_value: float


def block_test(
    actual: np.ndarray, base: np.ndarray, rival: np.ndarray, blocks: np.ndarray, nested: bool, seed: int
) -> BlockTest:
    """One-sided, of the null that the rival is no better: Clark and West's if it nests the base, else Diebold-Mariano.

    Forecasts whose windows overlap err together, so whole blocks of dates are resampled. With so few of them the
    resamples' own tails are too thin, so they give only the standard error, and Student's t the tails.
    """
    saved, tested = (_loss_gain(actual, base, rival, own) for own in (False, nested))

    def statistics(weights: np.ndarray) -> dict[str, np.ndarray]:
        return {"gain": weights @ saved / (weights @ (actual - base) ** 2), "tested": weights @ tested / weights.sum(1)}

    sizes = np.unique(blocks, return_counts=True)[1]
    count, gain = float(sizes.sum() ** 2 / (sizes**2).sum()), float(statistics(np.ones((1, len(actual))))["gain"][0])
    if count < FEWEST_BLOCKS:
        return BlockTest(gain, np.nan, np.nan, count, np.nan)
    error = {
        name: own.std() * np.sqrt(count / (count - 1)) for name, own in resampled(statistics, blocks, seed).items()
    }
    reach = stats.t.ppf(0.975, count - 1) * error["gain"]
    p_value = stats.t.sf(tested.mean() / error["tested"], count - 1) if error["tested"] > 0 else 1
    return BlockTest(gain, gain - reach, gain + reach, count, float(p_value))


def clark_west(actual: np.ndarray, nested: np.ndarray, larger: np.ndarray) -> tuple[float, float]:
    """The statistic and one-sided p-value of the null that the larger model's extra terms forecast nothing.

    Clark and West (2007) credit the larger model for the noise of estimating those terms, so it can reject while
    its own squared error is the greater.
    """
    gain = _loss_gain(actual, nested, larger, nested=True)
    if np.allclose(nested, larger, rtol=0, atol=1e-9 * actual.std()):
        return 0.0, 1.0
    statistic = float(gain.mean() / stats.sem(gain))
    return statistic, float(stats.norm.sf(statistic))


def diebold_mariano(actual: np.ndarray, base: np.ndarray, rival: np.ndarray) -> tuple[float, float]:
    """The like for one-step forecasts of which neither nests the other. The null: the rival is no better."""
    test = stats.ttest_1samp(_loss_gain(actual, base, rival, nested=False), 0, alternative="greater")
    return float(test.statistic), float(test.pvalue)


def next_error_interval(errors: np.ndarray) -> tuple[float, float]:
    """95% bounds on the next error, by filtered historical simulation: today's volatility, and the past's tails."""
    volatility = np.sqrt(pd.Series(errors**2).ewm(alpha=1 - VARIANCE_DECAY).mean().to_numpy())
    standardised = (errors[1:] / np.maximum(volatility[:-1], 1e-12))[VARIANCE_WARM_UP:]
    low, high = np.quantile(standardised, [0.025, 0.975], method="weibull") * volatility[-1]
    return float(low), float(high)

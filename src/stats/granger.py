"""Lag order and Granger tests for evenly ordered series of any frequency.

`sample_mask` marks the rows that are observations, and defaults to all. The others still serve as lags.
"""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.tsa.tsatools import lagmat

from .moments import Criterion, lagged, penalty, residual_log_det, select_observations


@dataclass(frozen=True)
class GrangerTest:
    cause: str
    effect: str
    lag: int
    # F with the HC3 covariance, which holds its size when volatility changes.
    statistic: float
    p_value: float
    # The textbook F test, for comparison with published figures.
    classical_statistic: float
    classical_p_value: float
    # The same restriction as a chi-squared block exogeneity test.
    wald: float
    wald_p_value: float

    @property
    def null(self) -> str:
        return f"{self.cause} does not Granger-cause {self.effect}"


def lag_table(series: pd.DataFrame, max_lag: int, sample_mask: np.ndarray | None = None) -> pd.DataFrame:
    """LR, AIC, SC and HQ for lags 0 to `max_lag`, all on the same rows."""
    # Centred, or the sums of a series far from zero would lose its variance to rounding.
    both = lagged((values := series.to_numpy()) - values.mean(0), max_lag)
    both = both[select_observations(len(series), max_lag, sample_mask)]
    lag, width, rows = np.arange(max_lag + 1), series.shape[1], len(both)
    moments = (both.T @ both)[None]
    log_det = np.concatenate([residual_log_det(moments, width, own) for own in range(max_lag + 1)])
    # Sims's (1980) small-sample form, of each lag against the one before.
    ratio = (rows - (width * lag + 1)) * -np.diff(log_det, prepend=np.nan)
    return pd.DataFrame(
        {"lag": lag, "lr": ratio, "lr_p_value": stats.chi2.sf(ratio, width**2)}
        | {name: log_det + penalty(name, rows, width, lag) for name in get_args(Criterion)}
    )


def choose_lag(table: pd.DataFrame, criterion: Criterion) -> int:
    """The best lag from 1 up: at 0 there would be nothing to test."""
    return int(table[criterion].to_numpy()[1:].argmin()) + 1


def equation(
    series: pd.DataFrame,
    effect: str,
    lag: int,
    sample_mask: np.ndarray | None = None,
    concurrent_control: np.ndarray | None = None,
) -> Any:
    """One equation of the VAR, fitted by statsmodels. Its terms are `const`, then `L1.NAME` and so on.

    `concurrent_control` has a value for each row of `series`, and enters with no lag.
    """
    terms = [f"L{back}.{name}" for back in range(1, lag + 1) for name in series.columns]
    indices = select_observations(len(series), lag, sample_mask)
    past = pd.DataFrame(lagmat(series.to_numpy(), lag)[indices], columns=terms)
    past.insert(0, "const", 1.0)
    if concurrent_control is not None:
        past["concurrent_control"] = concurrent_control[indices]
    return OLS(series[effect].to_numpy()[indices], past).fit()


def granger_causality(
    series: pd.DataFrame,
    cause: str,
    effect: str,
    lag: int,
    sample_mask: np.ndarray | None = None,
    concurrent_control: np.ndarray | None = None,
) -> GrangerTest:
    # The test does not depend on units, but the rank of its covariance matrix is judged on an absolute scale.
    fit = equation(series / series.std(), effect, lag, sample_mask, concurrent_control)
    restriction = np.eye(len(fit.params))[[fit.params.index.get_loc(f"L{back}.{cause}") for back in range(1, lag + 1)]]
    robust, classical = fit.f_test(restriction, cov_p=fit.cov_HC3), fit.f_test(restriction)
    wald = float(robust.fvalue) * lag
    return GrangerTest(
        cause,
        effect,
        lag,
        float(robust.fvalue),
        float(robust.pvalue),
        float(classical.fvalue),
        float(classical.pvalue),
        wald,
        float(stats.chi2.sf(wald, lag)),
    )

"""The in-sample tables of one entity's VAR, from statsmodels."""

import warnings
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.diagnostic import acorr_lm
from statsmodels.tools.sm_exceptions import InterpolationWarning
from statsmodels.tsa.stattools import adfuller, kpss
from statsmodels.tsa.vector_ar.var_model import VAR, VARResults

from ..stats.granger import equation, granger_causality

ARCH_LAGS = 5
Z_95 = stats.norm.ppf(0.975)


def _outcome(null: str, p_value: float, alpha: float) -> dict[str, Any]:
    return {"p_value": float(p_value), "null": null, "verdict": "rejected" if p_value < alpha else "not rejected"}


def stationarity(series: pd.DataFrame, max_lag: int, alpha: float) -> pd.DataFrame:
    rows = []
    for name, values in series.items():
        with warnings.catch_warnings():
            # KPSS's p-values are tabulated from 0.01 to 0.1, which the table's caption says.
            warnings.simplefilter("ignore", InterpolationWarning)
            adf = adfuller(values.to_numpy(), maxlag=max_lag, autolag="AIC", result_object=True)
            level = kpss(values, nlags="auto", result_object=True)
        for test, result, null in (("ADF", adf, "has a unit root"), ("KPSS", level, "is stationary")):
            row = {"series": name, "test": test, "statistic": result.statistic}
            rows.append(row | _outcome(f"{name} {null}", result.pvalue, alpha))
    return pd.DataFrame(rows)


def causality(
    series: pd.DataFrame,
    pairs: Iterable[tuple[str, str]],
    lags: Sequence[int],
    chosen: int,
    alpha: float,
    sample_mask: np.ndarray,
    concurrent_control: np.ndarray | None,
) -> dict[str, pd.DataFrame]:
    """The Granger and exogeneity tables, for each cause and effect at each lag.

    With a `concurrent_control`, each row is the less significant of the tests with and without it.
    """
    granger, exogeneity = [], []
    controls = [None] if concurrent_control is None else [None, concurrent_control]
    for source, target in pairs:
        for lag in lags:
            tests = (granger_causality(series, source, target, lag, sample_mask, control) for control in controls)
            test = max(tests, key=attrgetter("p_value"))
            key = {"cause": source, "effect": target, "lag": lag}
            classical = {"classical_statistic": test.classical_statistic, "classical_p_value": test.classical_p_value}
            outcome = _outcome(test.null, test.p_value, alpha)
            granger.append(key | {"statistic": test.statistic} | outcome | {"chosen": lag == chosen} | classical)
            outcome = _outcome(f"{target} is exogenous to past {source}", test.wald_p_value, alpha)
            exogeneity.append(key | {"statistic": test.wald} | outcome | {"chosen": lag == chosen})
    return {"granger": pd.DataFrame(granger), "exogeneity": pd.DataFrame(exogeneity)}


def fitted_var(
    series: pd.DataFrame, lag: int, horizon: int, alpha: float, sample_mask: np.ndarray
) -> dict[str, pd.DataFrame]:
    """`series` has the effect first, so the Cholesky order gives the others no credit for a same-period move."""
    equations = {name: equation(series, name, lag, sample_mask) for name in series}
    fit = _combine_equations(series, lag, list(equations.values()))
    responses = fit.irf(horizon)
    order = [range(horizon + 1), series.columns, series.columns]
    impulse = pd.DataFrame(
        {"value": responses.orth_irfs.ravel()},
        index=pd.MultiIndex.from_product(order, names=["horizon", "response", "shock"]),
    )
    margin = Z_95 * np.nan_to_num(responses.stderr(orth=True)).ravel()
    order = [series.columns, range(1, horizon + 1), series.columns]
    shares = pd.DataFrame(
        {"share": fit.fevd(horizon).decomp.ravel()},
        index=pd.MultiIndex.from_product(order, names=["series", "horizon", "shock"]),
    )
    return {
        "coefficients": pd.concat(map(_coefficients, equations, equations.values(), strict=True)),
        "diagnostics": _diagnostics(fit, alpha),
        "impulse_responses": impulse.assign(
            low=impulse["value"] - margin, high=impulse["value"] + margin
        ).reset_index(),
        "variance_decomposition": shares.reset_index(),
    }


def _combine_equations(series: pd.DataFrame, lag: int, equations: Sequence[Any]) -> Any:
    """Return the VAR of the fitted `equations`. `VAR.fit` gives the same, but cannot exclude observations."""
    outcomes, parameters, residuals = (
        np.column_stack(columns)
        for columns in zip(*((fit.model.endog, fit.params, fit.resid) for fit in equations), strict=True)
    )
    covariance = residuals.T @ residuals / equations[0].df_resid
    # statsmodels skips the first `lag` rows of the outcomes, as presample values.
    outcomes = np.vstack([series[:lag], outcomes])
    model = VAR(outcomes)
    return VARResults(outcomes, equations[0].model.exog, parameters, covariance, lag, model, names=list(series))


def _coefficients(name: str, fit: Any) -> pd.DataFrame:
    table = pd.DataFrame(
        {"equation": name, "term": fit.params.index, "coefficient": fit.params, "std_error": fit.HC3_se}
    )
    return table.assign(p_value=2 * stats.t.sf(np.abs(fit.params / fit.HC3_se), fit.df_resid))


def _diagnostics(fit: Any, alpha: float) -> pd.DataFrame:
    largest = float(np.max(1 / np.abs(fit.roots)))
    white, normal = fit.test_whiteness(nlags=fit.k_ar + 10, adjusted=True), fit.test_normality()
    tests = [
        ("Portmanteau", white.test_statistic, white.pvalue, "residuals are not autocorrelated"),
        ("Jarque-Bera", normal.test_statistic, normal.pvalue, "residuals are normal"),
    ]
    for name, residuals in zip(fit.names, fit.resid.T, strict=True):
        # Engle's test is the LM test for autocorrelation, on the squares.
        arch = acorr_lm(residuals**2, nlags=ARCH_LAGS, result_object=True)
        tests.append(("ARCH-LM", arch.lm, arch.lmpval, f"{name} has constant volatility"))
    stability = {"check": "Largest root", "statistic": largest, "p_value": np.nan, "null": None}
    return pd.DataFrame(
        [stability | {"verdict": "stable" if largest < 1 else "unstable"}]
        + [{"check": check, "statistic": value} | _outcome(null, p, alpha) for check, value, p, null in tests]
    )


def correlations(levels: pd.DataFrame, changes: pd.DataFrame) -> pd.DataFrame:
    """Levels get no p-value: two trends correlate whether or not they are related."""
    of_changes = stats.pearsonr(*changes.to_numpy().T)
    row = {"levels": levels.corr().iloc[0, 1], "changes": of_changes.statistic, "changes_p_value": of_changes.pvalue}
    return pd.DataFrame([row])

"""The out-of-sample tables of one entity's VAR."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from ..stats.forecasts import clark_west, diebold_mariano, direction_accuracy, forecast_errors, next_error_interval
from ..stats.granger import equation
from ..stats.walk_forward import WalkForward

BENCHMARKS = ("own_past", "random_walk")


def forecast_tables(
    series: pd.Series,
    level: pd.Series | None,
    random_walk: pd.Series,
    walk: WalkForward,
    rivals: Mapping[str, np.ndarray],
    concurrent_control: np.ndarray | None,
) -> dict[str, pd.DataFrame]:
    """`series` is the effect, by date. With a `level`, it is that level's log change.

    With a `concurrent_control`, each test is the less significant of those with and without the part that it explains.
    """
    indices = walk.indices
    actual, no_change = series.to_numpy()[indices], random_walk.to_numpy(float)[indices]
    models = {"var": walk.var[:-1], "own_past": walk.own_past[:-1], "random_walk": no_change, **rivals}
    squared = {model: np.sum((actual - forecast) ** 2) for model, forecast in models.items()}

    def as_level(values: np.ndarray) -> np.ndarray:
        return values if level is None else np.asarray(level.to_numpy()[indices - 1] * np.exp(values))

    accuracy = [
        {"model": model, "n": len(actual)}
        | forecast_errors(as_level(actual), as_level(forecast))
        | {
            "direction": direction_accuracy(actual - no_change, forecast - no_change),
            "always_up": direction_accuracy(actual - no_change, np.ones(len(actual))),
            "r2_vs_random_walk": 1 - squared[model] / squared["random_walk"],
        }
        for model, forecast in models.items()
    ]

    outcomes = [actual]
    if concurrent_control is not None:
        control = concurrent_control[indices] - concurrent_control[indices].mean()
        outcomes.append(actual - control * np.linalg.lstsq(control[:, None], actual)[0])

    def compared(names: Iterable[str], test: Callable[..., tuple[float, float]]) -> pd.DataFrame:
        rows = []
        for name in names:
            statistic, p_value = min(test(outcome, models[name], models["var"]) for outcome in outcomes)
            rows.append((name, squared["var"] / squared[name], statistic, p_value))
        return pd.DataFrame(rows, columns=["against", "mse_ratio", "statistic", "p_value"])

    keys = {"as_of": series.index[indices - 1], "date": series.index[indices], "lag": walk.lag[:-1]}
    return {
        "forecasts": pd.DataFrame(keys | {"actual": actual} | models),
        "forecast_accuracy": pd.DataFrame(accuracy),
        "clark_west": compared(BENCHMARKS, clark_west),
    } | ({"rivals": compared(rivals, diebold_mariano)} if rivals else {})


def next_forecast(
    series: pd.DataFrame, level: pd.Series | None, dates: pd.Series | None, walk: WalkForward, sample_mask: np.ndarray
) -> pd.DataFrame:
    fit = equation(series, series.columns[0], int(walk.lag[-1]), sample_mask)
    low, high = next_error_interval(fit.resid.to_numpy())
    values = {"forecast": walk.var[-1], "low": walk.var[-1] + low, "high": walk.var[-1] + high}
    if level is not None:
        values |= {f"{level.name}_{name}": level.iloc[-1] * np.exp(value) for name, value in values.items()}
    return pd.DataFrame([{"as_of": series.index[-1], "date": pd.NaT if dates is None else dates.iloc[-1]} | values])

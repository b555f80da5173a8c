"""One entity's VAR: which of its series can be used, and all of its tables."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from statsmodels.tsa.tsatools import lagmat

from ..errors import InputError
from ..stats.granger import choose_lag, lag_table
from ..stats.moments import Criterion
from ..stats.walk_forward import walk_forward
from . import var_forecasts, var_inference
from .training_overlap import EXCLUDED, PEER_MEAN
from .var_rivals import Rival, rival_forecasts

FEWEST_FORECASTS = 20
# With fewer periods off its usual value, a series' coefficients rest on a handful of points.
FEWEST_MOVES = 20
ROWS_A_TERM = 2
# A series with less of the others' periods would cut their tests short.
LEAST_COVERED = 2 / 3


@dataclass(frozen=True)
class Outcome:
    """`series` has the effect, the controls and the causes, by date. With none, `reasons` say why."""

    series: pd.DataFrame | None
    reasons: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # The rows of `series` that are observations.
    sample_mask: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    # Whether the exclusion of training labels is why there is no `series`.
    overlaps_labels: bool = False


@dataclass(frozen=True)
class EntityVar:
    """The options are described in conf/task/var.yaml."""

    cause: str
    effect: str
    level: str | None
    max_lag: PositiveInt
    criterion: Criterion
    alpha: Annotated[float, Field(gt=0, lt=1)]
    first_window: Annotated[int, Field(ge=20)]
    last: Annotated[int, Field(ge=5)] | None
    rivals: list[Rival]
    rivals_read: Literal["changes", "levels"]
    horizon: PositiveInt
    brief: bool

    def __post_init__(self) -> None:
        if self.first_window < 5 * self.max_lag:
            raise InputError(
                f"first_window={self.first_window} is too short for {self.max_lag} lags: it takes 5 a lag."
            )
        if self.rivals_read == "levels" and not self.level:
            raise InputError("rivals_read=levels needs a level.")

    def analyse(self, rows: pd.DataFrame, controls: list[str], causes: list[str], seed: int) -> Outcome:
        """A control or a source that this entity cannot bear is left out, and the rest go on without it."""
        rows, kept, reasons = rows.set_index("date").sort_index(), [self.effect], []
        if rows[self.level or self.effect].isna().all():
            return Outcome(None, ["no prices" if self.level else f"no {self.effect}"])
        is_included = rows[EXCLUDED].ne(True) if EXCLUDED in rows else pd.Series(True, rows.index)
        for name in [*sorted(causes, key=lambda own: -rows[own].count()), *controls]:
            usable = rows[[*kept, name]].dropna()
            brief = len(kept) > 1 and len(usable) < LEAST_COVERED * len(rows[kept].dropna())
            if reason := (
                "it covers too few of the others' periods"
                if brief
                else self._unfit(usable, is_included[usable.index].to_numpy())
            ):
                reasons.append(reason if len(causes) == 1 and name in causes else f"{name}: {reason}")
            else:
                kept.append(name)
        if not (causes := [name for name in causes if name in kept]):
            suffix = "" if is_included.all() else " without the periods of the model's training labels"
            return Outcome(None, [reasons[0] + suffix], overlaps_labels=bool(suffix))
        series = rows[[self.effect, *(name for name in controls if name in kept), *causes]].dropna().astype(float)
        sample_mask = is_included[series.index].to_numpy()
        tables = self._tables(series, rows.loc[series.index], len(causes), seed, sample_mask)
        return Outcome(series, reasons, tables, sample_mask)

    def _unfit(self, series: pd.DataFrame, sample_mask: np.ndarray) -> str | None:
        if len(series) < (needed := self.first_window + FEWEST_FORECASTS):
            return f"too little data (under {needed} periods)"
        if self.first_window - self.max_lag < ROWS_A_TERM * series.shape[1] * self.max_lag:
            return "the first window is too short for so many series"
        if len(self._get_forecast_indices(series, sample_mask)) < FEWEST_FORECASTS:
            return f"too little data (under {FEWEST_FORECASTS} periods to forecast)"
        # A value informs the fit only if the next period is an observation.
        for name, values in series[np.append(sample_mask[1:], True)].items():
            moves = int((~np.isclose(values, values.median(), rtol=1e-6, atol=1e-12)).sum())
            if moves == 0:
                return f"{name} is constant"
            if moves < FEWEST_MOVES:
                return f"too little data ({name} moves in under {FEWEST_MOVES} periods)"
        values = series.to_numpy(float)
        shifted = lagmat((values - values.mean(0)) / values.std(0), self.max_lag, trim="both", original="in")
        shifted = shifted[sample_mask[self.max_lag :]]
        if np.linalg.matrix_rank(shifted - shifted.mean(0), tol=1e-6) < shifted.shape[1]:
            return "one series repeats itself or the other exactly"
        return None

    def _get_forecast_indices(self, series: pd.DataFrame, sample_mask: np.ndarray) -> np.ndarray:
        """Return the observations after the first window, which grows until at least half of its length is observed."""
        indices = np.flatnonzero(sample_mask)
        window_size = max(self.first_window // 2, self.max_lag * (1 + ROWS_A_TERM * series.shape[1]))
        return np.asarray(indices[window_size:][indices[window_size:] >= self.first_window])

    def _tables(
        self, series: pd.DataFrame, rows: pd.DataFrame, causes: int, seed: int, sample_mask: np.ndarray
    ) -> dict[str, pd.DataFrame]:
        lags = lag_table(series, self.max_lag, sample_mask)
        start = int(self._get_forecast_indices(series, sample_mask)[-(self.last or 0) :][0])
        lag, level = choose_lag(lags, self.criterion), rows[self.level] if self.level else None
        walk = walk_forward(series.to_numpy(), start, self.max_lag, self.criterion, causes, sample_mask)
        read = level if self.rivals_read == "levels" else None
        rivals = {
            str(name): rival_forecasts(name, series, read, start, self.max_lag, seed, sample_mask)
            for name in self.rivals
        }
        usual = rows[self.effect].shift() if level is None else 0 * level
        no_change = rows.get(f"random_walk_{self.effect}", usual)
        peers = rows[PEER_MEAN].to_numpy() if PEER_MEAN in rows and rows[PEER_MEAN].any() else None
        tables = var_forecasts.forecast_tables(series.iloc[:, 0], level, no_change, walk, rivals, peers)
        toward = [(name, self.effect) for name in series.columns[1:]]
        if self.brief:
            return tables | var_inference.causality(
                series, toward[-causes:], [lag], lag, self.alpha, sample_mask, peers
            )
        pairs = [*toward, *((effect, name) for name, effect in toward)]
        levels, changes = self._levels_and_changes(rows)
        return {
            **tables,
            **var_inference.causality(series, pairs, range(1, self.max_lag + 1), lag, self.alpha, sample_mask, peers),
            **var_inference.fitted_var(series, lag, self.horizon, self.alpha, sample_mask),
            "next_forecast": var_forecasts.next_forecast(series, level, rows.get("next_date"), walk, sample_mask),
            "correlation": var_inference.correlations(levels, changes[changes.index.isin(series.index[sample_mask])]),
            "stationarity": var_inference.stationarity(
                series.join(levels) if self.level else series, self.max_lag, self.alpha
            ),
            "lag_order": lags.assign(chosen=lags["lag"] == lag),
        }

    def _levels_and_changes(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        pair = rows[[self.effect, self.cause]].astype(float)
        if not self.level:
            return pair, pair.diff().dropna()
        return pd.concat([rows[self.level], pair[self.cause].cumsum().rename(self.total)], axis=1), pair

    @property
    def total(self) -> str:
        return f"cumulative_{self.cause}"

"""Forecasts of log volatility with no network: a constant, a figure known beforehand, and the price-history model."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from ..contracts import Data, FitContext, Fold
from ..errors import InputError, listed
from ..features.hour import said_late
from ..features.volatility import HISTORY, MARKET_SHUT
from ..ledger import Ledger
from ..stats.ridge import Ridge

SAVED = "prices.json"
COVERAGE = 0.95
HOUR = f"{HISTORY}said_late"


def with_hour(rows: pd.DataFrame) -> pd.DataFrame:
    """A greeting is one sentence in a hundred, too faint for a network to find, so it goes into a ridge instead."""
    said = rows["id"].map(said_late(rows.drop_duplicates("id").set_index("id")["text"]))
    # Where the files give the hour, saying it twice would only weaken the ridge's penalty, and pass for a gain.
    return rows.assign(**{HOUR: said.where(rows[MARKET_SHUT].isna())})


@dataclass(frozen=True)
class PriceForecast:
    """A ridge for each horizon, which with no columns is the mean. Where a row has the `given` column, that stands."""

    columns: list[str]
    given: str | None
    ridges: dict[int, Ridge]
    # For each horizon, how far below and above the forecast its interval reaches.
    reach: dict[int, list[float]]
    roles = ("text",)

    @classmethod
    def fit(cls, rows: pd.DataFrame, penalty: float | None, given: str | None = None) -> Self:
        """With no penalty, it uses no predictors."""
        columns = [name for name in rows if name.startswith(HISTORY) and penalty is not None]
        ridges = {
            int(horizon): Ridge.fit(own[columns].to_numpy(float), own["target"].to_numpy(), penalty or 1)
            for horizon, own in rows.groupby("horizon")
        }
        return cls(columns, given, ridges, {})

    def point(self, rows: pd.DataFrame) -> pd.Series:
        if unknown := set(rows["horizon"]) - self.ridges.keys():
            raise InputError(f"The model forecasts {listed(self.ridges)} days, not {listed(unknown)} (data.horizons).")
        rows = with_hour(rows) if HOUR in self.columns else rows
        forecast = pd.Series(np.nan, index=rows.index)
        for horizon, own in rows.groupby("horizon"):
            forecast[own.index] = self.ridges[horizon].predict(own.reindex(columns=self.columns).to_numpy(float))
        return rows[self.given].fillna(forecast) if self.given in rows else forecast

    def calibrated(self, val: pd.DataFrame, added: pd.Series | float = 0) -> Self:
        """Intervals from the errors on validation calls, of this forecast with whatever a model of the call adds."""
        errors, tails = val["target"] - self.point(val) - added, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
        by_horizon = errors.groupby(val["horizon"])
        return replace(
            self, reach={int(h): np.quantile(own, tails, method="weibull").tolist() for h, own in by_horizon}
        )

    def table(self, rows: pd.DataFrame, added: pd.Series | float = 0) -> pd.DataFrame:
        point = self.point(rows) + added
        low, high = (rows["horizon"].map({h: own[side] for h, own in self.reach.items()}) for side in (0, 1))
        return pd.DataFrame({"prediction": point, "low": point + low, "high": point + high})

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        return self.table(rows)

    def save(self, folder: Path) -> None:
        ridges = {horizon: ridge.to_json() for horizon, ridge in self.ridges.items()}
        (folder / SAVED).write_text(json.dumps(vars(self) | {"ridges": ridges}))

    @classmethod
    def load(cls, folder: Path, accelerator: str = "cpu", precision: str | None = None) -> Self:
        saved = json.loads((folder / SAVED).read_text())
        ridges = {int(horizon): Ridge.from_json(own) for horizon, own in saved["ridges"].items()}
        return cls(saved["columns"], saved["given"], ridges, {int(h): own for h, own in saved["reach"].items()})


@dataclass(frozen=True)
class PriceHistory:
    """The options are described in conf/model/price.yaml."""

    penalty: PositiveFloat | None
    given: Literal["past", "firm_mean"] | None
    greetings: bool

    def learns(self, fold: Fold) -> bool:
        return True

    def check(self, fold: Fold) -> None:
        require_calls(fold)

    def fit(self, data: Data, fold: Fold, context: FitContext) -> PriceForecast:
        train = with_hour(fold.train) if self.greetings else fold.train
        return PriceForecast.fit(train, self.penalty, self.given).calibrated(fold.val)


def require_calls(fold: Fold) -> None:
    if "horizon" not in fold.train:
        raise InputError("This model forecasts volatility after calls. It needs data=calls, as experiment=mdrm has.")

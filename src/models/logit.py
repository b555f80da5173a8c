"""The earnings benchmarks that are not trees: logits on a few ratios, and the analysts."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit

from ..contracts import Data, FitContext, Fold, Skipped
from ..features.predictors import Family, design
from ..ledger import Ledger
from ..stats.stepwise import logit, stepwise
from .directions import direction_table, rises

FILE = "logit.json"
FEWEST_FILLED = 0.1


def _values(rows: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(design(rows, names).toarray().astype(float), columns=names)


def _standardised(values: pd.DataFrame, scaling: pd.DataFrame) -> np.ndarray:
    clipped = values.clip(scaling["low"], scaling["high"], axis=1).fillna(scaling["median"])
    return np.asarray((clipped - scaling["median"]) / scaling["deviation"], float)


@dataclass(frozen=True)
class FittedLogit:
    # By predictor: `low`, `median`, `high`, `deviation` and `weight`.
    terms: pd.DataFrame
    intercept: float
    roles = ()

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        margins = _standardised(_values(rows, self.terms.index), self.terms) @ self.terms["weight"].to_numpy(float)
        return direction_table(expit(margins + self.intercept), rows.index)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps({"terms": self.terms.to_dict("split"), "intercept": self.intercept}))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        saved = json.loads((folder / FILE).read_text())
        return cls(pd.DataFrame(**saved["terms"]), saved["intercept"])


@dataclass(frozen=True)
class Logit:
    """Ratios are winsorised at 1% and 99% of the training rows, and a missing one takes their median."""

    predictors: Annotated[list[Family], Field(min_length=1)]
    stepwise_at: Annotated[float, Field(gt=0, lt=1)] | None

    def learns(self, fold: Fold) -> bool:
        return True

    def _scaling(self, rows: pd.DataFrame) -> pd.DataFrame:
        values = _values(rows, rows["predictors"].iloc[0].names(self.predictors))
        scaling = values.quantile([0.01, 0.5, 0.99]).T.set_axis(["low", "median", "high"], axis=1)
        scaling["deviation"] = values.clip(scaling["low"], scaling["high"], axis=1).std()
        return scaling[(values.notna().mean() >= FEWEST_FILLED) & (scaling["deviation"] > 1e-9)]

    def check(self, fold: Fold) -> None:
        if self._scaling(fold.train).empty:
            raise Skipped(f"the filings have too few items for any of {', '.join(self.predictors)}")

    def fit(self, data: Data, fold: Fold, context: FitContext) -> FittedLogit:
        # It has nothing to choose on validation rows, so as published it learns from all three years before a test.
        rows = pd.concat([fold.train, fold.val]) if len(fold.test) else fold.train
        scaling, positive = self._scaling(rows), rises(rows)
        values = _standardised(_values(rows, scaling.index), scaling)
        kept = stepwise(values, positive, self.stepwise_at) if self.stepwise_at else np.arange(len(scaling))
        weights = logit(values[:, kept], positive)[0]
        return FittedLogit(scaling.iloc[kept].assign(weight=weights[:-1]), float(weights[-1]))


@dataclass(frozen=True)
class Analysts:
    """Their forecast's lead over the level to beat, in the firm's usual swings. It is a rank, not a true chance."""

    roles = ()

    def learns(self, fold: Fold) -> bool:
        return False

    def check(self, fold: Fold) -> None:
        if "forecast" not in fold.train:
            raise Skipped("no forecasts were given (data.forecasts)")

    def fit(self, data: Data, fold: Fold, context: FitContext) -> Self:
        return self

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        lead = (rows["forecast"] - rows["eps"] - rows["hurdle"]) / rows["swing"]
        return direction_table(np.asarray(0.5 + np.arctan(2 * lead) / np.pi), rows.index)

    def save(self, folder: Path) -> None:
        """It has learnt nothing."""

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        return cls()

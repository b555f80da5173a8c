"""The plain way to use a call's words: a ridge on TF-IDF, for what the price-history model leaves over."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from ..contracts import Data, FitContext, Fold
from ..features.words import WORD
from ..ledger import Ledger
from .left_over import by_call, by_row, left_over, trusted_share
from .price_history import PriceForecast, require_calls

SAVED = "tfidf.json"
MOST_TERMS = 20_000


def _vectoriser(terms: list[str] | None = None) -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, token_pattern=WORD, max_features=MOST_TERMS, vocabulary=terms)


def _texts(rows: pd.DataFrame) -> pd.Series:
    return rows.drop_duplicates("id")["text"]


@dataclass(frozen=True)
class TfidfForecast:
    base: PriceForecast
    vectoriser: TfidfVectorizer
    weights: np.ndarray
    bias: np.ndarray
    roles = ("text",)

    def added(self, rows: pd.DataFrame) -> pd.Series:
        return by_row(self.vectoriser.transform(_texts(rows)) @ self.weights + self.bias, rows, list(self.base.ridges))

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        return self.base.table(rows, self.added(rows))

    def save(self, folder: Path) -> None:
        self.base.save(folder)
        arrays = {"terms": self.vectoriser.get_feature_names_out(), "idf": self.vectoriser.idf_}
        arrays |= {"weights": self.weights, "bias": self.bias}
        (folder / SAVED).write_text(json.dumps({name: array.tolist() for name, array in arrays.items()}))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        saved = json.loads((folder / SAVED).read_text())
        vectoriser = _vectoriser(saved["terms"])
        vectoriser.idf_ = np.array(saved["idf"])
        return cls(PriceForecast.load(folder), vectoriser, np.array(saved["weights"]), np.array(saved["bias"]))


@dataclass(frozen=True)
class TfidfRidge:
    """The options are described in conf/model/tfidf.yaml."""

    on_prices: bool
    price_penalty: PositiveFloat | None
    greetings: bool
    penalties: Annotated[list[PositiveFloat], Field(min_length=1)]

    def learns(self, fold: Fold) -> bool:
        return True

    def check(self, fold: Fold) -> None:
        require_calls(fold)

    def fit(self, data: Data, fold: Fold, context: FitContext) -> TfidfForecast:
        base, train_errors, val_errors = left_over(fold, self.price_penalty if self.on_prices else None, self.greetings)
        horizons, vectoriser = list(base.ridges), _vectoriser()
        train, val = vectoriser.fit_transform(_texts(fold.train)), vectoriser.transform(_texts(fold.val))
        wanted = by_call(val_errors, fold.val, horizons)
        # The errors' mean is nought, so that stands in for a label that a call lacks.
        targets = np.nan_to_num(by_call(train_errors, fold.train, horizons))
        fits = [Ridge(penalty, solver="sparse_cg").fit(train, targets) for penalty in self.penalties]
        best = min(fits, key=lambda fit: np.nanmean((fit.predict(val).reshape(wanted.shape) - wanted) ** 2))
        trust = trusted_share(best.predict(val).reshape(wanted.shape), wanted) if self.on_prices else 1
        weights = trust * best.coef_.reshape(len(horizons), -1).T
        forecast = TfidfForecast(base, vectoriser, weights, trust * np.atleast_1d(best.intercept_))
        return replace(forecast, base=base.calibrated(fold.val, forecast.added(fold.val)))

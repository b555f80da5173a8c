"""What a price-history model leaves for a model of the call to learn, and how far that model is then trusted."""

import numpy as np
import pandas as pd

from ..contracts import Fold
from .price_history import PriceForecast, with_hour

INNER_FOLDS = 5
# Calls within so many trading days of each other share the market's mood.
SPELL = 10


def left_over(fold: Fold, penalty: float | None, greetings: bool) -> tuple[PriceForecast, pd.Series, pd.Series]:
    """The base forecast, and what it leaves of the training and the validation targets for a call to explain.

    A fit's errors on its own rows are too small, so those of training calls come from fits that left them out. The
    errors that calls of one spell have in common are taken off: they are the market's, and a model of words would
    learn them by the season's catchwords.
    """
    train = with_hour(fold.train) if greetings else fold.train
    base = PriceForecast.fit(train, penalty)
    if penalty is None:
        return base, train["target"] - base.point(train), fold.val["target"] - base.point(fold.val)
    part = pd.Series(pd.factorize(train["id"])[0] % INNER_FOLDS, index=train.index)
    apart = pd.concat(PriceForecast.fit(train.drop(own.index), penalty).point(own) for _, own in train.groupby(part))
    return (
        base,
        _own_part(train["target"] - apart, train),
        _own_part(fold.val["target"] - base.point(fold.val), fold.val),
    )


def _own_part(errors: pd.Series, rows: pd.DataFrame) -> pd.Series:
    spell = errors[rows.index].groupby([rows["horizon"], rows["day"] // SPELL])
    # A spell of few calls says little about the market, so its mean is shrunk.
    own = errors[rows.index] - spell.transform("sum") / (spell.transform("size") + 10)
    return own - own.groupby(rows["horizon"]).transform("mean")


def trusted_share(outputs: np.ndarray, errors: np.ndarray) -> float:
    """How much of a model's output to add, by validation calls: its regression slope, less one standard error.

    So a model that has found nothing leaves the price-history forecast as it was. Both arrays have a row a call and a
    column a horizon, and the errors may have gaps.
    """
    outputs, errors = np.where(np.isnan(errors), 0, outputs), np.nan_to_num(errors)
    if (spread := np.square(outputs).sum()) == 0:
        return 0.0
    slope = (outputs * errors).sum() / spread
    # A call's horizons overlap, so they count as one observation.
    error = np.linalg.norm((outputs * (errors - slope * outputs)).sum(1)) / spread
    return float(np.clip(slope - error, 0, 1))


def by_call(values: pd.Series, rows: pd.DataFrame, horizons: list[int]) -> np.ndarray:
    """A row for each call in order of first appearance, and a column for each horizon."""
    table = pd.DataFrame({"id": rows["id"], "horizon": rows["horizon"], "value": values})
    wide = table.pivot(index="id", columns="horizon", values="value")
    return np.asarray(wide.reindex(index=rows["id"].unique(), columns=horizons))


def by_row(values: np.ndarray, rows: pd.DataFrame, horizons: list[int]) -> pd.Series:
    """The other way."""
    return pd.Series(values[pd.factorize(rows["id"])[0], pd.Index(horizons).get_indexer(rows["horizon"])], rows.index)

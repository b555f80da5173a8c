"""Folds by firm, or forward in time."""

from typing import Literal

import numpy as np
import pandas as pd

from ..contracts import Fold
from ..errors import InputError
from ..stats.splits import stratified_folds, stratified_split

Scheme = Literal["firm", "time"]

FEWEST_FIRMS = 5


def rating_folds(rows: pd.DataFrame, scheme: Scheme, count: int, val_share: float, seed: int) -> list[Fold]:
    """Rows that are not `judged` serve only to train. The last fold, `final`, learns from every row."""
    none, judged = rows[:0], rows[rows["judged"]]
    _check("The data", judged)
    # A firm counts as a bad one if it ever was.
    strata = ~judged["bad"]
    # Firms that a sweep chooses on must not be tested under any seed.
    held = judged.loc[stratified_split(judged["group"], strata, val_share, 0, 0) == "val", "group"]
    val, pool = judged[judged["group"].isin(held)], rows[~rows["group"].isin(held)]
    test = pool[pool["judged"]]
    if scheme == "firm":
        numbers = stratified_folds(test["group"], strata[test.index], count, seed)
        folds = [
            Fold(str(number), pool[~pool["group"].isin(own["group"])], val, own, none)
            for number, own in test.groupby(numbers)
        ]
    else:
        # The first third only trains, and the rest is tested in even stretches.
        starts = pd.DatetimeIndex(
            test["time"].quantile(np.linspace(1 / 3, 1, count, endpoint=False), interpolation="higher").unique()
        )
        known = pool.get("label_time", pool["time"])
        folds = [
            Fold(f"{starts[place]:%Y-%m-%d}", pool[known < starts[place]], val[val["time"] >= starts[place]], own, none)
            for place, own in test.groupby(starts.searchsorted(test["time"], side="right") - 1)
            if place >= 0
        ]
    for fold in folds:
        _check(f"The training rows of fold {fold.name}", fold.train[fold.train["judged"]])
    return [*folds, Fold("final", rows, none, none, none)]


def _check(what: str, rows: pd.DataFrame) -> None:
    firms = rows.groupby("bad")["group"].nunique().reindex([False, True], fill_value=0)
    if firms.min() < FEWEST_FIRMS:
        raise InputError(
            f"{what}: {firms[False]} sound firms and {firms[True]} speculative or failed ones, where {FEWEST_FIRMS} of "
            "each are needed. To rate a few firms with a fitted model, use predict.py."
        )

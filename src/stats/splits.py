"""Splits that keep the repeats of a text on one side."""

import hashlib

import numpy as np
import pandas as pd

# When repeats straddle two splits, the later split gives way: it is the one that would flatter.
ORDER = {"train": 0, "val": 1, "test": 2}


def _drawn(groups: pd.Series, classes: pd.Series, seed: int) -> pd.Series:
    """Each group's class, in the order of a seeded hash of the group, which no sorting of a file can change."""
    strata = classes.groupby(groups).min()
    draw = strata.index.map(lambda group: hashlib.blake2b(f"{seed}/{group}".encode(), digest_size=8).hexdigest())
    return strata.iloc[np.argsort(draw)]


def stratified_split(groups: pd.Series, classes: pd.Series, val: float, test: float, seed: int) -> pd.Series:
    """train, val or test for each row, with whole groups drawn class by class."""
    strata = _drawn(groups, classes, seed)
    place = strata.groupby(strata).cumcount()
    size = strata.groupby(strata).transform("size")
    n_test = np.maximum((size * test).round(), test > 0)
    n_val = np.maximum((size * val).round(), val > 0)
    side = np.select([place < n_test, place < n_test + n_val], ["test", "val"], "train")
    return groups.map(pd.Series(side, index=strata.index))


def crossing(groups: pd.Series, splits: pd.Series) -> pd.Series:
    """True for rows whose group also stands in an earlier split."""
    order = splits.map(ORDER)
    return order > order.groupby(groups).transform("min")


def stratified_folds(groups: pd.Series, classes: pd.Series, count: int, seed: int) -> pd.Series:
    """A fold's number for each row. Whole groups are dealt out in turn, class by class."""
    strata = _drawn(groups, classes, seed).sort_values(kind="stable")
    return groups.map(pd.Series(np.arange(len(strata)) % count, index=strata.index))

"""Allowing for the number of tests."""

import numpy as np
import pandas as pd


def holm(p_values: pd.Series) -> pd.Series:
    """A test that could not be made has no p-value, and does not count.

    statsmodels' own runs Python's garbage collector in each call, which is slow with large libraries loaded.
    """
    values = p_values.to_numpy(float)
    order, corrected = np.argsort(values), np.empty(len(values))
    corrected[order] = np.maximum.accumulate(values[order] * (p_values.count() - np.arange(len(values))))
    return pd.Series(np.minimum(corrected, 1), p_values.index)

"""Estimating how many periods of future returns a set of labels reflects."""

import numpy as np
import pandas as pd

MAX_HORIZON = 63
MIN_LABEL_COUNT = 20
# A z statistic, high enough to allow for the search over horizons.
MIN_STATISTIC = 3.0


def estimate_label_horizon(labels: pd.Series, returns: pd.Series, entities: pd.Series, dates: pd.Series) -> int:
    """Return the number of periods after a label whose total return it correlates with most.

    The series have one row per entity and period, in date order, and `labels` is missing where there is none. The
    result is 1 unless the labels correlate significantly with returns after the next period.
    """
    if labels.count() < MIN_LABEL_COUNT:
        return 1
    weights = (labels - labels.groupby(entities).transform("mean")).fillna(0).groupby(entities)
    by_entity = returns.groupby(entities)
    scaled = ((returns - by_entity.transform("mean")) / by_entity.transform("std")).fillna(0).to_numpy()
    date_codes, _ = pd.factorize(dates)
    totals, statistics = np.zeros(len(labels)), []
    for offset in range(2, MAX_HORIZON + 1):
        # Each return is weighted by the sum of the labels that it follows, and errors are clustered by date.
        totals += weights.shift(offset, fill_value=0.0).to_numpy()
        products = np.bincount(date_codes, totals * scaled)
        statistics.append(products.sum() / max(float(np.linalg.norm(products)), 1e-12))
    return int(np.argmax(statistics)) + 2 if max(statistics) > MIN_STATISTIC else 1

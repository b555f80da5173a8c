"""Changes in earnings per share, each measured within one filing and then chained across splits."""

import numpy as np
import pandas as pd

from ..readers.panel import LAGS, Panel, follows

CHANGES = [f"change_{lag}" for lag in range(LAGS - 1)]


def reported_eps(panel: Panel) -> np.ndarray:
    """Return the EPS of `panel`, filings by lags."""
    return np.column_stack([panel.compute_eps(lag) for lag in range(LAGS)])


def eps_history(panel: Panel, eps: np.ndarray, split: np.ndarray) -> pd.DataFrame:
    """`eps`, its last four changes, their mean as the `drift`, and `next_change`: all per share of the filing's own.

    Only `next_change` and its `label_date` come from after the filing.
    """
    own = eps[:, :-1] - eps[:, 1:]
    changes = [np.where(np.isnan(own[:, 0]), eps[:, 0] - panel.before(eps[:, 0]) / split, own[:, 0])]
    for lag in range(1, LAGS - 1):
        changes.append(np.where(np.isnan(own[:, lag]), panel.before(changes[-1]) / split, own[:, lag]))
    history = pd.DataFrame(dict(zip(CHANGES, changes, strict=True)))
    has_next = follows(panel.filings).shift(-1, fill_value=False)
    return history.assign(
        eps=eps[:, 0],
        drift=history.mean(axis=1),
        whole_drift=history.notna().all(axis=1),
        next_change=(history[CHANGES[0]] * split).shift(-1).where(has_next),
        label_date=panel.filings["filed"].shift(-1).where(has_next),
    )

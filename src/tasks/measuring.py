"""The metrics that every evaluation gives, under their names in metrics.json."""

import pandas as pd

from ..contracts import Evaluation


def split_metrics(evaluation: Evaluation, predictions: pd.DataFrame) -> dict[str, float]:
    """As SPLIT/MODEL/METRIC."""
    return {
        f"{split}/{model}/{name}": value
        for (split, model), rows in predictions.groupby(["split", "model"], sort=False)
        for name, value in evaluation.measure(rows).items()
    }

"""What every forecaster of earnings returns."""

import numpy as np
import pandas as pd


def rises(rows: pd.DataFrame, label: str = "target") -> np.ndarray:
    return np.asarray(rows[label] == "up")


def called(margins: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """Above zero is a rise, and a missing margin is no forecast."""
    direction = pd.Series(np.where(margins > 0, "up", "down"), index, dtype="str")
    return pd.DataFrame({"prediction": direction.where(~np.isnan(margins))})


def direction_table(chances: np.ndarray, index: pd.Index) -> pd.DataFrame:
    return called(chances - 0.5, index).assign(p_down=1 - chances, p_up=chances)

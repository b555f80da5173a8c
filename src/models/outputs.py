"""What every text classifier returns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..contracts import Fold
from ..errors import InputError
from ..readers.labels import ordered
from ..stats.splits import stratified_split


def classes_of(fold: Fold) -> list[str]:
    return ordered(fold.train["target"].unique())


def codes(rows: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
    return np.asarray(pd.Index(classes).get_indexer(rows["target"]), dtype=np.int64)


def require_labels(fold: Fold) -> None:
    if fold.train.empty:
        raise InputError(
            "There is nothing to learn from. Give labelled texts (data.labelled=FILE), a ready-made classifier "
            "(model=bert model.encoder=ProsusAI/finbert) or an earlier run (from_run=RUN)."
        )


def with_validation(fold: Fold, share: float = 0.1) -> Fold:
    """For a model that needs validation rows: where the fold has none, some of its training rows."""
    if len(fold.val):
        return fold
    held = stratified_split(fold.train["group"], fold.train["target"], share, 0, seed=0) == "val"
    return replace(fold, train=fold.train[~held], val=fold.train[held])


def class_table(probabilities: np.ndarray, classes: Sequence[str], index: pd.Index) -> pd.DataFrame:
    """`prediction`, `p_CLASS` and `score`. Outputs with one name, such as one and two stars, are added up."""
    names = ordered(classes)
    merged = probabilities.astype(float) @ np.equal.outer(np.array(classes), np.array(names))
    chances = dict(zip(names, merged.T, strict=True))
    columns = {"prediction": pd.array(np.array(names)[merged.argmax(1)], dtype="str")}
    columns |= {f"p_{name}": own for name, own in chances.items()}
    return pd.DataFrame(columns | {"score": chances.get("positive", 0.0) - chances.get("negative", 0.0)}, index)

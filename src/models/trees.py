"""Random forests and stochastic gradient boosting on filings, by LightGBM."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Literal

import lightgbm
import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ..contracts import Data, FitContext, Fold, Skipped
from ..errors import InputError
from ..features.predictors import Family, design
from ..stats.clusters import spearman_clusters
from ..stats.ranking import auc
from .directions import rises
from .trees_predictor import Fitted, Target, TreePredictor, as_matrix

Grid = PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)]
Share = Annotated[float, Field(gt=0, le=1)]

# A predictor that fewer training rows have could not fill a leaf.
FEWEST_FILLED = 10
ROWS_TO_CLUSTER = 3000


@dataclass(frozen=True)
class TreeEnsemble:
    """The options are described in conf/model/boosting.yaml."""

    kind: Literal["boosting", "forest"]
    predictors: Annotated[list[Family], Field(min_length=1)]
    target: Target
    cluster_at: Annotated[float, Field(gt=0, lt=1)] | None
    trees: Grid
    leaves: Grid
    leaf_rows: Grid
    learning_rate: PositiveFloat
    row_share: Annotated[float, Field(gt=0, lt=1)]
    column_share: Share
    threads: NonNegativeInt
    device: Literal["cpu", "gpu", "cuda"]

    def learns(self, fold: Fold) -> bool:
        return True

    def check(self, fold: Fold) -> None:
        if self.target == "unadjusted" and fold.train["unadjusted"].equals(fold.train["target"]):
            raise Skipped("the label is unadjusted already")
        if self._outcome(fold.train).count() < 2 * FEWEST_FILLED:
            raise Skipped("the filings give no number of shares to scale EPS by")
        if self._filled(fold.train).empty:
            raise Skipped(f"the filings have too few items for any of {', '.join(self.predictors)}")

    def _outcome(self, rows: pd.DataFrame) -> pd.Series:
        if self.target in ("direction", "unadjusted"):
            return pd.Series(rises(rows, "target" if self.target == "direction" else self.target) * 1.0, rows.index)
        return (rows["next_change"] + (rows["eps"] if self.target == "level" else 0)) / rows["assets_a_share"]

    def _filled(self, train: pd.DataFrame) -> pd.Index:
        names = train["predictors"].iloc[0].names(self.predictors)
        matrix = design(train, names)
        return names[np.bincount(matrix.indices[~np.isnan(matrix.data)], minlength=len(names)) >= FEWEST_FILLED]

    def fit(self, data: Data, fold: Fold, context: FitContext) -> TreePredictor:
        train, val = (rows[self._outcome(rows).notna()] for rows in (fold.train, fold.val))
        names, standing_for = self._filled(train), {}
        if self.cluster_at:
            standing_for = _representatives(train, names, self.cluster_at, context.seed)
            names = names[names.isin(standing_for.values())]
        grid = list(product(*map(_choices, (self.trees, self.leaves, self.leaf_rows))))
        if len(grid) > 1 and len(val):
            booster, _ = self._choose(train, val, names, context.seed)
        else:
            # With no validation year of its own, a fold chooses on its last and then learns from all.
            last = train["label_date"] > train["label_date"].quantile(0.75, interpolation="lower")
            chosen = (
                self._choose(train[~last], train[last], names, context.seed)[1]
                if len(grid) > 1 and last.any()
                else grid[0]
            )
            booster = self._train(train, names, chosen, context.seed)
        known_until = pd.concat([train, val] if len(grid) > 1 else [train])["label_time"].max().isoformat()
        usual = names[np.bincount(design(train, names).indices, minlength=len(names)) >= 0.95 * len(train)].tolist()
        return TreePredictor(booster, Fitted(names.tolist(), self.target, self.kind, usual, standing_for, known_until))

    def _choose(
        self, train: pd.DataFrame, val: pd.DataFrame, names: pd.Index, seed: int
    ) -> tuple[lightgbm.Booster, tuple[int, ...]]:
        """By AUC, or by squared error. Fewer trees are the first of the most."""
        matrix, outcome, tried = as_matrix(val, names), _winsorised(self._outcome(val)), []
        for shape in product(_choices(self.leaves), _choices(self.leaf_rows)):
            booster = self._train(train, names, (max(_choices(self.trees)), *shape), seed)
            for trees in _choices(self.trees):
                scores = np.asarray(booster.predict(matrix, num_iteration=trees))
                loss = (
                    np.mean((scores - outcome) ** 2)
                    if self.target in ("level", "change")
                    else -auc(scores, outcome > 0)
                )
                tried.append((float(loss), booster, (trees, *shape)))
        _, booster, chosen = min(tried, key=lambda own: own[0])
        return lightgbm.Booster(model_str=booster.model_to_string(chosen[0])), chosen

    def _train(self, rows: pd.DataFrame, names: pd.Index, size: Sequence[int], seed: int) -> lightgbm.Booster:
        trees, leaves, leaf_rows = size
        # A forest averages its leaves' shares of rises, which is a regression on 0 and 1.
        classifies = self.kind == "boosting" and self.target in ("direction", "unadjusted")
        options: dict[str, Any] = {
            "boosting": "gbdt" if self.kind == "boosting" else "rf",
            "objective": "binary" if classifies else "l2",
            "num_leaves": max(leaves, 2),
            "min_data_in_leaf": leaf_rows,
            "learning_rate": self.learning_rate,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1,
            "feature_fraction": self.column_share,
            "max_bin": 63,
            "seed": seed % 2**31,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": self.threads,
            "device_type": self.device,
            "verbose": -1,
        }
        try:
            return lightgbm.train(
                options, lightgbm.Dataset(as_matrix(rows, names), _winsorised(self._outcome(rows))), trees
            )
        except lightgbm.basic.LightGBMError as error:
            if self.device == "cpu":
                raise
            raise InputError(f"model.device={self.device} needs a GPU, and LightGBM built for it: {error}") from error


def _choices(grid: int | Sequence[int]) -> Sequence[int]:
    return [grid] if isinstance(grid, int) else grid


def _winsorised(outcome: pd.Series) -> np.ndarray:
    """Labels of 0 and 1 stay as they are."""
    return np.asarray(outcome.clip(*outcome.quantile([0.01, 0.99])) if outcome.nunique() > 2 else outcome)


def _representatives(train: pd.DataFrame, names: pd.Index, least: float, seed: int) -> dict[str, str]:
    """For each predictor, the one drawn from its cluster."""
    rows = train.sample(min(len(train), ROWS_TO_CLUSTER), random_state=seed)
    clusters = pd.Series(spearman_clusters(design(rows, names).toarray(), least), names).sample(
        frac=1, random_state=seed
    )
    return dict(clusters.index.to_series().groupby(clusters).transform("first"))

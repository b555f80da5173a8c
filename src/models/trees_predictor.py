"""Fitted trees: forecasts, permutation importance, partial dependence, saving and opening."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from ..errors import InputError, listed
from ..features.predictors import design
from ..ledger import Ledger
from ..stats.ranking import auc
from .directions import called, direction_table, rises

if TYPE_CHECKING:
    from ..stats.tree_paths import Trees

Target = Literal["direction", "unadjusted", "level", "change"]

TREES, SETTINGS = "trees.txt", "trees.json"
# Of the splits. With fewer on predictors that the filings have, they are of another vendor or taxonomy.
FEWEST_KNOWN = 0.3
# So many filings would not all lack a usual item.
FEWEST_TO_TELL = 20


@dataclass(frozen=True)
class Fitted:
    names: list[str]
    target: Target
    kind: str
    # The items that nearly every training row had.
    usual: list[str]
    # After clustering, the predictor that stands for each.
    standing_for: dict[str, str]
    # When the last label that it learnt or was chosen by came out.
    known_until: str


def as_matrix(rows: pd.DataFrame, names: Sequence[str]) -> sparse.csr_matrix:
    """LightGBM knows only SciPy's older type."""
    return sparse.csr_matrix(design(rows, pd.Index(names)))


def _load_booster(path: Path) -> lightgbm.Booster:
    """LightGBM aborts the process on a malformed model file, so the structure of `path` is validated first."""
    text = path.read_text()
    sizes = re.search(r"(?m)^tree_sizes=(.*)\n", text)
    offsets = [match.start() for match in re.finditer(r"\n(?:Tree=\d+|end of trees)\n", text)]
    is_complete = "\nend of parameters\n" in text and "\0" not in text
    if not (sizes and is_complete and sizes[1].split() == list(map(str, np.diff(offsets)))):
        raise InputError(f"{path} is truncated or damaged. Restore it from a copy, or train again with fresh=true.")
    # With tree_sizes, trees are parsed in OpenMP threads, where a parse error aborts instead of raising.
    return lightgbm.Booster(model_str=text.replace(sizes[0], "", 1))


@dataclass(frozen=True)
class TreePredictor:
    booster: lightgbm.Booster
    fitted: Fitted
    roles = ()

    @property
    def label(self) -> str:
        return "target" if self.fitted.target == "direction" else "unadjusted"

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        """A regression gives next year's `change` in EPS. `hindsight` marks a filing older than a label it learnt."""
        if rows.empty:
            return direction_table(np.empty(0), rows.index)
        self._check_known(rows, ledger)
        scores = np.asarray(self.booster.predict(as_matrix(rows, self.fitted.names)))
        if self.fitted.target in ("level", "change"):
            change = scores * rows["assets_a_share"] - (rows["eps"] if self.fitted.target == "level" else 0)
            table = called(change.to_numpy(), rows.index).assign(change=change)
        else:
            table = direction_table(scores, rows.index)
        return table.assign(hindsight=(rows["time"] < pd.Timestamp(self.fitted.known_until)).astype("boolean"))

    def _check_known(self, rows: pd.DataFrame, ledger: Ledger) -> None:
        splits = pd.Series(self.booster.feature_importance(), self.fitted.names)
        families = rows["predictors"].iloc[0].columns["family"].reindex(splits.index)
        items = splits[families.isna() | (families == "items")]
        lacking = items[families.isna() & (items > 0)].sort_values(ascending=False).index
        usual = lacking.intersection(self.fitted.usual, sort=False)
        if items.drop(lacking).sum() < FEWEST_KNOWN * items.sum() or (len(usual) and len(rows) >= FEWEST_TO_TELL):
            raise InputError(
                f"These filings lack items that the model uses, such as {listed(usual if len(usual) else lacking, 4)}. "
                "Give filings of the kind that it learnt from, with the same names."
            )
        if len(lacking):
            ledger.note(f"The model uses items that none of these filings has, which count as 0: {listed(lacking, 6)}.")

    @cached_property
    def _trees(self) -> Trees:
        # Only an analysis needs the compiler.
        from ..stats.tree_paths import Trees

        return Trees.of(self.booster.model_to_string())

    def _used(self, rows: pd.DataFrame) -> tuple[pd.Index, np.ndarray]:
        names = pd.Index(self.fitted.names)[self._trees.used]
        return names, design(rows, names).toarray()

    def importance(self, rows: pd.DataFrame, repeats: int, seed: int) -> pd.Series:
        (names, values), positive, random = self._used(rows), rises(rows, self.label), np.random.default_rng(seed)
        scores, falls = self._trees.scores(values), np.zeros(len(names))
        for _ in range(repeats):
            shifts = self._trees.shifts(values, random.permutation(len(values)))
            falls += (auc(scores, positive) - auc(scores + shifts, positive)) / repeats
        found = pd.Series(falls, names).reindex(self.fitted.names, fill_value=0.0)
        return pd.Series(self.fitted.standing_for).map(found) if self.fitted.standing_for else found

    def dependence(self, rows: pd.DataFrame, names: Sequence[str], points: int) -> pd.DataFrame:
        used, values = self._used(rows)
        given = pd.DataFrame(design(rows, pd.Index(names)).toarray(), columns=names)
        # Few firms may have an item, and its zeros would be all the grid.
        grids = [
            np.unique([own.median(), *own[own != 0].quantile(np.linspace(0.05, 0.95, points))])
            for _, own in given.items()
        ]
        table, places = pd.DataFrame(product(*grids), columns=names).dropna(), used.get_indexer(names)
        chances = []
        for setting in table.to_numpy():
            values[:, places[places >= 0]] = setting[places >= 0]
            scores = self._trees.scores(values)
            chances.append(np.mean(expit(scores) if self.fitted.kind == "boosting" else scores))
        return table.assign(p_up=chances)

    def save(self, folder: Path) -> None:
        (folder / TREES).write_text(self.booster.model_to_string())
        (folder / SETTINGS).write_text(json.dumps(asdict(self.fitted)))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        booster = _load_booster(folder / TREES)
        return cls(booster, Fitted(**json.loads((folder / SETTINGS).read_text())))

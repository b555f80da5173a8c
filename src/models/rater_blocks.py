"""The blocks of columns that a rating model reads: ratios, topics, and an encoder's vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..errors import InputError, listed
from ..features.corpus import Corpus
from ..features.topics import Topics
from ..readers.ratings import RATIO

if TYPE_CHECKING:
    from ..features.vectors import SentenceEncoder

RATIOS, ENCODER = "ratios", "encoder"
SHARES = np.linspace(0.005, 0.995, 100)
# An industry that fewer firms are in would only name them.
FEWEST_FIRMS = 5


def method_of(block: str) -> str:
    """A block is its method, and may name a kind of document, as lda:8-K does."""
    return block.partition(":")[0]


def places_of(block: str, rows: pd.DataFrame) -> np.ndarray:
    """Each row's document in its corpus, or -1."""
    column = "document" + "".join(block.partition(":")[1:])
    # A block that names no kind reads the first.
    found = [name for name in rows.columns if name == column or name.startswith(f"{column}:")]
    return np.asarray(rows[found[0]] if found else np.full(len(rows), -1))


def present(block: str, rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows.filter(like=RATIO).notna().any(axis=1) if block == RATIOS else places_of(block, rows) >= 0)


@dataclass(frozen=True)
class Ratios:
    """As normal scores of their ranks among the training rows, so that outliers count for little. Missing is 0."""

    quantiles: dict[str, list[float]]
    industries: list[str]

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        ratios, firms = rows.filter(like=RATIO).dropna(axis=1, how="all"), rows.groupby("industry")["group"].nunique()
        quantiles = {name: own.quantile(SHARES).tolist() for name, own in ratios.items()}
        return cls(quantiles, firms.index[firms >= FEWEST_FIRMS].tolist())

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        if lacking := [name.removeprefix(RATIO) for name in self.quantiles if name not in rows]:
            raise InputError(f"The ratings lack ratios that the model uses: {listed(lacking)}. Empty cells will do.")
        scores = [
            np.nan_to_num(ndtri(np.interp(rows[name].astype(float), own, SHARES)))
            for name, own in self.quantiles.items()
        ]
        return np.column_stack([*scores, *((rows["industry"] == name).to_numpy(float) for name in self.industries)])


@dataclass(frozen=True)
class Blocks:
    ratios: Ratios
    topics: Mapping[str, Topics]
    encoder: SentenceEncoder | None
    # For each block, its mean and the root of its mean squared length.
    scaling: Mapping[str, tuple[list[float], float]]

    def raw(self, block: str, rows: pd.DataFrame) -> np.ndarray:
        """For rows that have it."""
        if block == RATIOS:
            return self.ratios(rows)
        corpus: Corpus = rows["corpus"].iloc[0]
        places, which = np.unique(places_of(block, rows), return_inverse=True)
        if method_of(block) != ENCODER:
            return np.asarray(self.topics[block](corpus.counted, places)[which])
        assert self.encoder is not None
        vectors = self.encoder([corpus.passages[place] for place in places])
        return np.array([own.mean(0, dtype=float) for own in vectors])[which]

    def __call__(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Each weighs the same, however wide. A row that lacks one, or knows none of its terms, has NaN there."""
        found = {}
        for block, (mean, size) in self.scaling.items():
            found[block], has = np.full((len(rows), len(mean)), np.nan), present(block, rows)
            if has.any():
                found[block][has] = (self.raw(block, rows[has]) - mean) / size
                if block in self.topics:
                    known = (
                        self.topics[block].counts(rows["corpus"].iloc[0].counted, places_of(block, rows[has])).sum(1)
                    )
                    found[block][np.flatnonzero(has)[known == 0]] = np.nan
        return found


def joined(blocks: Mapping[str, np.ndarray], names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The blocks side by side with a mean variance of 1, and which rows have them all."""
    design = np.hstack([blocks[name] for name in names])
    return design * np.sqrt(design.shape[1] / len(names)), ~np.isnan(design).any(axis=1)

"""The ways in which the stack's heads see a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..features.terms import Counted, Kind, inverse_frequency, terms, tfidf, unit_rows, words
from ..features.text_vectors import Encode, GaussianMap

View = Literal["counts", "counts_pairs", "frequency", "frequency_pairs", "tfidf", "tfidf_pairs", "stems", "encoder"]

ENCODER = "encoder"
MOST_STEMS = 200_000


def kind_of(view: str) -> Kind:
    return "stems" if view == "stems" else "pairs" if view.endswith("_pairs") else "words"


@dataclass(frozen=True)
class Texts:
    """Texts as read once for every view and fold."""

    lengths: np.ndarray
    counted: Mapping[Kind, Counted]
    vectors: np.ndarray | None

    @classmethod
    def read(
        cls,
        texts: Sequence[str],
        vocabularies: Mapping[Kind, pd.Index | None],
        stop: frozenset[str],
        encode: Encode | None,
    ) -> Texts:
        cut = [words(text, stop) for text in texts]
        counted = {kind: Counted.of([terms(own, kind) for own in cut], known) for kind, known in vocabularies.items()}
        return cls(np.array(list(map(len, cut))), counted, encode(texts) if encode else None)

    def rows(self, places: np.ndarray, columns: Mapping[Kind, np.ndarray]) -> Texts:
        counted = {
            kind: Counted(own.terms[columns[kind]], own.counts[places][:, columns[kind]])
            for kind, own in self.counted.items()
        }
        return Texts(self.lengths[places], counted, None if self.vectors is None else self.vectors[places])

    def commonest(self, places: np.ndarray, most: int) -> dict[Kind, np.ndarray]:
        """Each vocabulary's columns, chosen on these rows alone. Stems are kept if two texts have them."""
        return {
            kind: own.commonest(places, *((MOST_STEMS, 2) if kind == "stems" else (most, 1)))
            for kind, own in self.counted.items()
        }

    @property
    def known_share(self) -> np.ndarray:
        """Of each text's words, by the smallest vocabulary: a large one has picked up other languages' commonest."""
        if not self.counted:
            return np.ones(len(self.lengths))
        own = min(self.counted.values(), key=lambda each: len(each.terms))
        return np.asarray(own.counts @ ~np.asarray(own.terms.str.contains(" "), bool) / np.maximum(self.lengths, 1))


@dataclass(frozen=True)
class Views:
    """All that the views learn from the training rows."""

    names: Sequence[str]
    vocabularies: Mapping[Kind, pd.Index]
    idf: Mapping[Kind, np.ndarray]
    kernel: GaussianMap | None
    # The median `known_share`.
    usually_known: float

    @classmethod
    def of(cls, names: Sequence[str], training: Texts, seed: int) -> Views:
        return cls(
            names,
            {kind: own.terms for kind, own in training.counted.items()},
            {kind: inverse_frequency(own.counts) for kind, own in training.counted.items()},
            None if training.vectors is None else GaussianMap.of(training.vectors, seed),
            float(np.median(training.known_share)),
        )

    def designs(self, texts: Texts) -> dict[str, Any]:
        return {name: self._design(name, texts) for name in self.names}

    def _design(self, name: str, texts: Texts) -> Any:
        if name == ENCODER:
            assert self.kernel is not None and texts.vectors is not None
            return self.kernel(texts.vectors)
        counts = texts.counted[kind_of(name)].counts
        if name.startswith(("counts", "frequency")):
            return counts if name.startswith("counts") else unit_rows(counts, 1)
        return tfidf(counts, self.idf[kind_of(name)], sublinear=name == "stems")

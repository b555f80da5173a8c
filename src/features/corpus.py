"""Long documents as counts of their words. Each is read once and let go, so the texts need not fit in memory."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from .stop_words import stop_words
from .terms import Counted, words

PASSAGES, PASSAGE_LENGTH = 24, 400


@dataclass(frozen=True, eq=False)
class Corpus:
    """A row of `reports` and of counts for each document, and a few of its passages for an encoder."""

    reports: pd.DataFrame
    counted: Counted
    passages: list[list[str]]


class CorpusBuilder:
    def __init__(self, language: str) -> None:
        self._stop, self._columns = frozenset(stop_words(language, keep_negations=True)), dict[str, int]()
        self._rows: list[np.ndarray] = []
        self._passages: list[list[str]] = []
        # A report has ten times as many tokens as distinct ones, and most were met in earlier reports.
        self._read = lru_cache(2**19)(self._token_columns)

    def _token_columns(self, token: str) -> tuple[int, ...]:
        return tuple(self._columns.setdefault(word, len(self._columns)) for word in words(token, self._stop))

    def add(self, text: str) -> None:
        counts: dict[int, int] = {}
        for token, count in Counter(text.split()).items():
            for column in self._read(token):
                counts[column] = counts.get(column, 0) + count
        self._rows.append(np.array([list(counts), list(counts.values())], np.int32))
        starts = np.linspace(0, len(text), min(PASSAGES, len(text) // PASSAGE_LENGTH + 1), endpoint=False).astype(int)
        self._passages.append([" ".join(text[start : start + PASSAGE_LENGTH].split()) or "." for start in starts])

    def build(self, reports: pd.DataFrame) -> Corpus:
        """Terms are put in alphabetical order, so that nothing depends on the order of the files."""
        terms = pd.Index(list(self._columns), dtype="str")
        ends = np.cumsum([0, *(row.shape[1] for row in self._rows)])
        columns, counts = np.concatenate([np.empty((2, 0), np.int32), *self._rows], axis=1)
        self._rows.clear()
        order = terms.argsort()
        cells = (
            counts.astype(np.float32),
            order.argsort().astype(np.int32)[columns],
            ends.astype(np.int32 if ends[-1] < 2**31 else np.int64),
        )
        matrix = sparse.csr_array(cells, shape=(len(reports), len(terms)))
        matrix.sort_indices()
        return Corpus(reports, Counted(terms[order], matrix), self._passages)

"""Texts as counts of their terms: words, pairs of words, and stems."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal

import numpy as np
import pandas as pd
import regex
from scipy import sparse

Kind = Literal["words", "pairs", "stems"]

# Chinese has no spaces, so each character counts as a word, and its pairs stand for most of its words.
WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}]--\p{Han}]+", regex.V1)
ACCENTS = regex.compile("[\u0300-\u036f]")
CONTRACTED_NOT = regex.compile(r"n['’]t\b")
# A word's first letters serve as its stem in any language.
STEM = 6


def words(text: str, stop: frozenset[str]) -> list[str]:
    """In lower case, with no digits, punctuation or accents."""
    plain = CONTRACTED_NOT.sub(" not", ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))
    return [word for word in WORD.findall(plain) if word not in stop]


def terms(own: list[str], kind: Kind) -> list[str]:
    units = [word[:STEM] for word in own] if kind == "stems" else own
    return units if kind == "words" else [*units, *map(" ".join, pairwise(units))]


@dataclass(frozen=True)
class Counted:
    """A row for each text, and a column for each term."""

    terms: pd.Index
    counts: sparse.csr_array

    @classmethod
    def of(cls, texts: Sequence[list[str]], vocabulary: pd.Index | None = None) -> Counted:
        """With no vocabulary, every term that the texts have, in alphabetical order."""
        flat = pd.array(list(chain.from_iterable(texts)), dtype="str")
        if vocabulary is None:
            columns, found = pd.factorize(flat, sort=True)
            vocabulary = pd.Index(found)
        else:
            columns = vocabulary.get_indexer(flat)
        rows, known = np.repeat(np.arange(len(texts), dtype=np.int32), list(map(len, texts))), columns >= 0
        cells = np.ones(known.sum()), (rows[known], columns[known].astype(np.int32))
        return cls(vocabulary, sparse.csr_array(cells, shape=(len(texts), len(vocabulary))))

    def commonest(self, rows: np.ndarray, most: int, fewest_texts: int) -> np.ndarray:
        """The columns of the terms that these rows use most. No other row has a say, not even in a tie."""
        own = self.counts[rows]
        totals = own.sum(0) * (np.bincount(own.indices, minlength=len(self.terms)) >= fewest_texts)
        return np.sort(np.argsort(-totals, kind="stable")[: min(most, np.count_nonzero(totals))])


def inverse_frequency(counts: sparse.csr_array) -> np.ndarray:
    """Smoothed, as in scikit-learn."""
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.log((1 + counts.shape[0]) / (1 + texts)) + 1)


def tfidf(counts: sparse.csr_array, idf: np.ndarray, sublinear: bool) -> sparse.csr_array:
    weights = (1 + np.log(counts.data) if sublinear else counts.data) * idf[counts.indices]
    return unit_rows(sparse.csr_array((weights, counts.indices, counts.indptr), counts.shape), 2)


def unit_rows(matrix: sparse.csr_array, power: int) -> sparse.csr_array:
    norms = matrix.power(power).sum(1) ** (1 / power)
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(norms, 1e-12)) @ matrix)

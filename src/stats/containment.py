"""Finding edited copies of texts: with a source appended, joined to a body, truncated, or without stop words."""

import unicodedata

import numpy as np
import pandas as pd
import regex
from scipy.sparse import csr_array

# Texts are compared by this many leading characters, which bounds the cost for full articles.
PREFIX_LENGTH = 300
MIN_WORD_COUNT = 5
# A text whose every word occurs in more of the other texts than this is a template, not one story.
MAX_CANDIDATES = 50
# Numbers count, because they tell one month's report from another's.
WORD = regex.compile(r"[^\P{L}\p{Han}]+|\d+")
HAN_BIGRAM = regex.compile(r"(?=(\p{Han}{2}))")


def find_edited_copies(texts: pd.Series, originals: pd.Series) -> pd.Series:
    """Return a mask of the `texts` that have all the words of one of `originals`, or whose words one of those has."""
    codes, prefixes = pd.factorize(pd.concat([texts, originals]).str[:PREFIX_LENGTH])
    vocabulary: dict[str, int] = {}
    rows = [[vocabulary.setdefault(word, len(vocabulary)) for word in _split_words(text)] for text in prefixes.tolist()]
    indices = np.fromiter((index for row in rows for index in row), np.int32)
    offsets = np.cumsum([0, *map(len, rows)])
    words = csr_array((np.ones(len(indices), np.int32), indices, offsets), (len(rows), max(len(vocabulary), 1)))
    text_codes, inverse = np.unique(codes[: len(texts)], return_inverse=True)
    left, right = words[text_codes], words[np.unique(codes[len(texts) :])]
    matches = np.concatenate([_find_subsets(left, right)[0], _find_subsets(right, left)[1]])
    return pd.Series(np.isin(inverse, matches), texts.index)


def _split_words(text: str) -> list[str]:
    """Return the distinct words of `text`. Chinese has no spaces, so each pair of characters is a word."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return list(dict.fromkeys(WORD.findall(text) + ([] if text.isascii() else HAN_BIGRAM.findall(text))))


def _find_subsets(subsets: csr_array, supersets: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the row indices of each pair in which the row of `supersets` has every word of the row of `subsets`."""
    word_counts, frequencies = np.diff(subsets.indptr), supersets.sum(axis=0)
    rows = np.flatnonzero(word_counts >= MIN_WORD_COUNT)
    if not len(rows):
        return rows, rows
    # Only a text with the row's rarest word can be its superset.
    eligible, width = subsets[rows], subsets.shape[1]
    keys = frequencies[eligible.indices].astype(np.int64) * width + eligible.indices
    frequency, rarest = np.divmod(np.minimum.reduceat(keys, eligible.indptr[:-1]), width)
    is_specific = frequency <= MAX_CANDIDATES
    candidates, superset_rows = supersets.T.tocsr()[rarest[is_specific]].nonzero()
    rows = rows[is_specific][candidates]
    is_subset = subsets[rows].multiply(supersets[superset_rows]).sum(axis=1) == word_counts[rows]
    return rows[is_subset], superset_rows[is_subset]

"""Latent Dirichlet allocation by variational Bayes (Hoffman, Blei and Bach, 2010), many documents at a time.

It takes scikit-learn's steps and draws, and a test holds it to that result. scikit-learn goes document by document in
Python, which is far slower. Both priors are one over the number of topics.
"""

import numpy as np
from scipy import sparse
from scipy.special import digamma

PASSES, STEPS_A_DOCUMENT = 15, 30
# The mean change in a document's topic counts at which it is settled.
SETTLED = 1e-3
# Their counts are held dense, and so many stay in a CPU's cache.
CELLS_AT_ONCE = 200_000


def fit_lda(counts: sparse.csr_array, topics: int, seed: int) -> np.ndarray:
    """Topics by terms: the parameters of each topic's Dirichlet distribution."""
    random = np.random.RandomState(seed)

    def drawn(*shape: int) -> np.ndarray:
        return random.gamma(100, 0.01, shape).astype(counts.dtype)

    components = drawn(topics, counts.shape[1])
    for _ in range(PASSES):
        components = 1 / topics + _expectation(counts, components, drawn(counts.shape[0], topics))[1]
    return components


def topic_shares(counts: sparse.csr_array, components: np.ndarray) -> np.ndarray:
    """Documents by topics."""
    mixes = _expectation(counts, components, np.ones((counts.shape[0], len(components)), components.dtype))[0]
    return np.asarray(mixes / mixes.sum(1, keepdims=True))


def _geometric_mean(dirichlet: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(digamma(dirichlet) - digamma(dirichlet.sum(1, keepdims=True))))


def _expectation(counts: sparse.csr_array, components: np.ndarray, mixes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each document's topic counts, from a start at `mixes`, and each topic's term counts."""
    terms, totals, rows = _geometric_mean(components), np.zeros_like(components), 1 + CELLS_AT_ONCE // counts.shape[1]

    def ratios(own: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.asarray(own / (weights @ terms + np.finfo(terms.dtype).eps))

    for start in range(0, len(mixes), rows):
        dense, mix = counts[start : start + rows].toarray(), mixes[start : start + rows]
        moving = np.arange(len(mix))
        for _ in range(STEPS_A_DOCUMENT):
            weights = _geometric_mean(before := mix[moving])
            mix[moving] = 1 / len(terms) + weights * (ratios(dense[moving], weights) @ terms.T)
            if not len(moving := moving[np.abs(mix[moving] - before).mean(1) >= SETTLED]):
                break
        weights = _geometric_mean(mix)
        totals += weights.T @ ratios(dense, weights)
    return mixes, totals * terms

"""Topics of documents, by latent semantic analysis or latent Dirichlet allocation."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ..stats.lda import fit_lda, topic_shares
from .terms import Counted, inverse_frequency, tfidf

Method = Literal["lsa", "lda"]

FEWEST_DOCUMENTS = 3
# LDA takes time in proportion to the cells of its matrix, so it gets fewer terms and, of a large corpus, a sample.
LDA_TERMS, LDA_DOCUMENTS = 3000, 2000


@dataclass(frozen=True)
class Topics:
    terms: list[str]
    idf: np.ndarray
    # Topics by terms.
    loadings: np.ndarray
    method: Method

    @classmethod
    def of(cls, counted: Counted, places: np.ndarray, method: Method, count: int, terms: int, seed: int) -> Self:
        """Learnt from the documents at these places alone."""
        columns = counted.commonest(places, min(terms, LDA_TERMS) if method == "lda" else terms, FEWEST_DOCUMENTS)
        counts, names = counted.counts[places][:, columns], counted.terms[columns].tolist()
        count, idf = max(min(count, min(counts.shape) - 1), 1), inverse_frequency(counts).astype(np.float32)
        if method == "lsa":
            loadings = randomized_svd(tfidf(counts, idf, sublinear=True), count, n_iter=4, random_state=seed)[2]
        else:
            loadings = fit_lda(
                counts[np.random.default_rng(seed).permutation(len(places))[:LDA_DOCUMENTS]], count, seed
            )
        return cls(names, idf, loadings, method)

    def first(self, count: int) -> Self:
        """LSA's topics are nested."""
        return replace(self, loadings=self.loadings[:count])

    def counts(self, counted: Counted, places: np.ndarray) -> sparse.csr_array:
        own = counted.counts[places]
        own.resize(own.shape[0], own.shape[1] + 1)
        return own[:, counted.terms.get_indexer(self.terms)]

    def __call__(self, counted: Counted, places: np.ndarray) -> np.ndarray:
        counts = self.counts(counted, places)
        if self.method == "lda":
            return topic_shares(counts, self.loadings)
        return np.asarray(tfidf(counts, self.idf, sublinear=True) @ self.loadings.T)

    @property
    def _usage(self) -> np.ndarray:
        """Under LDA, as shares of each topic."""
        return np.asarray(normalize(self.loadings, "l1")) if self.method == "lda" else self.loadings

    def leading(self, topic: int, count: int, sign: int = 1) -> list[str]:
        """Under LDA, by how much more the topic uses a term than the others do."""
        own = (usage := self._usage)[topic]
        weights = own * np.log(own / usage.mean(0)) if self.method == "lda" else sign * own
        return [self.terms[place] for place in np.argsort(-weights)[:count]]

    def nearest(self, term: str, count: int) -> pd.Series:
        """Cosines between terms, in the space of the topics. Empty for a term that it does not know."""
        if term not in self.terms:
            return pd.Series(dtype=float)
        vectors = normalize(self._usage.T)
        return pd.Series(vectors @ vectors[self.terms.index(term)], self.terms).drop(term).nlargest(count)

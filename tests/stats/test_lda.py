import numpy as np
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation

from tonecast.stats import lda


def test_topics_and_shares_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(lda, "CELLS_AT_ONCE", 1000)
    random = np.random.default_rng(0)
    rates = 40 * random.dirichlet([0.3] * 4, 70) @ random.dirichlet([0.2] * 50, 4)
    counts = sparse.csr_array(np.vstack([random.poisson(rates), np.zeros(50)]))
    theirs = LatentDirichletAllocation(4, max_iter=15, max_doc_update_iter=30, random_state=3).fit(counts)
    components = lda.fit_lda(counts, 4, seed=3)
    assert np.allclose(components, theirs.components_, rtol=1e-4, atol=1e-4)
    assert np.allclose(lda.topic_shares(counts, components), theirs.transform(counts), atol=1e-5)

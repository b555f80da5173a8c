import lightgbm
import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from tonecast.stats.clusters import spearman_clusters
from tonecast.stats.portfolios import random_hedges
from tonecast.stats.ranking import auc, weighted_auc
from tonecast.stats.stepwise import logit, stepwise
from tonecast.stats.tree_paths import Trees


@pytest.mark.parametrize("kind", ["gbdt", "rf"])
def test_shifts_are_those_of_scoring_each_shuffle(kind):
    random = np.random.default_rng(0)
    rows = (random.normal(size=(600, 8)) * (random.random((600, 8)) < 0.6)).astype(np.float32)
    rows[:, 5], outcome = 0, rows[:, 0] * rows[:, 1] + rows[:, 2]
    # One column has missing values in training, and another only later.
    rows[::3, 2] = rows[400::4, 0] = np.nan
    options = {"boosting": kind, "bagging_fraction": 0.6, "bagging_freq": 1, "min_data_in_leaf": 5, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(rows[:400], outcome[:400]), 20)
    trees, test, donors = Trees.of(booster.model_to_string()), rows[400:], random.permutation(200)
    used = np.ascontiguousarray(test[:, trees.used])
    assert 5 not in trees.used
    assert trees.scores(used) == pytest.approx(booster.predict(test))
    for column, shift in zip(trees.used, trees.shifts(used, donors), strict=True):
        shuffled = test.copy()
        shuffled[:, column] = test[donors, column]
        assert shift == pytest.approx(booster.predict(shuffled) - booster.predict(test), abs=1e-9)


def test_auc_with_ties_and_weights():
    random = np.random.default_rng(0)
    scores, positive, weights = random.integers(9, size=80), random.random(80) < 0.4, random.integers(4, size=(2, 80))
    assert auc(scores, positive) == pytest.approx(roc_auc_score(positive, scores))
    assert weighted_auc(scores, positive, weights) == pytest.approx(
        [roc_auc_score(positive, scores, sample_weight=own) for own in weights]
    )


def test_the_logit_is_statsmodels_and_the_steps_drop_a_proxy():
    random = np.random.default_rng(1)
    design = random.normal(size=(2000, 4))
    design[:, 1] += design[:, 0]
    positive = design[:, 0] - design[:, 2] + random.logistic(size=2000) > 0
    peer = sm.Logit(positive, sm.add_constant(design, prepend=False)).fit(disp=0)
    weights, p_values = logit(design, positive)
    assert [*weights, *p_values] == pytest.approx([*peer.params, *peer.pvalues[:-1]], abs=1e-4)
    assert stepwise(design, positive, 0.1).tolist() == [0, 2]
    assert stepwise(design[:, 3:], positive, 0.001).tolist() == []


def test_clusters_go_by_rank():
    one, other = np.random.default_rng(0).normal(size=(2, 300))
    clusters = spearman_clusters(np.column_stack([one, -np.exp(5 * one), other, one + other]), 0.8)
    assert clusters[0] == clusters[1]
    assert len(set(clusters)) == 3


def test_random_hedges_spread_as_theory_says():
    random = np.random.default_rng(0)
    returns, sizes = random.normal(0.1, 0.4, 500), np.array([[10, 40], [300, 200]])
    hedges = random_hedges(returns, sizes, 10_000, random)
    assert hedges.mean(0) == pytest.approx([0, 0], abs=0.005)
    assert hedges.std(0) == pytest.approx(returns.std() * np.sqrt((1 / sizes).sum(1)), rel=0.03)

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from tonecast.stats.classification import best_threshold
from tonecast.stats.logistic_grid import Grid


@pytest.mark.parametrize("criterion, scoring", [("log_loss", "neg_log_loss"), ("accuracy", "accuracy")])
def test_the_grid_chooses_as_scikit_learn_does(criterion, scoring):
    random = np.random.default_rng(0)
    design = sparse.csr_array(random.poisson(0.3, (300, 60)).astype(float))
    positive = design[:, :4] @ [2, 2, -2, -2] + random.logistic(size=300) > 0.5
    folds, costs = np.arange(300) % 5, np.geomspace(0.003, 30, 5)
    choice = Grid(["l1", "l2"], costs, criterion, 2).search({"x": design}, positive, folds)["x"]
    model = LogisticRegression(tol=1e-6)
    peer = GridSearchCV(model, {"alpha": 1 / costs, "l1_ratio": [1, 0]}, scoring=scoring, cv=PredefinedSplit(folds))
    peer.fit(design, positive)
    assert {"l1_ratio": choice.penalty == "l1", "alpha": 1 / choice.cost} == peer.best_params_
    ours = {
        "accuracy": (choice.held_out > 0) == positive,
        "log_loss": -np.logaddexp(0, choice.held_out * (1 - 2 * positive)),
    }
    assert ours[criterion].mean() == pytest.approx(peer.best_score_, abs=0.007)


def test_the_threshold_has_the_best_f1():
    random = np.random.default_rng(0)
    chances = random.random(200) ** 2
    positive = random.random(200) < chances
    best = max(f1_score(positive, chances > cut) for cut in np.linspace(0, 1, 200))
    assert f1_score(positive, chances > best_threshold(chances, positive, 200)) == pytest.approx(best)
    assert best_threshold(np.array([0.001, 0.999]), np.array([False, True]), 200) == pytest.approx(0.5, abs=0.01)

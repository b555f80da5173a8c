"""The classical learners of Hajek et al.'s table, for columns with a mean variance of 1."""

import warnings
from typing import Any, Literal

import numpy as np
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from .scorers import Bayes, Duels, Forest, Linear, Machine, Neighbours, Network, Scorer

Learner = Literal["bayes", "tree", "forest", "svm", "mlp", "logit", "neighbours"]

NEIGHBOURS = 25
ROWS_WORTH_THREADS = 1000
NETWORK = {"hidden_layer_sizes": (32,), "alpha": 1.0, "solver": "lbfgs", "max_iter": 150}


def _threads(rows: int) -> int:
    """A small tree is mostly Python, where threads only wait for each other."""
    return -1 if rows >= ROWS_WORTH_THREADS else 1


def classifier(learner: Learner, design: np.ndarray, seed: int) -> Any:
    rows, width = design.shape
    return {
        "bayes": GaussianNB(),
        "tree": DecisionTreeClassifier(min_samples_leaf=20, random_state=seed),
        "forest": RandomForestClassifier(100, min_samples_leaf=3, n_jobs=_threads(rows), random_state=seed),
        # Platt's scaling, on the rows that the machine learnt from: it changes no ranking.
        "svm": CalibratedClassifierCV(SVC(gamma=1 / (width * design.var() or 1)), cv=[(np.arange(rows),) * 2]),
        "mlp": MLPClassifier(**NETWORK, random_state=seed),
        "logit": LogisticRegression(alpha=width / 5, max_iter=500),
        "neighbours": KNeighborsClassifier(min(NEIGHBOURS, rows), algorithm="brute"),
    }[learner]


def regressor(learner: Learner, design: np.ndarray, seed: int) -> Any:
    """Of an outcome with a variance of 1. Naive Bayes has none."""
    rows, width = design.shape
    return {
        "tree": DecisionTreeRegressor(min_samples_leaf=20, random_state=seed),
        "forest": ExtraTreesRegressor(
            60, min_samples_leaf=3, max_features=min(10 / width, 0.5), n_jobs=_threads(rows), random_state=seed
        ),
        "svm": SVR(C=1, epsilon=0.2, gamma=0.3 / width),
        "mlp": MLPRegressor(**NETWORK, random_state=seed),
        "logit": Ridge(alpha=10.0 * width),
        "neighbours": KNeighborsRegressor(min(NEIGHBOURS, rows), algorithm="brute"),
    }[learner]


def fitted(learner: Learner, estimator: Any, design: np.ndarray, outcome: np.ndarray) -> Scorer:
    """A classifier's columns are the outcome's values, sorted."""
    classifies = is_classifier(estimator)
    if learner == "neighbours":
        outcomes = outcome[:, None] == np.unique(outcome) if classifies else outcome[:, None]
        return Neighbours(np.array([estimator.n_neighbors]), design, outcomes.astype(float))
    with warnings.catch_warnings():
        # A network is stopped early on purpose.
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(design, outcome)
    kinds: dict[Learner, Any] = {"bayes": Bayes, "tree": Forest, "forest": Forest, "mlp": Network, "logit": Linear}
    scorer: Scorer = kinds.get(learner, Duels if classifies else Machine).of(estimator)
    return scorer


def classified(learner: Learner, design: np.ndarray, targets: np.ndarray, seed: int) -> Scorer:
    return fitted(learner, classifier(learner, design, seed), design, targets)


def regressed(learner: Learner, design: np.ndarray, outcome: np.ndarray, seed: int) -> Scorer:
    """Rows that repeat, as several agencies' ratings of one year do, count once with their mean outcome."""
    distinct, which = np.unique(design, axis=0, return_inverse=True)
    means = np.bincount(which, outcome) / np.bincount(which)
    return fitted(learner, regressor(learner, distinct, seed), distinct, means)

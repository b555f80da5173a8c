from typing import get_args

import numpy as np
import pytest

from tonecast.models import learners, scorers

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LEARNERS = get_args(learners.Learner)


def rows(count, seed):
    design = np.random.default_rng(seed).normal(size=(count, 5))
    return design, design[:, 0] * design[:, 1] + design[:, 2]


@pytest.mark.parametrize("cuts", [[0], [-1, 0, 1.5]])
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_classifiers_arrays_give_scikit_learns_chances(learner, cuts):
    (design, outcome), unseen = rows(300, 0), rows(scorers.ROWS_AT_ONCE + 7, 1)[0]
    targets = np.array(["B", "AA", "CCC", "A"])[np.digitize(outcome, cuts)]
    expected = learners.classifier(learner, design, 0).fit(design, targets).predict_proba(unseen)
    assert expected.std(0).min() > 0.01
    assert np.allclose(learners.classified(learner, design, targets, 0)(unseen), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("spread", [1, 0])
@pytest.mark.parametrize("learner", [own for own in LEARNERS if own != "bayes"])
def test_a_regressions_arrays_give_scikit_learns_forecasts(learner, spread):
    (design, outcome), unseen = rows(300, 0), rows(scorers.ROWS_AT_ONCE + 7, 1)[0]
    outcome = spread * outcome + 1
    expected = learners.regressor(learner, design, 0).fit(design, outcome).predict(unseen)
    scorer = learners.fitted(learner, learners.regressor(learner, design, 0), design, outcome)
    assert np.allclose(scorer(unseen), expected[:, None], rtol=0, atol=1e-9)

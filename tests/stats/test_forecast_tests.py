import numpy as np
import pytest
import sklearn.linear_model

from tonecast.stats.forecasts import block_test
from tonecast.stats.ridge import Ridge


def overlapping(random, effect, days=210, horizon=7):
    """Calls whose errors, and whose forecasts' noise, are shared with the other calls of their window."""
    day = random.integers(days, size=400)

    def spells():
        return np.convolve(random.normal(size=days + horizon), np.ones(horizon), "valid")[day] / np.sqrt(horizon)

    said = 0.3 * (spells() + random.normal(size=400))
    return effect * said + spells() + random.normal(size=400), np.zeros(400), said, day


def rejected(effect, block):
    random = np.random.default_rng(0)
    cases = (overlapping(random, effect) for _ in range(400))
    return np.mean([block_test(*own, day // block, True, 0).p_value < 0.05 for *own, day in cases])


def test_blocks_hold_the_size_where_single_days_do_not():
    assert 0.02 < rejected(0, block=7) < 0.09 < rejected(0, block=1)
    assert rejected(1, block=7) > 0.8


def test_one_busy_week_among_quiet_ones_is_inconclusive():
    actual, base, rival, _ = overlapping(np.random.default_rng(0), effect=1)
    found = block_test(actual, base, rival, np.r_[np.arange(20), np.full(380, 20)], True, 0)
    assert found.gain == pytest.approx(1 - np.mean((actual - rival) ** 2) / np.mean(actual**2))
    assert np.isnan(found.p_value)


def test_the_ridge_is_scikit_learns_on_whichever_predictors_a_row_has():
    random = np.random.default_rng(0)
    predictors = random.uniform(size=(200, 3)) @ random.normal(size=(3, 3))
    target = predictors @ [1, 2, -1] + random.normal(size=200)
    ours = Ridge.from_json(Ridge.fit(predictors, target, 0.5).to_json())
    scaled = (predictors - predictors.mean(0)) / predictors.std(0)
    for kept in ([0, 1, 2], [0, 2]):
        stock = sklearn.linear_model.Ridge(0.5 * 200).fit(scaled[:, kept], target).predict(scaled[:, kept])
        assert np.allclose(ours.predict(np.where(np.isin(range(3), kept), predictors, np.nan)), stock)
    assert ours.predict(np.full((1, 3), np.nan)) == pytest.approx(target.mean())

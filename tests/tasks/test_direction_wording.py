import pandas as pd
import pytest

from tonecast.tasks.direction_wording import answer


@pytest.mark.parametrize(
    ("aucs", "is_qualified"),
    [
        ({("boosting", "less drift"): 0.7}, True),
        ({("boosting", "less drift"): 0.7, ("drift", "less drift"): 0.6}, False),
        ({("boosting", "unadjusted"): 0.7}, False),
    ],
)
def test_answer_states_that_the_drift_baseline_is_missing(aucs, is_qualified):
    tests = pd.DataFrame({"against": ["chance"], "gain": 0.2, "low": 0.1, "high": 0.3, "p_value": 0.01})
    lines = answer("boosting", tests, pd.Series(aucs), pd.DataFrame({"model": ["boosting"], "year": 2020}))
    assert any("drift was not run" in line for line in lines) == is_qualified

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from tonecast.stats.multiplicity import holm


def test_holm_is_statsmodels_on_the_tests_that_were_made():
    p_values = pd.Series([0.04, np.nan, 0.001, 0.04, 0.9, 0.011, 0.012, 0.6], list("aabcdefg"))
    corrected = holm(p_values)
    assert corrected.isna().equals(p_values.isna())
    assert corrected.dropna().tolist() == multipletests(p_values.dropna(), method="holm")[1].tolist()

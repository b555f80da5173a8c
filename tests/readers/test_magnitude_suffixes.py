import pandas as pd
import pytest

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.conventions import conventions_for
from tonecast.readers.measured import measured_columns
from tonecast.readers.tables import Source
from tonecast.readers.values import as_number


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["1.1K", "7M", "2.5 bn", "3T", "12"], [1100, 7e6, 2.5e9, 3e12, 12]),
        (["($4.5M)", "-2k", "1.5B USD", "6 MLN", "6 MXN"], [-4.5e6, -2000, 1.5e9, 6e6, 6]),
        (["3.5万", "2亿元", "1.2万亿"], [35_000, 2e8, 1.2e12]),
        (["1,5M", "1.200,5K"], [1.5e6, 1_200_500]),
        (["995M", "1.004B"], [995e6, 1.004e9]),
    ],
)
def test_suffix_scales_the_number(cells, expected):
    assert as_number(pd.Series(cells), "column", None).tolist() == expected


def test_ambiguous_mark_before_a_suffix_is_rejected():
    with pytest.raises(InputError, match=r"data\.decimal"):
        as_number(pd.Series(["995M", "1.004M"]), "column", None)


def test_suffixed_columns_are_predictors_and_non_numeric_columns_are_named():
    table = pd.DataFrame({"Sales": ["3.4B", "-", "75M"], "Form": ["10K", "10K", "20F"], "Auditor": "Orba", "Key": "x"})
    ledger, conventions = Ledger(), conventions_for({}, None, None, None, None)
    values = measured_columns(Source.of("filings.csv", table), ["Key"], conventions, ledger)
    assert values.dropna().to_dict("list") == {"Sales": [3.4e9, 75e6]}
    assert ledger.notes == ["Not predictors, being empty or not numeric: Form, Auditor."]

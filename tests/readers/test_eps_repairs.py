"""Filers' errors in XBRL facts, the SEC's Notes data sets, and splits in tables."""

import json
import zipfile
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, needs_real_data, write

from tonecast.datamodules.filing_rows import FilingReader
from tonecast.errors import InputError
from tonecast.features.predictors import design
from tonecast.ledger import Ledger
from tonecast.readers.eps_repairs import EXCLUDED

# By keyword of `build_report`: the tag, its unit, and whether it is an instant.
TAGS = {
    "eps": ("EarningsPerShareBasic", "USD/shares", False),
    "diluted": ("EarningsPerShareDiluted", "USD/shares", False),
    "income": ("NetIncomeLoss", "USD", False),
    "operating": ("OperatingIncomeLoss", "USD", False),
    "preferred": ("PreferredStockDividendsIncomeStatementImpact", "USD", False),
    "interest": ("InterestExpenseNonoperating", "USD", False),
    "shares": ("WeightedAverageNumberOfSharesOutstandingBasic", "shares", False),
    "cover": ("EntityCommonStockSharesOutstanding", "shares", True),
    "issued": ("CommonStockSharesIssued", "shares", True),
    "assets": ("Assets", "USD", True),
}


def build_report(**facts):
    """Return one 10-K's facts, each from the current year back. The default is 4e6 shares that earn 3, after 2."""
    return {"eps": [3, 2], "income": [12e6, 8e6], "shares": [4e6, 4e6], "assets": [5e8, 4e8]} | facts


def list_facts(reports):
    """Yield the year, taxonomy, tag, unit, instant flag, fact year and value of `reports`, which start in 2015."""
    for year, report in enumerate(reports, 2015):
        for name, values in report.items():
            for lag, value in enumerate(values):
                yield year, "dei" if name == "cover" else "us-gaap", *TAGS[name], year - lag, value


def write_companyfacts(directory, reports):
    taxonomies = defaultdict(dict)
    for year, taxonomy, tag, unit, is_instant, fact_year, value in list_facts(reports):
        end = f"{year + 1}-02-10" if taxonomy == "dei" else f"{fact_year}-12-31"
        fact = {"end": end, "val": value, "accn": str(year), "form": "10-K", "filed": f"{year + 1}-03-01"}
        facts = taxonomies[taxonomy].setdefault(tag, {"units": {unit: []}})["units"][unit]
        facts.append(fact if is_instant else fact | {"start": f"{fact_year}-01-01"})
    return write(directory / "facts.json", json.dumps({"cik": 7, "facts": taxonomies}))


def write_data_set(directory, reports):
    num = ["adsh tag version ddate qtrs uom coreg value"]
    for year, taxonomy, tag, unit, is_instant, fact_year, value in list_facts(reports):
        period = f"{fact_year}1231 {0 if is_instant else 4}"
        num.append(f"{year} {tag} {taxonomy}/2015 {period} {unit.removesuffix('/shares')}  {value}")
    sub = [
        "adsh cik form period filed",
        *(f"{year} 7 10-K {year}1231 {year + 1}0301" for year, _ in enumerate(reports, 2015)),
    ]
    for name, lines in {"num": num, "sub": sub}.items():
        write(directory / "set" / f"{name}.txt", "\n".join(lines).replace(" ", "\t"))
    return directory / "set"


def read_rows(path):
    """Return the rows that predict.py gives to a model, and the ledger."""
    ledger = Ledger()
    return FilingReader({}, True, None, None, False).read(str(path), None, {}, "cpu", ledger)[1], ledger


def get_predictors(rows, names=None):
    return design(rows, rows["predictors"].iloc[0].columns.index if names is None else pd.Index(names)).toarray()


LOSS = {"eps": [-3, -2], "income": [-12e6, -8e6]}
REPAIRS = {
    "shares in thousands": ({}, {"shares": [4e3, 4e3]}, "power of 1,000"),
    "shares in millions": ({}, {"shares": [4, 4]}, "power of 1,000"),
    "shares times 1000": ({}, {"shares": [4e9, 4e9]}, "power of 1,000"),
    "comparative shares": ({"eps": []}, {"shares": [4e6, 4e3]}, "power of 1,000"),
    "current shares": ({"eps": []}, {"shares": [4e3, 4e6]}, "power of 1,000"),
    "shares against cover": ({"eps": [], "cover": [4.2e6]}, {"shares": [4e3, 4e3]}, "power of 1,000"),
    "shares against balance sheet": ({"eps": [], "issued": [5e6]}, {"shares": [4e3, 4e3]}, "power of 1,000"),
    "large EPS": ({"eps": [250, 220], "income": [1e9, 88e7]}, {"shares": [4e3, 4e3]}, "power of 1,000"),
    "EPS times 1000": ({"cover": [4e6]}, {"eps": [3000, 2000]}, "1,000 times"),
    "unsigned EPS": (LOSS | {"diluted": [-3, -2]}, {"eps": [3, 2], "diluted": [3, 2]}, "loss per share"),
    "unsigned comparative EPS": (LOSS, {"eps": [-3, 2]}, "loss per share"),
    "unsigned EPS without shares": (LOSS | {"shares": [], "cover": [4e6]}, {"eps": [3, 2]}, "loss per share"),
    "unsigned income": (LOSS | {"operating": [-11e6, -7e6]}, {"income": [12e6, 8e6]}, "net loss"),
    "income as EPS": (LOSS, {"eps": [-12e6, -8e6]}, "under the EPS tag"),
    "shares as EPS": ({}, {"eps": [4e6, 4e6]}, "under the EPS tag"),
    "swapped tags": (LOSS, {"eps": [4e6, 4e6], "shares": [-3, -2]}, "swapped"),
}


@pytest.mark.parametrize(
    ("write_reports", "case"),
    [
        *((write_companyfacts, case) for case in REPAIRS),
        (write_data_set, "income as EPS"),
        (write_data_set, "shares against cover"),
    ],
)
def test_repaired_filing_has_the_predictors_of_the_correct_one(tmp_path, write_reports, case):
    facts, errors, message = REPAIRS[case]
    expected, clean_ledger = read_rows(write_reports(tmp_path, [build_report(**facts)]))
    actual, ledger = read_rows(write_reports(tmp_path, [build_report(**facts | errors)]))
    np.testing.assert_allclose(actual[["eps", "drift", "shares"]], expected[["eps", "drift", "shares"]])
    np.testing.assert_allclose(get_predictors(actual), get_predictors(expected), rtol=1e-6)
    (note,) = set(ledger.lines()) - set(clean_ledger.lines())
    assert message in note


@pytest.mark.parametrize(
    "facts",
    [
        {"eps": [15000, 9000], "income": [24e9, 144e8], "shares": [16e5, 16e5], "cover": [13e8]},
        {"eps": [15000, 9000], "income": [24e9, 144e8], "shares": [24e8, 24e8]},
        {"eps": [15000, 9000], "income": [24e9, 144e8], "shares": []},
        {"eps": [12e4, 8e4], "shares": [100, 100]},
        {"eps": [12e6, 8e6], "shares": [1, 1]},
        {"eps": [-3, -2], "preferred": [24e6, 16e6], "operating": [2e7, 1e7]},
        {"eps": [-0.5, 2]},
        {"eps": [0, 0], "income": [-900, -800]},
        {"income": [12e3, 8e3], "cover": [4e6]},
    ],
)
def test_valid_eps_is_unchanged(tmp_path, facts):
    report = build_report(**facts)
    rows, ledger = read_rows(write_companyfacts(tmp_path, [report]))
    assert rows[["eps", "drift"]].to_numpy().tolist() == [[report["eps"][0], report["eps"][0] - report["eps"][1]]]
    assert not ledger.dropped
    assert not any("filings had" in note for note in ledger.notes)


@pytest.mark.parametrize(
    "errors",
    [
        {"eps": [12e6, 8e6], "shares": []},
        {"eps": [0.001, 2]},
        {"eps": [300, 200]},
        {"eps": [12e3, 8e3]},
        {"eps": [120, 80]},
        {"income": [-12e6, 8e6], "operating": [15e6, 1e7]},
        {"eps": [-3, 2], "operating": [15e6, 1e7]},
        {"eps": [], "income": [12e3, 8e3]},
    ],
)
def test_unresolved_error_is_excluded_and_counted(tmp_path, errors):
    reports = [
        build_report(eps=[2, 1], income=[8e6, 4e6]),
        build_report(**errors),
        build_report(eps=[4, 3], income=[16e6, 12e6]),
    ]
    rows, ledger = read_rows(write_companyfacts(tmp_path, reports))
    np.testing.assert_equal(rows["eps"].to_numpy(), [2, np.nan, 4])
    assert rows["drift"].iloc[2] == 1
    assert ledger.dropped["filings"] == {EXCLUDED: 1}


@pytest.mark.parametrize("eps", [[300, 200], [12e3, 8e3]], ids=["cents", "income_in_thousands"])
def test_error_in_every_year_of_a_first_filing_is_excluded(tmp_path, eps):
    reports = [build_report(eps=eps), build_report(eps=[4, 3], income=[16e6, 12e6])]
    rows, ledger = read_rows(write_companyfacts(tmp_path, reports))
    assert rows[["eps", "drift"]].dropna().to_numpy().tolist() == [[4, 1]]
    assert ledger.dropped["filings"] == {EXCLUDED: 1}


def test_cover_count_alone_does_not_rescale_a_plausible_eps(tmp_path):
    rows, _ = read_rows(write_companyfacts(tmp_path, [build_report(eps=[], cover=[4e9])]))
    assert rows["eps"].tolist() == [3]


def build_history(second_shares, third_shares=(4e6, 4e6), **second_facts):
    return [
        build_report(eps=[], income=[8e6, 4e6]),
        build_report(eps=[], shares=second_shares, **second_facts),
        build_report(eps=[], income=[20e6, 12e6], shares=third_shares),
    ]


@pytest.mark.parametrize("count", [4e3, 4e9])
def test_previous_filing_gives_the_scale_of_shares(tmp_path, count):
    rows, _ = read_rows(write_companyfacts(tmp_path, build_history([count, count])))
    assert rows[["eps", "split"]].to_numpy().tolist() == [[2, 1], [3, 1], [5, 1]]
    assert rows["target"][:2].tolist() == ["down", "up"]


@pytest.mark.parametrize(("count", "facts"), [(4e3, {"cover": [4100]}), (4e5, {})])
def test_reverse_split_without_stated_eps_is_chained(tmp_path, count, facts):
    rows, _ = read_rows(write_companyfacts(tmp_path, build_history([count, count], [count, count], **facts)))
    assert rows["split"].tolist() == pytest.approx([1, count / 4e6, 1])
    assert rows["drift"][1] == pytest.approx(4e6 / count)
    assert rows["next_change"][0] == pytest.approx(1)


def test_split_is_detected_in_a_filing_with_shares_in_thousands(tmp_path):
    reports = [build_report(), build_report(eps=[2, 1.5], income=[16e6, 12e6], shares=[8e3, 8e3])]
    rows, _ = read_rows(write_companyfacts(tmp_path, reports))
    assert (rows["split"][1], rows["next_change"][0]) == (2, 1)


def test_eps_history_ends_at_a_recapitalization(tmp_path):
    reports = [
        build_report(eps=[12e4, 8e4], shares=[100, 100]),
        build_report(eps=[4, 12e4, 8e4], income=[16e6, 12e6, 8e6], shares=[4e6, 100, 100]),
        build_report(eps=[5, 4, 12e4], income=[20e6, 16e6, 12e6], shares=[4e6, 4e6, 100]),
    ]
    rows, ledger = read_rows(write_companyfacts(tmp_path, reports))
    np.testing.assert_equal(
        rows[["eps", "drift", "next_change"]].to_numpy().T, [[12e4, 4, 5], [4e4, np.nan, 1], [np.nan, 1, np.nan]]
    )
    assert ledger.dropped["filings"].total() == 2


@pytest.mark.parametrize("first_shares", [4e3, 4e6])
def test_later_filings_change_no_earlier_eps_drift_or_predictor(tmp_path, first_shares):
    earlier = [
        build_report(eps=[], income=[8e6, 4e6], shares=[first_shares] * 2),
        build_report(eps=[], shares=[4e3, 4e3]),
    ]
    expected, _ = read_rows(write_companyfacts(tmp_path, earlier))
    names = expected["predictors"].iloc[0].columns.index
    for later in ({"cover": [4e6]}, {"eps": [], "shares": [4e3, 4e3], "cover": [4e3]}, LOSS, {"shares": [4e9, 10]}):
        actual = read_rows(write_companyfacts(tmp_path, [*earlier, *[build_report(**later)] * 2]))[0][:2]
        columns = ["eps", "drift", "split", "shares"]
        pd.testing.assert_frame_equal(actual[columns], expected[columns])
        np.testing.assert_equal(get_predictors(actual, names), get_predictors(expected, names))


@pytest.mark.parametrize(("write_reports", "name"), [(write_companyfacts, "facts.json"), (write_data_set, "num.txt")])
def test_non_numeric_value_is_reported_with_its_file(tmp_path, write_reports, name):
    with pytest.raises(InputError, match=f"{name}.*3,5"):
        read_rows(write_reports(tmp_path, [build_report(eps=["3,5"])]))


def test_nonoperating_interest_expense_is_interest(tmp_path):
    rows, _ = read_rows(write_companyfacts(tmp_path, [build_report(interest=[2e6, 1e6], operating=[1e7, 9e6])]))
    without, _ = read_rows(write_companyfacts(tmp_path, [build_report(operating=[1e7, 9e6])]))
    name = ["core earnings less EPS / swing"]
    assert (get_predictors(without, name) - get_predictors(rows, name)) * rows["swing"][0] == pytest.approx(0.35)


@pytest.mark.parametrize("is_extracted", [False, True])
def test_notes_data_set_gives_consolidated_facts(tmp_path, is_extracted):
    num = ["adsh tag version ddate qtrs uom dimn iprx coreg value"]
    for tag, quarters, dimension_count, priority, value in [
        ("Assets", 0, 2, 0, 7), ("Assets", 0, 0, 1, 190), ("Assets", 0, 0, 0, 200),
        ("Revenues", 4, 1, 0, 8), ("EarningsPerShareBasic", 4, 0, 0, 2),
    ]:  # fmt: skip
        num.append(f"a {tag} us-gaap/2021 20211231 {quarters} USD {dimension_count} {priority}  {value}")
    files = {"num.tsv": "\n".join(num), "sub.tsv": "adsh cik form period filed\na 7 10-K 20211231 20220220"}
    files |= {"dim.tsv": "dimhash segments\n0x1 A", "2022q1_notes-metadata.json": '{"tables":[]}'}
    with zipfile.ZipFile(path := tmp_path / "2022q1_notes.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text.replace(" ", "\t"))
        archive.extractall(tmp_path / "notes")
    rows, ledger = read_rows(tmp_path / "notes" if is_extracted else path)
    assert get_predictors(rows, ["Assets", "Revenues"]).tolist() == [[200, 0]]
    assert rows["cik"].tolist() == ["7"]
    assert not ledger.dropped


@pytest.mark.parametrize(
    ("growth", "equity", "split"), [(6.5, 50, 7), (2.75, 45, 3), (1.88, 50, 2), (2.75, 90, 1), (2.4, 50, 1)]
)
def test_table_split_in_a_year_of_buybacks(tmp_path, growth, equity, split):
    table = {"tic": "ARVN", "fyear": [2016, 2017], "at": [100, 110], "ni": 12, "seq": [50, equity]}
    rows, ledger = read_rows(write(tmp_path / "a.csv", table | {"epspx": [6, 6 / growth]}))
    assert rows["split"].tolist() == [1, split]
    (note,) = (note for note in ledger.notes if "ARVN 2017" in note)
    assert ("not adjusted" in note) == (split == 1)


@pytest.mark.parametrize(
    "items",
    [
        {"ni": [20, 30, 40], "csho": [10, 0.01, 10]},
        {"csho": [10, 1e4, 10]},
        {"ni": [20, 3e4, 40]},
        {"ni": [40, 60, 80], "csho": [10, 20, 20]},
    ],
    ids=["shares_in_thousands", "no_income", "income_units", "eps_restated_for_split"],
)
def test_stated_eps_of_a_table_is_not_chained_by_a_jump_that_it_does_not_reflect(tmp_path, items):
    table = {"tic": "ARVN", "fyear": [2016, 2017, 2018], "at": 100, "epspx": [2, 3, 4]}
    rows, _ = read_rows(write(tmp_path / "a.csv", table | items))
    assert rows["change_0"].tolist()[1:] == [1, 1]


def test_possible_three_for_two_split_in_a_table_is_named(tmp_path):
    table = {"tic": "ARVN", "fyear": [2016, 2017], "at": 100, "ni": 12, "csho": [10, 14.4]}
    assert any("ARVN 2017" in note for note in read_rows(write(tmp_path / "a.csv", table))[1].notes)


@needs_real_data
def test_real_share_counts_in_thousands_are_repaired_and_real_large_eps_is_unchanged():
    eps = read_rows(REAL_DATA / "filings/fsds")[0].set_index("entity")["eps"]
    assert eps.index[eps.abs() > 500].tolist() == ["1067983"]
    assert -1 < eps["67716"] < 0

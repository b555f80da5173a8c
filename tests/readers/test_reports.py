import pandas as pd
import pytest
from helpers import REAL_DATA, needs_real_data, write

from tonecast.errors import InputError
from tonecast.features.redaction import only_new, sentence_keys, without_ratings
from tonecast.readers.edgar import read_filing
from tonecast.readers.grades import SCALE, read_notches

BUSINESS, RISK = "We make boats and sell them to dealers.", "Our dealers may stop buying the boats."
REPORT = f"""<html><body><div style="display:none">
<ix:nonNumeric name="dei:EntityCentralIndexKey">0000000042</ix:nonNumeric>
</div><p>FORM 10-K</p><p>Arvane Boats, Inc.</p><p>(Exact name of registrant as specified in its charter)</p>
<p>Indicate by check mark whether the registrant is a shell company.</p>
<table><tr><td>Item 1.</td><td>Business</td><td>3</td></tr>
<tr><td>Item 1A.</td><td>Risk Factors</td><td>9</td></tr></table>
<p><b>ITEM&nbsp;1. BUSINESS</b></p><p>{BUSINESS}</p>
<table><tr><td>Boats sold</td><td>1,200</td><td>900</td></tr></table>
<p>Item 1A. Risk Factors</p><p>{RISK}</p><p>Item 2. Properties</p>
<p>The registrant has duly caused this report to be signed on its behalf.</p><p>Date: March 3, 2020</p></body></html>"""
SUBMISSION = f"""<SEC-HEADER>\nCONFORMED SUBMISSION TYPE:\t10-K\nFILED AS OF DATE:\t20200305
CENTRAL INDEX KEY:\t42\n</SEC-HEADER>
<DOCUMENT>\n<TYPE>10-K\n<TEXT>{REPORT}</TEXT></DOCUMENT>
<DOCUMENT>\n<TYPE>EX-99\n<TEXT>This is an exhibit to it.</TEXT></DOCUMENT>"""


@pytest.mark.parametrize("name, raw, date", [("a.htm", REPORT, "20200303"), ("a.txt", SUBMISSION, "20200305")])
def test_a_filing_gives_its_prose_firm_and_date(tmp_path, name, raw, date):
    filing = read_filing(path := write(tmp_path / name, raw), [])
    assert filing.text == f"{BUSINESS}\n{RISK}"
    assert (int(filing.facts["cik"]), filing.facts["name"], filing.facts["date"]) == (42, "Arvane Boats, Inc.", date)
    assert [read_filing(path, [item]).text for item in ("1", "1a", "7")] == [BUSINESS, RISK, ""]


@needs_real_data
def test_the_real_filings():
    filings = [read_filing(path, []) for path in sorted((REAL_DATA / "ratings/edgar").iterdir())]
    dates = ["20241227", "19990928", "20030325", "20160330", "19980428", "20241101", "20230306", "20250225"]
    assert [filing.facts["date"] for filing in filings] == dates
    for filing in filings:
        assert filing.facts["name"] and len(filing.text) > 100
        assert not any(mark in filing.text for mark in ("</", "&nbsp", "us-gaap", "check mark"))
        assert sum(map(str.isdigit, filing.text)) < 0.06 * len(filing.text)


def test_grades():
    cells = pd.Series(
        ["BBB-", "Baa3", "bbb− ", "BBB (low)", "(P)Baa3", "BBB-/Stable/A-3", "BBB- *-", "Ba1", "Aa2", "SD", "NR", None]
    )
    grades = read_notches(cells, "a").dropna().map(lambda notch: SCALE.split()[int(notch)])
    assert grades.tolist() == [*["BBB-"] * 7, "BB+", "AA", "D"]
    with pytest.raises(InputError, match="'P-1' is no long-term grade"):
        read_notches(pd.Series(["A", "P-1"]), "a")


@pytest.mark.parametrize(
    "sentence",
    [
        "Moody’s has us at Baa2.",
        "Our notes are rated BB+.",
        "We were cut to BB+ in March.",
        "Our notes carry Baa2/BBB.",
        "Our credit ratings are A and A.",
        "Fitch, Inc. lowered our U.S. notes to B.",
        "Our credit rating is A.",
        "We lost our investment-grade status.",
        "One agency downgraded our credit rating.",
        "standard  poors affirmed bbb.",
    ],
)
def test_a_sentence_that_gives_the_grade_is_masked(sentence):
    kept = "Operating income beat the S&P 500. A poor year may harm our credit ratings."
    text, count = without_ratings(f"{kept} {sentence} Sales rose.")
    assert (text.split(), count) == (f"{kept} Sales rose.".split(), 1)


def test_only_what_is_new():
    assert (
        only_new("Sales were $6 million. We broke a covenant.", sentence_keys("Sales were $5 million. All is well.")[1])
        == "We broke a covenant."
    )

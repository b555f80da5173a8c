import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, needs_real_data, write

from tonecast.datamodules.filing_rows import FilingReader
from tonecast.errors import InputError
from tonecast.features.predictors import design
from tonecast.ledger import Ledger
from tonecast.readers import companyfacts

SHARES = "WeightedAverageNumberOfSharesOutstandingBasic"


def read(path, **columns):
    """The rows by fiscal year, and the ledger."""
    ledger = Ledger()
    rows = FilingReader(columns, True, None, None, False).read(str(path), None, {}, "cpu", ledger)[1]
    return rows.set_index("year"), ledger


def values(rows, year, *names):
    return design(rows.loc[[year]], pd.Index(names)).toarray()[0].tolist()


def firm(cik, reports):
    """A report is its year, form, filing date, and for each tag its values from that year back."""
    tags = {}
    for year, form, filed, facts in reports:
        for tag, own in facts.items():
            unit = {"EarningsPerShareBasic": "USD/shares", SHARES: "shares"}.get(tag, "USD")
            for lag, value in enumerate(own):
                # Years of 52 weeks, which end a day earlier each time.
                end = pd.Timestamp("2015-09-26") + pd.Timedelta(weeks=52 * (year - lag - 2015))
                fact = {"end": f"{end:%F}", "val": value, "accn": filed, "fy": 1999, "form": form, "filed": filed}
                spans = (
                    [{}]
                    if tag == "Assets"
                    else [
                        {"start": f"{end - pd.Timedelta(days=days):%F}"} | ({"val": -1} if days < 99 else {})
                        for days in (90, 363)
                    ]
                )
                tags.setdefault(tag, {"units": {unit: []}})["units"][unit] += [fact | span for span in spans]
    return json.dumps({"cik": cik, "entityName": "Arvane", "facts": {"us-gaap": tags, "own": {"Custom": {}}}})


def report(year, eps, shares=(100, 100), form="10-K", filed=None, **tags):
    return (
        year,
        form,
        filed or f"{year}-11-01",
        {"EarningsPerShareBasic": eps, SHARES: shares, "Assets": [200, 100]} | tags,
    )


def test_only_what_was_filed_by_the_forecast_date(tmp_path):
    reports = [
        report(2015, [2, 1], Revenues=[50, 40], Goodwill=[10]),
        report(2015, [3, 1], form="10-K/A", filed="2015-12-20", Revenues=[60, 40]),
        report(2015, [9, 1], form="10-K/A", filed="2015-12-27", Revenues=[99, 40]),
        report(2016, [8, 9], form="10-Q", filed="2016-10-01"),
        report(2016, [10, 9], filed="2017-02-01"),
    ]
    rows, ledger = read(write(tmp_path / "a.json", firm(7, reports)))
    assert rows[["eps", "change_0"]].values.tolist() == [[3, 2], [10, 1]]
    assert rows["date"].astype("str").tolist() == ["2015-12-26", "2017-02-01"]
    assert (rows.loc[2015, "next_change"], str(rows.loc[2015, "label_date"].date())) == (1, "2017-02-01")
    names = (
        "Revenues",
        "Revenues (lagged)",
        "Revenues (% change)",
        "Goodwill",
        "Goodwill (% change)",
        "Assets",
        "EarningsPerShareBasic",
    )
    assert values(rows, 2015, *names) == pytest.approx([0.3, 0.4, 0.5, 0.05, 0, 200, 3])
    assert ledger.dropped["filings"]["an amendment filed after the forecast date"] == 1


@pytest.mark.parametrize("shares", [(400, 400), ()])
def test_a_split_is_no_collapse(tmp_path, shares):
    reports = [
        report(2012, [8, 4]),
        report(2013, [12, 8]),
        report(2014, [16, 12]),
        report(2015, [5, 4], shares),
        report(2016, [6.5, 5], shares),
    ]
    rows, _ = read(write(tmp_path / "a.json", firm(7, reports)))
    assert rows["split"].tolist() == [1, 1, 1, 4, 1]
    assert rows.loc[2014, ["next_change", "drift", "target"]].tolist() == [4, 4, "down"]
    assert rows.loc[2015, ["next_change", "drift", "whole_drift", "target"]].tolist() == [1.5, 1, True, "up"]


def test_neither_a_restatement_nor_a_slip_of_units_is_a_split(tmp_path):
    reports = [report(2013, [4, 3]), report(2014, [3, 2]), report(2015, [4, 3], (100_000, 100_000))]
    assert read(write(tmp_path / "a.json", firm(7, reports)))[0]["split"].tolist() == [1, 1, 1]


def test_the_bulk_zip_on_all_cores(tmp_path, monkeypatch):
    monkeypatch.setattr(companyfacts, "FIRMS_AT_ONCE", 2)
    with zipfile.ZipFile(tmp_path / "companyfacts.zip", "w") as zipped:
        for cik in range(1, 10):
            zipped.writestr(f"CIK{cik}.json", firm(cik, [report(2015, [cik, 1], **{f"Tag{cik}": [cik]})]))
        zipped.writestr("CIK0.json", "{}")
    rows, ledger = read(tmp_path)
    assert rows["eps"].tolist() == rows["entity"].astype(int).tolist() == list(range(1, 10))
    assert design(rows, pd.Index([f"Tag{cik}" for cik in range(1, 10)])).toarray() == pytest.approx(
        np.diag(range(1, 10)) / 200
    )
    assert ledger.dropped["filings"] == {"a firm with no 10-K in us-gaap": 1}


def test_a_download_that_was_cut_short_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.json cannot be read"):
        read(write(tmp_path / "a.json", firm(7, [report(2015, [2, 1])])[:-9]))


def test_a_statement_data_set(tmp_path):
    num = [
        "adsh tag version ddate qtrs uom segments coreg value",
        "a Assets us-gaap/2015 20151231 0 USD   200",
        "a Assets us-gaap/2015 20151231 0 USD Segment=Asia;  7",
        "a Revenues us-gaap/2015 20151231 4 USD  Parent 8",
        "a Revenues us-gaap/2015 20151231 1 USD   9",
        "a Revenues us-gaap/2015 20151231 4 USD   50",
        "a Ours a 20151231 4 USD   50",
        "a EarningsPerShareBasic us-gaap/2015 20151231 4 USD   2",
        "a EarningsPerShareBasic us-gaap/2015 20141231 4 USD   1.5",
        "b Assets us-gaap/2015 20151231 0 USD   1",
    ]
    sub = ["adsh cik name form period filed", 'a 7 "A\xe9 10-K 20151231 20160220', "b 8 B 10-Q 20151231 20160220"]
    with zipfile.ZipFile(tmp_path / "2016q1.zip", "w") as zipped:
        for name, lines in {"num": num, "sub": sub, "pre": ["adsh tag stmt", "a Revenues IS", "a Assets BS"]}.items():
            zipped.writestr(f"{name}.txt", "\n".join(lines).replace(" ", "\t").encode("latin-1"))
    rows, _ = read(tmp_path / "2016q1.zip")
    assert rows[["id", "change_0"]].values.tolist() == [["7:2015-12-31", 0.5]]
    assert values(rows, 2015, "Assets", "Revenues", "EarningsPerShareBasic") == [200, 0.25, 2]
    items = rows["predictors"].iloc[0].columns.query("family == 'items'")["statement"][:3]
    assert items.to_dict() == {"Assets": "balance sheet", "EarningsPerShareBasic": "footnotes", "Revenues": "income"}


COMPUSTAT = {
    "gvkey": "001690",
    "datadate": ["2013-06-30", "2014-06-30", "2015-06-30"],
    "sic": 3571,
    "at": [100, 110, 120],
    "ni": [40, 44, 48],
    "csho": [10, 20, 20],
    "epspx": [4, 2.2, 2.4],
    "conm": "ARVANE",
}


@pytest.mark.parametrize("factor", [{}, {"ajex": [2, 1, 1]}])
def test_a_wide_table_with_a_split(tmp_path, factor):
    rows, _ = read(write(tmp_path / "a.csv", pd.DataFrame(COMPUSTAT | factor)[::-1]))
    assert rows["change_0"][1:].tolist() == pytest.approx([0.2, 0.2])
    assert rows["date"].astype("str").tolist() == ["2013-09-30", "2014-09-30", "2015-09-30"]
    assert values(rows, 2014, "ni", "ni (% change)", "epspx (lagged)", "csho (% change)", "sic") == pytest.approx(
        [0.4, 0.1, 2, 0, 0]
    )


def test_named_columns_and_numbers_as_accountants_write_them(tmp_path):
    text = 'Empresa;Año;Activo;BPA\nA;2014;"1.200,5";(0,50)\nA;2015;1.300,5;0,25\nA;2017;1.400,5;1,00\n'
    rows, _ = read(write(tmp_path / "a.csv", text), assets="Activo", eps="BPA")
    assert rows["next_change"].fillna(-9).tolist() == [0.75, -9, -9]
    assert rows["date"].astype("str")[2014] == "2015-08-31"
    with pytest.raises(InputError, match=r"data\.columns\.assets=NAME"):
        read(tmp_path / "a.csv")


def test_a_file_for_each_statement_and_a_later_restatement(tmp_path):
    key = {"Ticker": "A", "Report Date": "2015-12-31"}
    write(tmp_path / "balance.csv", key | {"Publish Date": ["2016-02-01"], "Total Assets": 100})
    write(tmp_path / "income.csv", key | {"Publish Date": ["2016-02-01", "2017-02-01"], "EPS": [1, 5]})
    assert read(tmp_path)[0][["assets", "eps"]].values.tolist() == [[100, 1]]


def test_ratios(tmp_path):
    items = {
        "at": [200, 250],
        "sale": [300, 400],
        "cogs": [150, 220],
        "ni": [20, 30],
        "che": [20, 30],
        "dltt": [70, 80],
        "seq": [100, 120],
        "xint": [10, 10],
        "pi": [25, 40],
        "txt": [5, 10],
        "act": [80, 90],
        "lct": [40, 30],
        "invt": [30, 40],
        "csho": 10,
    }
    rows, _ = read(write(tmp_path / "a.csv", {"tic": "A", "fyear": [2014, 2015]} | items))
    expected = {
        "OP: current ratio": 3,
        "OP: % change in current ratio": 0.5,
        "OP: return on opening equity": 0.3,
        "OP: times interest earned": 5,
        "DuPont: asset turnover": 400 / 170,
        "DuPont: net borrowing cost": 7.5 / 50,
        "DuPont: return on net operating assets": 37.5 / 150,
        "DuPont: change in financial leverage": 50 / 120 - 50 / 100,
    }
    assert values(rows, 2015, *expected) == pytest.approx(list(expected.values()))
    assert rows["predictors"].iloc[0].columns["family"].value_counts()[["ou_penman", "dupont"]].tolist() == [65, 16]


@needs_real_data
def test_apple():
    rows, _ = read(REAL_DATA / "filings/companyfacts/CIK0000320193.json")
    assert rows.loc[2009, ["eps", "next_change"]].tolist() == pytest.approx([6.39, 15.41 - 9.22])
    assert rows["split"][rows["split"] != 1].round(3).to_dict() == {2014: 7, 2020: 4}
    assert rows.loc[2013, "next_change"] == pytest.approx(7 * (6.49 - 5.72), abs=1e-3)
    assert rows.loc[2014, "drift"] == pytest.approx((6.49 - 15.41 / 7) / 4, abs=0.01)


@needs_real_data
def test_real_data_sets():
    rows, _ = read(REAL_DATA / "filings/fsds")
    assert 389 < len(rows) < 420
    assert rows["eps"].notna().mean() > 0.9


def test_compustats_later_figures_and_restated_rows_are_left_out(tmp_path):
    first = pd.DataFrame(COMPUSTAT).assign(
        datafmt="STD", prcc_c=5, dldte=20190630, ended="2019-06-30", **{"Debt Due in One Year": 3}
    )
    rows, _ = read(write(tmp_path / "a.csv", pd.concat([first, first.assign(datafmt="SUMM_STD", epspx=9)])))
    assert rows["eps"].tolist() == COMPUSTAT["epspx"]
    names = rows["predictors"].iloc[0].names(["items"])
    assert names[: len(names) // 3].tolist() == ["at", "ni", "csho", "epspx", "Debt Due in One Year"]


def test_shares_that_slip_into_thousands(tmp_path):
    table = {"tic": "A", "fyear": [2013, 2014, 2015], "at": 100, "ni": [10, 20, 30], "csho": [10, 0.01, 10]}
    assert read(write(tmp_path / "a.csv", table))[0].loc[2015, "drift"] == pytest.approx(1)

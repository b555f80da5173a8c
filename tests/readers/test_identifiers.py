import json

import pandas as pd
import pytest
from helpers import write

from tonecast.datamodules.filing_links import link_filings_to_prices
from tonecast.datamodules.market import align
from tonecast.errors import InputError
from tonecast.ledger import Ledger
from tonecast.readers.conventions import conventions_for
from tonecast.readers.entities import check_no_hidden_entities, match_entities, read_entities
from tonecast.readers.estimates import read_estimates
from tonecast.readers.firm_years import read_firm_years
from tonecast.readers.links import link_unique_entities
from tonecast.readers.prices import read_prices
from tonecast.readers.returns import read_monthly
from tonecast.readers.tables import Source, read_tables
from tonecast.readers.texts import read_labelled, read_news

DAYS = ["2021-03-01", "2021-03-02", "2021-03-03", "2021-03-04"]
MONTHS = ["2021-01-29", "2021-02-26", "2021-03-31", "2021-04-30"]


def build_conventions(**columns):
    return conventions_for(columns, "XNYS", "UTC", None, None)


def build_sources(table, name="table.csv"):
    return [Source(name, pd.DataFrame(table))]


def load_news(table, name="news.csv", **columns):
    sources = build_sources({"time": "2021-03-02 15:00", "text": "Sales rose"} | table, name)
    return read_news(sources, "news", build_conventions(**columns), Ledger(), dated=True)


def load_prices(table, name="prices.csv", **columns):
    sources = build_sources({"date": DAYS, "adj_close": 10.0} | table, name)
    return read_prices(sources, build_conventions(**columns), Ledger())


def load_filings(table, exclude=(), **columns):
    ledger, sources = Ledger(), build_sources({"period_end": "2019-12-31", "assets": 5.0} | table)
    return read_firm_years(sources, {}, exclude, build_conventions(**columns), ledger), ledger


def link_rows(rows, targets):
    ledger, tables = Ledger(), (pd.DataFrame({"date": DAYS[0]} | table) for table in (rows, targets))
    rows, targets = (table.astype("str").assign(date=pd.to_datetime(table["date"])) for table in tables)
    return link_unique_entities(rows, targets, ("filings", "prices"), ledger).fillna("").tolist(), ledger


@pytest.mark.parametrize("header", ["ticker", "cik", "firm"])
def test_missing_value_tokens_are_not_identifiers(header):
    tokens = ["#N/A", "#N/A N/A", "#REF!", "N/A", "NaN", "nan", "NULL", "None", "<NA>", "0", "0.0", "-", ".", "-99"]
    entities = read_entities(*build_sources({header: ["42", *tokens]}), build_conventions().columns)
    assert entities.dropna().tolist() == ["42"]


@pytest.mark.parametrize(
    "table, expected",
    [
        ({"ticker": ["NA", "NAN", "NAT", True]}, ["NA", "NAN", "NAT", "TRUE"]),
        ({"ticker": ["NA", "B"], "sales": ["1", "NA"]}, ["B"]),
        ({"ticker": ["NA", "NA", "B"], "company": ["One", "Two", "Three"]}, ["B"]),
        ({"ticker": ["NONE", "B"]}, ["NONE", "B"]),
        ({"ticker": ["NONE", "NONE", "B"], "cik": ["", "", "3"], "company": ["One", "Two", "Three"]}, ["B"]),
        ({"cik": ["NA", "n.d.", "320,193"]}, ["320193"]),
    ],
)
def test_na_is_a_ticker_only_if_unambiguous(table, expected):
    assert read_entities(*build_sources(table), build_conventions().columns).dropna().tolist() == expected


@pytest.mark.parametrize(
    "cell",
    ["A,CO", "A; CO", "A|CO", "['A', 'CO']", '["A","CO"]', "{A,CO}", "['A' 'CO']", "A,CO,A,#N/A,", ["A", "CO"],
     [{"symbol": "A"}, {"symbol": "CO"}]],
)  # fmt: skip
def test_story_with_several_tickers_yields_one_row_for_each(cell):
    news = load_news({"tickers": [cell, "B", "[]"], "text": "CO sues A", "company": "Other"})
    assert news["entity"].fillna("").tolist() == ["A", "CO", "B", ""]
    assert news["about"].fillna("").tolist() == ["A", "CO", "", ""]
    assert news["id"].is_unique


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_ticker_lists_are_read_from_files(tmp_path, suffix):
    records = [{"date": DAYS[0], "text": f"Story {symbols}", "symbols": symbols} for symbols in (["A", "B"], ["B"])]
    write(tmp_path / "news.jsonl", "\n".join(map(json.dumps, records)))
    pd.DataFrame(records).to_parquet(tmp_path / "news.parquet")
    conventions = build_conventions()
    sources = read_tables(str(tmp_path / f"news.{suffix}"), "data.news", conventions.columns, Ledger())
    assert read_news(sources, "news", conventions, Ledger(), True)["entity"].tolist() == ["A", "B", "B"]


@pytest.mark.parametrize(
    "header, name", [("company", "AB, CD"), ("firm", "Smith, Jones"), ("firm", "ARVO, INC"), ("ticker", "Arvo, Inc.")]
)
def test_company_names_with_commas_are_not_split(header, name):
    assert load_news({header: [name]})["entity"].tolist() == [name.upper().removesuffix(".")]


def test_labelled_row_with_several_tickers_stays_one_row():
    sources = build_sources({"ticker": ["['A', 'B']", "C", "#N/A"], "text": list("xyz"), "label": "positive"})
    rows = read_labelled(sources, "labelled", build_conventions(), Ledger())
    assert rows["entity"].fillna("").tolist() == ["A,B", "C", ""]


def test_ticker_lists_under_an_unknown_header_are_rejected():
    sources = build_sources({"text": ["x"], "mentions": [["A", "B"]]}, "news.jsonl")
    with pytest.raises(InputError, match=r"data\.columns\.entity=mentions"):
        check_no_hidden_entities(sources, build_conventions().columns, {"A"})


def test_empty_text_falls_back_to_another_text_column_unless_one_is_named():
    table = {"ticker": "A", "text": None, "title": ["One", None, None], "body": ["Long", "Two", None]}
    assert load_news(table)["text"].tolist() == ["One", "Two"]
    assert load_news(table, text="title")["text"].tolist() == ["One"]


def test_vendor_spellings_match():
    expected = {"A": "A US EQUITY", "NYSE:BRK/B": "BRK.B"}
    assert match_entities(expected, expected.values()) == expected


@pytest.mark.parametrize("columns", [{}, {"entity": "TICKER"}])
def test_permno_survives_a_ticker_change_and_separates_share_classes(columns):
    table = {"PERMNO": [1] * 4 + [2] * 4, "TICKER": list("ABBA") + ["A"] * 4, "date": MONTHS * 2}
    monthly = read_monthly(build_sources(table | {"RET": [0.1] * 4 + [0] * 4}), build_conventions(**columns), Ledger())
    assert monthly.groupby("entity")["level"].last().tolist() == pytest.approx([1.1**4, 1])


@pytest.mark.parametrize("identifiers", [{"cik": 7, "ticker": list("AABB")}, {"gvkey": 7, "iid": list("1122")}])
def test_share_classes_of_one_firm_stay_separate(identifiers):
    assert load_prices(identifiers | {"date": DAYS[:2] * 2})["entity"].value_counts().tolist() == [2, 2]


def test_different_returns_for_one_entity_and_date_are_rejected():
    sources = build_sources({"who": ["A", "B"], "date": MONTHS[0], "return": [0.1, 0.2]})
    with pytest.raises(InputError, match=r"different returns.*data\.columns\.entity"):
        read_monthly(sources, build_conventions(), Ledger())


def test_news_is_linked_by_date_and_securities_are_named_by_ticker():
    prices = load_prices({"PERMNO": [1] * 4 + [2] * 4, "TICKER": list("AABB") + list("CCAA"), "date": DAYS * 2})
    news = load_news({"ticker": ["A", "A", "B,A"], "time": [f"{DAYS[index]} 15:00" for index in (0, 3, 1)]})
    inputs = align(news, prices, "XNYS", Ledger())
    assert inputs["news"]["entity"].tolist() == ["B", "A", "B"]
    assert inputs["prices"].groupby("entity")["permno"].first().to_dict() == {"A": "2", "B": "1"}


def test_story_counts_for_each_share_class_of_its_ticker():
    prices = load_prices({"PERMNO": [1, 1, 2, 2], "TICKER": "A", "date": DAYS[:2] * 2})
    news = align(load_news({"ticker": ["A"]}), prices, "XNYS", Ledger())["news"]
    assert news["entity"].tolist() == ["A (1)", "A (2)"]
    assert news["id"].is_unique


@pytest.mark.parametrize(
    "news_columns, news_name, prices_name, expected",
    [
        ({"ticker": ["ARVO"]}, "news.csv", "prices.csv", "ARVO"),
        ({"ticker": ["ARVO"]}, "news.csv", "my_prices_2021.csv", "ARVO"),
        ({"ticker": ["ARVO"]}, "news.csv", "arvo_prices_2021.csv", "ARVO"),
        ({"ticker": ["ARVO"]}, "news.csv", "HistoricalData_1699999999.csv", "ARVO"),
        ({"text": ["x"]}, "news.csv", "BELM_prices.csv", "BELM"),
        ({"ticker": ["ARVO"]}, "news.csv", "BELM_prices.csv", None),
        ({"ticker": ["DATA"]}, "news.csv", "BELM.csv", None),
        ({"text": ["x"]}, "arvo_news.csv", "BELM Historical Data.csv", None),
        ({"text": ["x"]}, "600001_news.csv", "prices_600002.csv", None),
    ],
)
def test_single_series_are_paired_unless_they_name_different_tickers(news_columns, news_name, prices_name, expected):
    arguments = load_news(news_columns, news_name), load_prices({}, prices_name), "XNYS", Ledger()
    if expected is None:
        with pytest.raises(InputError, match="No ticker has both"):
            align(*arguments)
    else:
        inputs = align(*arguments)
        assert set(inputs["news"]["entity"]) == set(inputs["prices"]["entity"]) == {expected}


def test_ticker_is_used_only_if_a_permanent_identifier_is_missing():
    rows = {"entity": list("xyz"), "cik": ["1", "3", None], "ticker": "B"}
    assert link_rows(rows, {"entity": ["a", "b"], "cik": ["1", "2"], "ticker": ["A", "B"]})[0] == ["a", "", "b"]


def test_identifiers_of_different_types_never_match():
    with pytest.raises(InputError, match="share no identifier"):
        link_rows({"entity": ["7"], "cik": "7"}, {"entity": ["7"], "ticker": "7"})
    assert link_rows({"entity": ["7"], "gvkey": "7", "cik": "8"}, {"entity": ["7"]})[0] == [""]
    assert link_rows({"entity": ["7"], "cik": "7"}, {"entity": ["007"]})[0] == ["007"]


def test_ambiguous_ticker_is_not_linked():
    targets = {"entity": list("123"), "permno": list("123"), "ticker": list("AAB")}
    entities, ledger = link_rows({"entity": ["A", "B"], "ticker": ["A", "B"]}, targets)
    assert entities == ["", "3"]
    assert ledger.dropped["filings"].total() == 1
    with pytest.raises(InputError, match="A denotes several entities"):
        link_rows({"entity": ["A"], "ticker": "A"}, targets)


def test_ticker_selects_among_the_share_classes_of_a_cik():
    targets = {"entity": ["A", "B"], "cik": "7", "ticker": ["A", "B"]}
    assert link_rows({"entity": ["x", "y"], "cik": "7", "ticker": ["B", None]}, targets)[0] == ["B", "A"]


def test_filings_are_linked_to_the_owner_of_a_reused_ticker():
    table = {"PERMNO": [1, 2], "TICKER": "A", "date": ["2020-03-31", "2021-03-31"], "RET": 0.0}
    monthly = read_monthly(build_sources(table), build_conventions(), Ledger())
    panel, _ = load_filings({"ticker": "A", "period_end": ["2019-12-31", "2020-12-31"]})
    assert link_filings_to_prices(panel.filings, monthly, Ledger()).tolist() == ["1", "2"]


def test_firms_are_keyed_by_gvkey_despite_blank_and_shared_ciks():
    panel, _ = load_filings({"gvkey": ["01", "02", "03", "04"], "tic": list("ABCD"), "cik": [None, None, "7", "7"]})
    assert panel.filings["entity"].tolist() == ["01", "02", "03", "04"]


def test_cik_joins_the_years_of_a_renamed_ticker():
    years = ["2018-12-31", "2019-12-31"] * 2
    panel, _ = load_filings({"Ticker Symbol": list("ABCC"), "cik": ["7", "7", "#N/A", "#N/A"], "period_end": years})
    assert panel.filings[["entity", "previous"]].values.tolist() == [["B", -1], ["B", 0], ["C", -1], ["C", 2]]


def test_repeated_periods_without_a_firm_column_are_rejected():
    with pytest.raises(InputError, match=r"no recognized firm column.*data\.columns\.entity"):
        load_filings({"Who": ["A", "B"]})


@pytest.mark.parametrize(
    "dates",
    [
        {"fillingDate": "2020-08-20"},
        {"rdq": "20200210", "acceptedDate": "2020-08-20 17:00:00"},
        {"filed": "2020-02-10", "Date Published": "2020-08-20"},
        {"Available From": 20200820},
        {"date": "Aug 20, 2020"},
    ],
)
def test_forecast_date_is_not_before_the_latest_filing_date(dates):
    panel, _ = load_filings({"ticker": ["A"]} | dates)
    assert panel.filings["date"].tolist() == [pd.Timestamp("2020-08-20")]
    assert panel.items["name"].tolist() == ["assets"]


@pytest.mark.parametrize("token", ["NA", ".", "#N/A"])
def test_missing_value_token_is_a_missing_filing_date(token):
    panel, _ = load_filings({"ticker": ["A", "B"], "rdq": ["2020-09-15", token]})
    assert panel.filings["date"].astype("str").tolist() == ["2020-09-15", "2020-03-31"]


def test_item_headers_match_across_files_in_any_case():
    sources = [
        *build_sources({"tic": ["A"], "fyear": 2019, "total_assets": 5}, "lower.csv"),
        *build_sources({"TIC": ["B"], "FYEAR": 2019, "Total Assets": 6}, "upper.csv"),
    ]
    assert read_firm_years(sources, {}, [], build_conventions(), Ledger()).concept("assets").tolist() == [5, 6]


@pytest.mark.parametrize(("header", "dates"), [("YYYYMM", [202101, 202102]), ("YYYYMMDD", [20210129, 20210226])])
def test_crsp_integer_dates_are_recognized(header, dates):
    sources = build_sources({"PERMNO": 1, header: dates, "MthRet": 0.1})
    assert read_monthly(sources, build_conventions(), Ledger())["month"].astype("str").tolist() == [
        "2021-01",
        "2021-02",
    ]


def test_unused_later_date_column_is_named():
    panel, ledger = load_filings({"ticker": ["A"], "Downloaded": "2024-01-05", "Founded": "1990-01-05"})
    assert panel.filings["date"].tolist() == [pd.Timestamp("2020-03-31")]
    assert ["'Downloaded'" in note for note in ledger.notes if "unused date column" in note] == [True]


def load_forecasts(tmp_path, table):
    path = write(tmp_path / "forecasts.csv", {"TICKER": "A", "FPEDATS": 20201231, "ANNDATS": 20200210} | table)
    firms = load_filings({"ticker": ["A", "B"]})[0].filings
    rows = read_estimates(str(path), "data.forecasts", "forecast", firms, build_conventions(), Ledger())
    return rows[["entity", "value"]].values.tolist()


def test_ibes_rows_are_selected_by_oftic_fpi_and_measure(tmp_path):
    table = {"OFTIC": ["B", "B", "B", None], "FPI": [1, 9, 1, 1], "MEASURE": ["EPS", "EPS", "SAL", "EPS"]}
    assert load_forecasts(tmp_path, table | {"VALUE": [3, 1, 800, 7]}) == [["B", 3]]


def test_oftic_of_several_ibes_firms_is_not_linked(tmp_path):
    table = {"TICKER": ["A", "@A1", "B"], "OFTIC": ["A", "A", "B"], "VALUE": [3, 50, 4]}
    assert load_forecasts(tmp_path, table) == [["B", 4]]


@pytest.mark.parametrize("table", [{"FPI": [6]}, {"FISCALP": ["QTR"]}, {"MEASURE": ["SAL"]}])
def test_ibes_file_without_annual_eps_is_rejected(tmp_path, table):
    with pytest.raises(InputError, match=f"no row is for .*{min(table)}"):
        load_forecasts(tmp_path, table | {"VALUE": 1})

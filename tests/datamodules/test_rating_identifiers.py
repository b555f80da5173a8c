import pytest
from helpers import loaded_data, write

from tonecast.errors import InputError


def load_ratings(tmp_path, ratings, documents):
    tables = {
        "ratings": {"date": "2020-06-01", "rating": "BB"} | ratings,
        "documents": {"date": "2020-02-01", "text": "Boats."} | documents,
    }
    paths = {role: write(tmp_path / f"{role}.csv", table) for role, table in tables.items()}
    return loaded_data("ratings", {"data": paths})[0].inputs["rows"].sort_values("id")


@pytest.mark.parametrize(
    "ratings, documents, expected",
    [
        pytest.param({"ticker": ["A", "B"], "cik": "#N/A"}, {"ticker": ["A", "B"]}, [0, 1], id="missing CIK"),
        pytest.param({"ticker": "A", "cik": [1, 2]}, {"ticker": "A", "cik": [2, 3]}, [-1, 0], id="CIK over ticker"),
        pytest.param({"gvkey": [1, 2], "cik": [2, 1]}, {"cik": [1, 2]}, [1, 0], id="types do not mix"),
        pytest.param({"ticker": ["FORD", "F"]}, {"ticker": ["F"], "company": "Ford"}, [-1, 0], id="name is no ticker"),
        pytest.param({"firm": ["Arvo, Inc."]}, {"cik": [1], "company": "ARVO"}, [0], id="untyped name"),
        pytest.param({"company": ["ARVO"]}, {"ticker": ["ARVO"]}, [0], id="untyped ticker"),
        pytest.param({"ticker": ["600519.SH", "2756"]}, {"ticker": ["600519", "SZ002756"]}, [0, 1], id="bare code"),
        pytest.param({"ticker": ["000001.SH", "000001.SZ"]}, {"ticker": ["SZ000001"]}, [-1, 0], id="other market"),
        pytest.param(
            {"ticker": ["000001.SH", "000001.SZ"]}, {"ticker": ["000001", "000001.SH"]}, [0, -1], id="ambiguous"
        ),
        pytest.param(
            {"ticker": "A", "cik": [1, 2], "date": ["2019-06-01", "2020-06-01"]},
            {"ticker": "A", "date": ["2019-02-01", "2019-07-01"]},
            [0, -1],
            id="reused ticker",
        ),
    ],
)
def test_documents_match_by_identifier_type(tmp_path, ratings, documents, expected):
    assert load_ratings(tmp_path, ratings, documents)["document"].tolist() == expected


def test_firms_that_share_a_ticker_stay_in_one_fold(tmp_path):
    rows = load_ratings(tmp_path, {"ticker": ["A", "A", "B"], "cik": [1, 2, 3]}, {"cik": [1]})
    assert rows["group"].value_counts().tolist() == [2, 1]


def test_spellings_of_one_ticker_are_one_firm(tmp_path):
    rows = load_ratings(tmp_path, {"ticker": ["600519", "600519.SH", "600520"]}, {"ticker": ["SH600519"]})
    assert rows["group"].value_counts().tolist() == [2, 1]
    assert rows["document"].tolist() == [0, 0, -1]


def test_files_with_no_identifier_type_in_common_are_rejected(tmp_path):
    with pytest.raises(InputError, match=r"share no identifier.*gvkey.*CIK"):
        load_ratings(tmp_path, {"gvkey": ["000007"]}, {"cik": [7]})


@pytest.mark.parametrize(
    "dates", [{"datadate": 20200630, "fyear": 2020}, {"date": "2020-06-30", "filed": "2020-09-01"}]
)
def test_rating_date_is_the_event_date_or_the_period_end(tmp_path, dates):
    rows = load_ratings(tmp_path, {"tic": ["A"], "date": None} | dates, {"ticker": ["A"]})
    assert rows["date"].astype("str").tolist() == ["2020-06-30"]
    assert rows.filter(like="ratio:").columns.empty


def test_document_is_dated_by_its_latest_filing_date(tmp_path):
    documents = {"ticker": "A", "filed": ["2020-02-01", "2020-05-01"], "accepted": ["2020-02-01", "2020-06-02"]}
    assert load_ratings(tmp_path, {"ticker": ["A"]}, documents)["document"].tolist() == [0]

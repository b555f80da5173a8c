from pathlib import Path

import pandas as pd
import pytest
from helpers import loaded_data, write, write_pdf

from tonecast.errors import InputError
from tonecast.readers.letter_names import from_names, has_role

GOOD, BAD = "It was a very good year for all of us.", "It was a hard year and we are sorry."


def letters_of(path, *overrides):
    data, ledger = loaded_data("isc", "model=svm", {"data.letters": path}, *overrides)
    letters = data.inputs["letters"]
    counts = data.inputs["paragraphs"].groupby("letter").size()
    return letters.assign(period=letters["period"].astype("str"), paragraphs=letters["id"].map(counts)), ledger


@pytest.mark.parametrize(
    "names, firms, dates",
    [
        (["1995.txt", "2021.pdf"], ["BERKSHIRE"] * 2, ["1995", "2021"]),
        (
            ["AAPL_2020.txt", "2019-BRK.B.pdf", "AGUAS-A 2020 (1).txt"],
            ["AAPL", "BRK.B", "AGUAS-A"],
            ["2020", "2019", "2020"],
        ),
        (["Acme/letter_2020_final.txt", "Acme/acme-ar2021.pdf"], ["ACME"] * 2, ["2020", "2021"]),
        (["2020/Acme.txt", "FY2021/Banco de Chile.htm"], ["ACME", "BANCO DE CHILE"], ["2020", "2021"]),
        (["energy/Acme_2020.txt", "energy/Bolt_2020.txt"], ["ACME", "BOLT"], ["2020"] * 2),
        (
            ["Banks/JPM_2020.txt", "Banks/BAC_2021.txt", "GE/2021_part1.txt"],
            ["JPM", "BAC", "GE"],
            ["2020", "2021", "2021"],
        ),
        (
            ["General Motors 2019-20.txt", "A_2020.txt", "2007/1928.txt"],
            ["GENERAL MOTORS", "A", "1928"],
            ["2019-20", "2020", "2007"],
        ),
        (["600519_20200331.txt", "Acme_2020Q1.txt"], ["600519", "ACME"], ["2020-03-31", "2020-Q1"]),
        (["acme-shareholder-letter-2020.txt", "3M Annual Report 2020.pdf"], ["ACME", "3M"], ["2020"] * 2),
    ],
)
def test_firm_and_date_from_names(names, firms, dates):
    found = from_names({name: Path("/data/berkshire", name) for name in names})
    assert (found["entity"].tolist(), found["date"].tolist()) == (firms, dates)


def test_roles():
    roles = pd.Series(
        ["Presidente del Directorio", "Vicepresidente", "Vice Chairman", "Chairman & CEO", "董事长", "副董事长", None]
    )
    assert has_role(roles, "chairman").tolist() == [True, False, False, True, True, False, False]
    assert has_role(roles, "directorio").tolist() == [True] + [False] * 6


def test_a_folder_names_what_it_cannot_score(tmp_path):
    write(tmp_path / "acme_2019.txt", f"{GOOD}\n\n{BAD}", "utf-16")
    write_pdf(tmp_path / "acme_2019.pdf", [[GOOD, "", BAD]])
    write(tmp_path / "acme_2020.html", f"<p>{GOOD}</p>")
    write(tmp_path / "acme_2021.txt", "")
    write_pdf(tmp_path / "acme_2022.pdf", [[]])
    write(tmp_path / "acme.txt", BAD)
    write(tmp_path / "acme_2017.docx", "x"), write(tmp_path / "acme_2016.pdf", "")
    letters, ledger = letters_of(tmp_path)
    assert letters[["entity", "period", "paragraphs"]].values.tolist() == [["ACME", "2019", 2], ["ACME", "2020", 1]]
    assert all(
        name in " ".join(ledger.notes)
        for name in ("acme_2021.txt", "acme_2022.pdf", "acme.txt", "acme_2019.txt", "acme_2017.docx")
    )
    assert sum(ledger.dropped["letters"].values()) == 6


@pytest.mark.parametrize("given", ["", "list.csv"])
def test_a_table_describes_files(tmp_path, given):
    write(tmp_path / "docs/a.txt", GOOD), write(tmp_path / "docs/b_2018.txt", BAD)
    table = {
        "File": ["docs\\a.txt", "docs/b_2018.txt"],
        "Title": "To you all",
        "Ticker": ["NA", "007"],
        "Year": [2020, None],
    }
    write(tmp_path / "list.csv", table | {"Sector": ["Banks", "banks "], "cap": ["1,500.5", "20"]})
    letters, _ = letters_of(tmp_path / given, "data.columns.weight=cap")
    shown = letters[["entity", "period", "industry", "weight"]].values.tolist()
    assert shown == [["007", "2018", "Banks", 20], ["NA", "2020", "Banks", 1500.5]]


def test_rows_of_one_letter_are_joined_and_roles_filter(tmp_path):
    rows = {"firm": "A", "year": 2020, "role": ["Chair", "Chair", "CEO"], "text": [GOOD, BAD, GOOD]}
    path = write(tmp_path / "a.csv", rows)
    assert letters_of(path, "data.role=chair")[0]["paragraphs"].tolist() == [2]
    with pytest.raises(InputError, match="The roles are: Chair, CEO"):
        letters_of(path, "data.role=cfo")


@pytest.mark.parametrize(
    "dates",
    [
        {"date": ["2020-03-31", "2020-11-01 23:00-05:00"]},
        {"date": ["31/03/2020", "01/11/2020"]},
        {"date": ["2020Q1", "Q4 2020"]},
        {"month": ["2020-03", "2020M11"]},
        {"period": [202003, 202011]},
        {"fecha": ["mar 2020", "noviembre de 2020"]},
        {"year": [2020.0, 2020.0], "month": [3, 11], "day": [31, 1]},
        {"year": 2020, "month": ["March", "Nov"]},
        {"año": 2020, "trimestre": ["Q1", 4]},
    ],
)
def test_periods(tmp_path, dates):
    path = write(tmp_path / "a.csv", {"firm": "A", "text": [GOOD, BAD]} | dates)
    assert letters_of(path, "data.frequency=quarter")[0]["period"].tolist() == ["2020Q1", "2020Q4"]


def test_a_year_does_not_say_the_quarter(tmp_path):
    with pytest.raises(InputError, match=r"data\.frequency=year"):
        letters_of(write(tmp_path / "a_2020.txt", GOOD), "data.frequency=quarter")


@pytest.mark.parametrize(
    "dates, fault", [(["2020-01-31", "2020-02-29"], "has several rows"), ([2018, 2020], "2 years apart")]
)
def test_a_series_of_another_frequency_is_refused(tmp_path, dates, fault):
    series = write(tmp_path / "gdp.csv", {"date": dates, "gdp": [1, 2]})
    with pytest.raises(InputError, match=fault):
        letters_of(write(tmp_path / "a_2020.txt", GOOD), f"data.series={series}")


def test_remarks_are_no_letters_but_headlines_are_texts(tmp_path):
    rows = {
        "firm": list("ABCCC"),
        "year": 2020,
        "text": [GOOD, "No letter available", "Dear all:", BAD, f"{GOOD}\n\n{BAD[:-1]} too."],
    }
    letters, _ = letters_of(write(tmp_path / "a.csv", rows))
    assert letters[["entity", "paragraphs"]].values.tolist() == [["A", 1], ["C", 3]]
    assert (
        len(
            letters_of(
                write(tmp_path / "b.csv", {"year": 2020, "text": ["Acme beats forecasts", "Bolt cuts its dividend"]})
            )[0]
        )
        == 2
    )


def test_a_letter_that_lost_its_breaks_is_divided(tmp_path):
    text = " ".join(f"In the year {year} it was a very good time for all of us." for year in range(1900, 1960))
    assert letters_of(write(tmp_path / "a.csv", {"firm": ["A"], "text": text}))[0]["paragraphs"].tolist() == [10]


@pytest.mark.parametrize(
    "dates, periods, known",
    [
        ({"year": ["2009/10", "2010/11"]}, ["2010", "2011"], ["2011", "2012"]),
        ({"year": [2019, 2020], "quarter": [3, 4]}, ["2019", "2020"], ["2019", "2021"]),
        ({"date": ["2019-06-30", "2020-12-31"]}, ["2019", "2020"], ["2019", "2021"]),
    ],
)
def test_a_letter_is_not_known_before_its_period_ends(tmp_path, dates, periods, known):
    letters, _ = letters_of(write(tmp_path / "a.csv", {"firm": "A", "text": [GOOD, BAD]} | dates))
    assert (letters["period"].tolist(), letters["known"].astype("str").tolist()) == (periods, known)


def test_one_late_letter_does_not_delay_a_forecast(tmp_path):
    years = range(2000, 2020)
    dates = ["2018-03-01", *(f"{year + 1}-03-01" for year in years[1:])]
    path = write(tmp_path / "a.csv", {"firm": "A", "year": years, "date": dates, "text": GOOD})
    letters, _ = letters_of(path, {"data.series": write(tmp_path / "b.csv", {"year": years, "gdp": 1})})
    assert letters["period"].tolist() == list(map(str, years[1:]))


def test_share_classes_may_list_one_file(tmp_path):
    write(tmp_path / "a.txt", GOOD)
    assert letters_of(write(tmp_path / "list.csv", {"file": "a.txt", "ticker": ["A", "B"]}))[0][
        "paragraphs"
    ].tolist() == [1, 1]


@pytest.mark.parametrize(
    "dates",
    [
        {"month": ["Jan-15", "Feb-15"]},
        {"TIME_PERIOD": ["2015-M01", "2015-M02"]},
        {"Year": 2015, "Period": ["M01", "M02"]},
        {"year": 2015, "month": [1, 2], "day": 1},
    ],
)
def test_series_as_statistical_offices_write_them(tmp_path, dates):
    given = {
        "letters": write(tmp_path / "a_2015-01-05.txt", GOOD),
        "series": write(tmp_path / "b.csv", dates | {"jobs": [5, 6]}),
    }
    series = loaded_data("isc", "model=svm", {"data": given | {"frequency": "month"}})[0].inputs["series"]
    assert series.rename(index=str).to_dict() == {"jobs": {"2015-01": 5, "2015-02": 6}}

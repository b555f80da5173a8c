import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, loaded_data, needs_real_data, tables_of, view, write

from tonecast.datamodules.letter_rows import paragraph_rows, select_letters
from tonecast.ledger import Ledger
from tonecast.stats.bootstrap import mean_share_interval
from tonecast.tasks.index import SentimentIndex
from tonecast.tasks.outcome import Outcome


def index_of(inputs, optimistic):
    predictions = inputs["paragraphs"].assign(
        model="bert", fold="final", split="predict", prediction=np.where(optimistic, "positive", "other")
    )
    own = view(predictions.assign(p_positive=np.where(optimistic, 0.9, 0.2)), inputs)
    return tables_of(SentimentIndex(2, []).run(own, Ledger()))


def scored(tmp_path, rows, *overrides):
    """A letter is spelt as + and -, a sign for each paragraph."""
    texts = [
        "\n\n".join(
            f"Point {place} is that things went {'up' if sign == '+' else 'down'}." for place, sign in enumerate(own)
        )
        for own in rows.pop("signs")
    ]
    path = write(tmp_path / "a.csv", rows | {"letter": texts})
    inputs = loaded_data("isc", "model=svm", f"data.letters={path}", *overrides)[0].inputs
    return inputs, index_of(inputs, inputs["paragraphs"]["text"].str.contains("up"))


@pytest.mark.parametrize("weights, expected", [({}, [0.5, 0.625]), ({"weight": [1, 1, 3]}, [0.5, 0.8125])])
def test_means_are_over_letters(tmp_path, weights, expected):
    rows = {"firm": list("AAB"), "year": [2019, 2020, 2020], "industry": list("xxy"), "signs": ["+-", "+---", "++"]}
    _, tables = scored(tmp_path, rows | weights)
    index = tables["index"].set_index(["group", "period"])
    assert index.loc["market", "score"].tolist() == expected
    assert index.loc["market", "probability"].tolist() == pytest.approx([0.2 + 0.7 * own for own in expected])
    assert index["change"].dropna().to_dict() == {("market", "2020"): expected[1] - 0.5, ("x", "2020"): -0.25}
    assert tables["index_letters"].iloc[1, :4].tolist() == ["A", "2020", 0.25, 4]


def test_change_is_on_the_same_quarter_a_year_before(tmp_path):
    rows = {"firm": "A", "date": ["2019-02-01", "2019-12-01", "2020-03-01"], "signs": ["+-", "--", "++"]}
    assert scored(tmp_path, rows, "data.frequency=quarter")[1]["index"]["change"].dropna().tolist() == [0.5]


@pytest.mark.parametrize("letters, spread", [(1, 0), (30, 0.15)])
def test_intervals_cover(letters, spread):
    random, sizes, covered = np.random.default_rng(0), np.full(letters, 40), []
    for seed in range(300):
        shares = random.binomial(sizes, 0.5 + spread * random.uniform(-1, 1, letters)) / sizes
        low, high = mean_share_interval(shares, sizes, np.ones(letters), seed)
        covered.append(low <= 0.5 <= high)
    assert 0.92 <= np.mean(covered) < 0.998


@pytest.mark.parametrize(
    "dates, first",
    [
        ({"year": [2018, 2019]}, 2019),
        ({"year": [2018, 2019], "date": ["2019-03-01", "2020-03-01"]}, 2019),
        ({"date": ["2018-03-01", "2019-03-01"]}, 2018),
    ],
)
def test_the_var_gets_an_index_when_it_was_known(tmp_path, dates, first):
    series = write(tmp_path / "gdp.csv", {"": range(4), "Year": range(2017, 2021), "GDP": [1, 2, 4, 8]})
    inputs, tables = scored(tmp_path, {"firm": "A", "signs": ["+-", "++"]} | dates, f"data.series={series}")
    joined = tables_of(Outcome("optimism", None, "score", "auto").run(view(None, inputs, tables), Ledger()))[
        "index_series"
    ]
    assert dict(zip(joined["date"].dt.year, joined["optimism"], strict=True)) == {first: 0.5, first + 1: 1}
    assert joined["change"].tolist() == pytest.approx([np.log(2)] * 2)


@needs_real_data
def test_the_authors_predictions_give_his_index():
    rows = pd.read_csv(REAL_DATA / "letters/percepciones/class_parrafos.csv")
    letters = rows.groupby("index").agg(
        entity=("nombre", "first"), industry=("industria", "first"), role=("cargo", "first"), paragraphs=("carta", list)
    )
    undated = dict.fromkeys(["start", "year"], pd.Series(dtype="datetime64[us]"))
    letters = letters.assign(id=letters.index.astype("str"), weight=np.nan, named=True, months=0, **undated)
    letters = select_letters(letters, "chair", 2020, "year", Ledger())
    paragraphs = paragraph_rows(letters)
    called = paragraphs["text"].map(rows.groupby("carta")["y_pred"].first()) == 1
    market = index_of({"letters": letters.drop(columns="paragraphs"), "paragraphs": paragraphs}, called)["index"].iloc[
        0
    ]
    assert (market["letters"], round(market["score"], 3)) == (29, 0.594)

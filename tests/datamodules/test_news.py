import pandas as pd
import pytest
from helpers import REAL_DATA, loaded, needs_real_data, write

from tonecast import InputError


def labelled(tmp_path, rows, **options):
    data, ledger = loaded({"data": {"labelled": write(tmp_path / "labelled.csv", rows), **options}})
    return data.inputs["labelled"], ledger


def test_repeats_stay_on_one_side_and_every_row_is_accounted_for(tmp_path, sample):
    base = sample.labelled.drop_duplicates("text")
    rows = pd.concat([base, base[:50], base.assign(text=base["text"].str.upper() + " (2)!")])
    kept, ledger = labelled(tmp_path, rows)
    assert kept.groupby(kept["text"].str.lower().str.removesuffix(" (2)!"))["split"].nunique().max() == 1
    assert ledger.dropped == {"labelled": {"same text and label as another row": 50}}
    assert len(kept) == len(rows) - 50
    assert kept["split"].value_counts(normalize=True).round(1).to_dict() == {"train": 0.8, "val": 0.1, "test": 0.1}


def test_the_split_follows_the_seed_and_not_the_order_of_rows(tmp_path, sample):
    def split(rows, seed):
        return labelled(tmp_path, rows, seed=seed)[0][["text", "split"]]

    assert split(sample.labelled, 0).equals(split(sample.labelled[::-1], 0))
    assert not split(sample.labelled, 0).equals(split(sample.labelled, 1))


def test_a_users_test_file_loses_its_repeats(tmp_path, sample):
    base = sample.labelled.drop_duplicates("text")
    test = pd.concat([base[-40:], base[:10].assign(text=base["text"][:10].str.upper() + ".")])
    kept, ledger = labelled(tmp_path, base[:-40], test=write(tmp_path / "test.csv", test))
    assert set(kept.query("split == 'test'")["text"]) == set(base["text"][-40:])
    assert ledger.dropped["labelled"] == {"test text repeats a training or validation text": 10}


def test_a_split_column_or_dates_replace_our_split(tmp_path, sample):
    rows = sample.labelled.drop_duplicates("text")[:300]
    sides = ["train"] * 200 + ["val"] * 50 + ["test"] * 50
    by_column = labelled(tmp_path, rows.assign(Split=[side.title() for side in sides]))[0]
    dates = pd.date_range("2020-01-01", periods=300)
    by_date = labelled(
        tmp_path, rows.assign(date=dates), val_from=str(dates[200].date()), test_from=str(dates[250].date())
    )[0]
    for kept in (by_column, by_date):
        assert kept.set_index("text")["split"][rows["text"]].tolist() == sides


def test_a_text_keeps_the_label_that_most_of_its_rows_have(tmp_path, sample):
    votes = pd.DataFrame(
        {"text": ["won"] * 3 + ["tied"] * 2, "label": ["negative", "positive", "positive", "negative", "positive"]}
    )
    targets = labelled(tmp_path, pd.concat([sample.labelled, votes]))[0].set_index("text")["target"]
    assert targets["won"] == "positive"
    assert "tied" not in targets


def test_a_slip_in_a_label_or_a_macs_accents_change_nothing(tmp_path, sample):
    clean = sample.labelled.assign(text="Él " + sample.labelled["text"])
    typed = clean.assign(text=clean["text"].str.normalize("NFD").str.replace(" ", "\u00a0", n=1))
    typed.loc[:5, "label"] = typed["label"].map({"positive": "Postive", "negative": "negatve ", "neutral": "netural"})
    ours, theirs = (labelled(tmp_path, rows)[0][["text", "target", "split"]] for rows in (typed, clean))
    assert ours.equals(theirs)


def test_further_sources_and_the_markets_index(tmp_path, sample, own_files):
    index = write(tmp_path / "index.csv", sample.prices.query("ticker == 'SIM-B'"))
    inputs = loaded({"data": own_files | {"market": index}}, f"data.sources={{social:{own_files['news']}}}")[0].inputs
    assert inputs["news"]["source"].value_counts().to_dict() == dict.fromkeys(
        ["news", "social"], len(inputs["news"]) / 2
    )
    assert inputs["market"]["close"].tolist() == pytest.approx(pd.read_csv(index)["adj_close"].tolist())


def test_the_sample_is_never_mixed_with_own_files(own_files):
    data, _ = loaded({"data.labelled": own_files["labelled"]})
    assert not data.simulated
    assert set(data.inputs) == {"labelled"}


def test_lone_files_with_no_ticker_column_are_paired(tmp_path, sample):
    files = {
        role: write(tmp_path / f"{role}.csv", getattr(sample, role).query("ticker == 'SIM-A'").drop(columns="ticker"))
        for role in ("news", "prices")
    }
    inputs = loaded({"data": files})[0].inputs
    assert set(inputs["news"]["entity"]) == set(inputs["prices"]["entity"])


@pytest.mark.parametrize(
    "role, change, message",
    [
        ("news", lambda rows: rows.assign(ticker="OTHER"), "No ticker has both"),
        ("news", lambda rows: rows.rename(columns={"ticker": "who"}), "column 'who' seems to hold tickers"),
        ("news", lambda rows: rows.assign(time="2015-01-05"), "No story falls within"),
        ("news", lambda rows: rows.drop(columns="time"), "has no date column"),
        ("prices", lambda rows: rows.drop(columns="adj_close"), "has no close column"),
        ("labelled", lambda rows: rows.groupby("label").head(2), "Each class needs three"),
    ],
)
def test_faults_in_the_inputs_are_named(tmp_path, sample, own_files, role, change, message):
    with pytest.raises(InputError, match=message):
        loaded({"data": own_files | {role: write(tmp_path / "a.csv", change(getattr(sample, role)))}})


def test_files_that_code_their_labels_differently_are_refused(tmp_path, sample):
    rows = sample.labelled.assign(label=sample.labelled["label"].map({"negative": -1, "neutral": 0, "positive": 1}))
    with pytest.raises(InputError, match="has the labels 0 and 1"):
        labelled(tmp_path, rows, test=write(tmp_path / "test.csv", {"text": ["up", "down"], "label": [1, 0]}))


def test_a_folder_names_the_ticker_where_the_file_does_not(tmp_path):
    for ticker in ("A", "B"):
        write(tmp_path / ticker / "news.csv", {"date": ["2020-01-02"], "text": ["up"]})
    assert loaded({"data.news": tmp_path})[0].inputs["news"]["entity"].tolist() == ["A", "B"]


def test_a_named_column_that_no_file_has_is_refused(own_files):
    with pytest.raises(InputError, match=r"data\.columns\.text=txt.*Did you mean text"):
        loaded({"data": own_files}, "data.columns.text=txt")


@needs_real_data
@pytest.mark.parametrize(
    "name, texts, tested", [("wwwxmu", 7923, 899), ("sentfin_cmin", 14303, 1401), ("phrasebank", 4836, 484)]
)
def test_public_data_sets(name, texts, tested):
    rows = loaded({"data": name, "data_root": REAL_DATA})[0].inputs["labelled"]
    assert (len(rows), (rows["split"] == "test").sum()) == (texts, tested)
    assert rows.groupby("group")["split"].nunique().max() == 1

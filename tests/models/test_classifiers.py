"""Sentiment by entity, and the paper's classifier with its baselines."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import loaded, write

import tonecast
from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.mentions import UNNAMED, mention
from tonecast.readers.word_lists import read_word_list
from tonecast.samples.news import FIRMS

WORDS = (
    "Word,Seq_num,Negative,Positive\nFRAUD,1,2009,0\nBEATS,2,0,2009\nWINS,3,0,2009\nMISSES,4,2009,0\nRISE,5,0,-2020\n"
)


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    verbs = itertools.cycle([("gains", "stumbles"), ("rises", "falls"), ("soars", "sinks")])
    rows = []
    for place, ((good, bad), (up, down)) in enumerate(zip(itertools.permutations(FIRMS, 2), verbs, strict=False)):
        text = f"{good} {up} as {bad} {down}" if place % 2 else f"{bad} {down} as {good} {up}"
        rows.append({"Title": text, "Decisions": str({good: "positive", bad: "negative"})})
    return write(tmp_path_factory.mktemp("pairs") / "pairs.csv", rows)


def test_a_headlines_companies_stay_on_one_side(pairs):
    rows = loaded({"data.labelled": pairs})[0].inputs["labelled"]
    assert len(rows) == 2 * rows["text"].nunique() == 480
    assert rows.groupby("text")["split"].nunique().max() == 1


def test_one_story_is_good_for_one_company_and_bad_for_the_other(tmp_path, pairs, small_encoder):
    model = {"encoder": small_encoder, "learning_rate": 5e-4, "batch_size": 16}
    overrides = ["baseline=blind", "baselines.svm=null", "trainer.max_epochs=6", {"data.labelled": pairs}]
    run = tonecast.train("bvanet", *overrides, model=model, run_dir=tmp_path)
    assert run.metrics["test/bert/accuracy_differing"] > 0.9
    assert run.metrics["test/blind/accuracy_differing"] == 0.5
    scored = run.predict({"text": ["Halvex gains as Corvix sinks"] * 2, "company": ["Halvex Inc.", "Corvix"]})
    assert scored["prediction"].tolist() == ["positive", "negative"]


def test_a_story_that_does_not_name_its_company_is_counted(tmp_path, pairs):
    news = pd.DataFrame({"text": "Halvex gains as Corvix sinks", "company": ["Halvex", "Corvix", "Pellam"]})
    data = {"labelled": pairs, "news": write(tmp_path / "news.csv", news)}
    run = tonecast.train("bvanet", model="svm", data=data, tasks=None, run_dir=tmp_path / "run")
    assert "2 of the 3 stories name their company." in run.record["notes"]
    run.scored(news, run.inputs(news, None, "news"), ledger := Ledger())
    assert ledger.dropped == {"input": {UNNAMED: 1}}


@pytest.mark.parametrize(
    "text, name, ticker, found",
    [
        ("APPLE sues", "Apple Inc.", None, "APPLE"),
        ("Price target raised", "Target", None, None),
        ("Shares of PEP rise", "PepsiCo", "PEP", "PEP"),
        ("Pineapple prices", "Apple", "A", None),
        ("贵州茅台业绩大增", "贵州茅台股份有限公司", None, "贵州茅台"),
    ],
)
def test_a_company_is_found_as_the_text_spells_it(text, name, ticker, found):
    assert mention(text, name, ticker) == found


def test_the_papers_two_tables_stand_beside_its_figures(tmp_path, own_files, small_encoder):
    quick = ["model.layers=1", "trainer.max_steps=120", "tasks.var.rivals=[svr]", "baseline=word_list"]
    networks = {name: {"epochs": 4, "learning_rate": 0.01, "width": 32} for name in ("cnn", "lstm", "feed_forward")}
    run = tonecast.train(
        "bvanet_paper",
        quick,
        {"model": {"encoder": small_encoder, "batch_size": 16, "learning_rate": 1e-3, "dropout": 0.1}},
        {"baselines.word_list.file": write(tmp_path / "lm.csv", WORDS)},
        data=own_files,
        baselines=networks,
        run_dir=tmp_path / "run",
    )
    classifiers = run.table("paper_classification").set_index("model")
    assert classifiers["paper_accuracy"]["bert"] == 0.9508
    assert classifiers["accuracy"]["cnn"] == run.metrics["test/cnn/accuracy"]
    assert classifiers["accuracy"][[*networks, "word_list", "bert"]].min() > classifiers["accuracy"]["majority"]
    forecasts = run.table("paper_forecast_accuracy").set_index("model")
    assert forecasts["mape"][["var", "svr", "random_walk"]].notna().all()
    assert set(run.table("forecast_accuracy")["n"]) == {16}
    network = tonecast.load(run).predictor.network
    assert network.config.num_hidden_layers == 1
    assert not network.classifier.weight[0].any()
    assert "Look-ahead" in (run.path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["cnn", "lstm", "feed_forward"])
def test_a_word_network_scores_a_text_alike_beside_any_other(tmp_path, own_files, name):
    options = {"data.labelled": own_files["labelled"], "model.epochs": 1, "model.width": 16, "baselines.svm": None}
    run, text = tonecast.train("bvanet", f"model={name}", options, run_dir=tmp_path), "Arvane beats forecasts"
    assert np.isclose(run.predict([text, "sales rise " * 50])["score"][0], run.predict(text)["score"][0], atol=1e-6)


def test_a_word_list_needs_no_labels_and_minds_negation(tmp_path, own_files):
    words = write(tmp_path / "lm.csv", WORDS)
    assert read_word_list(words) == {"positive": ["beats", "wins"], "negative": ["fraud", "misses"]}
    options = {"model.file": words, "data.news": own_files["news"]}
    run = tonecast.train("bvanet", "model=word_list", options, run_dir=tmp_path / "run")
    texts = pd.Series(["It beats and wins, despite fraud", "It never wins", "Costs rise"])
    assert run.predict(texts)["score"].tolist() == pytest.approx([1 / 3, -1, 0])
    with pytest.raises(InputError, match="is not a word list"):
        read_word_list(own_files["prices"])

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from helpers import write

import tonecast
from tonecast import InputError
from tonecast.features.encoders import open_network
from tonecast.models.bert import usual_steps

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = ["Arvane wins a major contract", "Belmora faces a fraud probe", "Corvix names a new director"]


def stock_probabilities(folder, texts):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        logits = model(
            **transformers.AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
        ).logits
    return pd.DataFrame(
        logits.softmax(1).numpy(), columns=[f"p_{name.lower()}" for name in model.config.id2label.values()]
    )


def test_the_saved_model_opens_in_transformers_and_agrees(own_run):
    ours, stock = (
        tonecast.load(own_run, precision="fp32").predict(TEXTS),
        stock_probabilities(own_run.path / "model", TEXTS),
    )
    assert ours["prediction"].tolist() == ["positive", "negative", "neutral"]
    assert np.allclose(ours[stock.columns], stock, atol=1e-5)
    assert np.allclose(ours["score"], ours["p_positive"] - ours["p_negative"])


def test_the_end_of_a_long_text_counts(own_run):
    start = "Corvix names a new director. " * 100
    good, bad = own_run.predict([start + f"{text}. " * 90 for text in TEXTS[:2]])["score"]
    assert len(own_run.predictor.windower([start]).windows[0]) == 2
    assert good > bad + 0.05


def test_each_distinct_text_is_scored_once(own_run, monkeypatch):
    scorer, counts = own_run.predictor.scorer, []
    monkeypatch.setattr(own_run.predictor, "scorer", _Counting(scorer, counts))
    assert own_run.predict(TEXTS * 50)["prediction"].tolist() == ["positive", "negative", "neutral"] * 50
    assert counts == [3]


class _Counting:
    def __init__(self, scorer, counts):
        self.scorer, self.counts, self.precision, self.network = scorer, counts, scorer.precision, scorer.network

    def __call__(self, texts):
        self.counts.append(len(texts))
        return self.scorer(texts)


def test_training_stops_early_and_the_best_weights_are_served(tmp_path, sample, small_encoder):
    rows = sample.labelled.drop_duplicates("text")[:400].assign(split=["train"] * 200 + ["val"] * 150 + ["test"] * 50)
    noise = np.random.default_rng(0).choice(["negative", "neutral", "positive"], 70)
    rows.iloc[:70, rows.columns.get_loc("label")] = noise
    run = tonecast.train(
        "bvanet",
        trainer={"max_epochs": 40, "patience": 2, "precision": "fp32"},
        model={"encoder": small_encoder, "learning_rate": 2e-3, "warmup": 0.02},
        data={"labelled": write(tmp_path / "noisy.csv", rows)},
        run_dir=tmp_path / "run",
    )
    losses = pd.read_csv(run.path / "logs/bert-0/metrics.csv")["val/loss"].dropna().to_numpy()
    assert len(losses) == losses.argmin() + 3 < 40
    served = run.predictions.query("model == 'bert' and split == 'val'")
    classes = ["negative", "neutral", "positive"]
    smoothed = (150 * pd.get_dummies(served["target"])[classes].to_numpy() + 1) / 153
    loss = -(smoothed * np.log(served[[f"p_{name}" for name in classes]].to_numpy())).sum(1).mean()
    assert loss == pytest.approx(losses.min(), abs=1e-4)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_seed_fixes_the_result(tmp_path, sample, small_encoder, precision):
    options = {"data.labelled": write(tmp_path / "few.csv", sample.labelled[:40]), "model.encoder": small_encoder}

    def scores(seed, name):
        overrides = [f"seed={seed}", "trainer.max_epochs=1", f"trainer.precision={precision}"]
        return tonecast.train("bvanet", options, overrides, run_dir=tmp_path / name).predict(TEXTS)["score"].tolist()

    assert scores(0, "a") == scores(0, "b") != scores(1, "c")


@pytest.mark.parametrize(
    "texts, given, expected",
    [(1057, None, (32, 3)), (1056, None, (16, 3)), (300, None, (16, 6)), (9, None, (16, 20)),
     (300, 32, (32, 10)), (300, 4, (4, 3))],
)  # fmt: skip
def test_a_small_set_gets_smaller_batches_and_then_more_epochs(texts, given, expected):
    assert usual_steps(texts, given) == expected


def test_a_run_cut_short_by_max_steps_is_still_validated(tmp_path, own_files, small_encoder):
    options = {"data.labelled": own_files["labelled"], "model.encoder": small_encoder, "baselines": None, "tasks": None}
    run = tonecast.train("bvanet", options, "trainer.max_steps=2", run_dir=tmp_path / "run")
    assert pd.read_csv(run.path / "logs/bert-0/metrics.csv")["val/loss"].count() == 1


def test_a_ready_made_classifier_needs_no_labels(tmp_path):
    texts = ["A wonderful quarter", "A dreadful quarter"]
    news = write(tmp_path / "A.csv", {"date": ["2020-01-02", "2020-01-03"], "text": texts})
    run = tonecast.train(
        "bvanet", "trainer.precision=fp32", model={"encoder": SST2}, data={"news": news}, run_dir=tmp_path / "run"
    )
    assert np.allclose(run.predictions["score"], 2 * stock_probabilities(SST2, texts)["p_positive"] - 1, atol=1e-5)
    assert run.table("sentiment_daily")["sentiment"].round().tolist() == [1, -1]
    assert set(run.record["skipped"]) == {
        "svm",
        "majority",
        "classification",
        "volume",
        "volatility",
        "var",
        "backtest",
    }


@pytest.mark.parametrize(
    "labels, names",
    [(["Bullish", "Bearish", "Neutral"], "null"), (["LABEL_0", "LABEL_1", "LABEL_2"], "[positive,negative,neutral]")],
)
def test_a_ready_made_classifiers_labels_come_from_its_config(tmp_path, own_run, own_files, labels, names):
    """FinBERT's order is positive, negative, neutral."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(own_run.path / "model")
    for parameter in model.classifier.parameters():
        parameter.data = parameter.data[[2, 0, 1]]
    model.config.id2label = dict(enumerate(labels))
    model.save_pretrained(tmp_path / "finbert")
    own_run.predictor.windower.tokenizer.save_pretrained(tmp_path / "finbert")
    options = {"model": {"encoder": tmp_path / "finbert", "fine_tune": False}, "data.labelled": own_files["labelled"]}
    run = tonecast.train("bvanet", options, f"model.label_names={names}", run_dir=tmp_path / "run")
    assert run.predict(TEXTS)["prediction"].tolist() == ["positive", "negative", "neutral"]
    assert run.fitted_on.empty
    if names != "null":
        with pytest.raises(InputError, match=r"model\.label_names"):
            tonecast.train("bvanet", options, run_dir=tmp_path / "unnamed")


def test_an_encoder_whose_files_lack_layers_is_refused(small_encoder):
    config = transformers.AutoConfig.from_pretrained(small_encoder, num_hidden_layers=3)
    with pytest.raises(InputError, match=r"lack bert\.encoder\.layer\.2"):
        open_network(str(small_encoder), config, new_head=True)


@pytest.mark.parametrize("model, message", [("bert", "bert-base-chinese"), ("svm", "The SVM cannot read the news")])
def test_news_that_the_model_cannot_read_stops_the_run_before_training(tmp_path, own_files, model, message):
    news = write(tmp_path / "news.csv", {"text": ["贵州茅台净利润同比增长"]})
    with pytest.raises(InputError, match=message):
        data = {"labelled": own_files["labelled"], "news": news}
        tonecast.train("bvanet", data=data, model=model, run_dir=tmp_path / "run")
    assert not (tmp_path / "run").exists()

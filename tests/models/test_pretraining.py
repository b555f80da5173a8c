from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import transformers
from helpers import curves, loaded_data, write

import tonecast
from tonecast import InputError
from tonecast.samples import news

TINY = ["model.layers=1", "model.width=64", "model.heads=2", "model.learning_rate=3e-3"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rows = news.corpus().assign(date=lambda own: own["date"] + pd.Timedelta(days=100))
    return write(tmp_path_factory.mktemp("corpus") / "corpus.csv", rows)


@pytest.fixture(scope="module")
def scratch(corpus, tmp_path_factory):
    options = {"data.corpus": corpus, "trainer.max_epochs": 15}
    return tonecast.train("pretrain", TINY, options, run_dir=tmp_path_factory.mktemp("scratch"))


def test_from_scratch_it_beats_guessing_by_frequency(scratch):
    loss = {name: scratch.metrics[f"test/encoder{name}/masked_loss"] for name in ("", "_frequency", "_start")}
    assert loss[""] < min(loss["_frequency"], loss["_start"]) - 0.1
    assert "val/next_sentence_accuracy" in curves(scratch, "encoder")
    assert transformers.AutoTokenizer.from_pretrained(scratch.path / "model").tokenize("Halvex") == ["halvex"]


def test_an_experiment_takes_the_folder_and_knows_what_it_has_read(tmp_path, scratch, own_files):
    model = {"encoder": scratch.path, "learning_rate": 3e-3}
    data = {role: own_files[role] for role in ("labelled", "news")}
    run = tonecast.train("bvanet", "baselines.svm=null", data=data, model=model, run_dir=tmp_path)
    assert run.metrics["test/bert/accuracy"] > 0.5
    assert "pre-trained on text up to 2021-04-13" in (run.path / "report.html").read_text(encoding="utf-8")


def test_a_published_encoder_is_continued(tmp_path, corpus, small_encoder):
    options = {"data.corpus": corpus, "model.encoder": small_encoder, "trainer.max_steps": 12}
    run = tonecast.train("pretrain", "model.learning_rate=5e-4", "model.batch_size=16", options, run_dir=tmp_path)
    assert run.metrics["test/encoder/masked_loss"] < run.metrics["test/encoder_start/masked_loss"]


def test_two_ranks_learn_together(tmp_path, corpus):
    options = {"data.corpus": corpus, "trainer": {"max_epochs": 5, "devices": 2, "accelerator": "cpu"}}
    run = tonecast.train("pretrain", TINY, options, run_dir=tmp_path)
    assert run.metrics["test/encoder/masked_loss"] < run.metrics["test/encoder_start/masked_loss"] - 0.02
    assert "Networks were trained and run on 2 devices." in run.record["notes"]


def documents(*overrides):
    data, _ = loaded_data("pretrain", *overrides)
    return Path(data.inputs["corpus"]["path"].item()).read_text().splitlines(), data.inputs["held_out"]["text"].tolist()


def test_later_text_is_never_read_and_held_out_text_is_never_learnt(tmp_path, corpus):
    rows = pd.read_csv(corpus)
    trained, held = documents(
        {"data.corpus": write(tmp_path / "a.csv", pd.concat([rows, rows]))}, "data.until=2020-12-31"
    )
    assert {*trained, *held} == set(rows.query("date <= '2020-12-31'")["text"])
    assert not set(trained) & set(held)


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_plain_text_is_parted_by_lines_or_by_empty_lines(tmp_path, between):
    texts = news.corpus(200)["text"].tolist()
    wrapped = [text.replace(". ", ".\n") if between == "\n\n" else text for text in texts]
    path = write(tmp_path / "corpus.txt", between.join(wrapped))
    assert set(np.concatenate(documents({"data.corpus": path}))) == set(texts)
    with pytest.raises(InputError, match="until needs dates"):
        documents({"data.corpus": path}, "data.until=2020-01-01")

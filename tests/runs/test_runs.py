import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, needs_real_data, write

import tonecast
from tonecast import InputError


def test_the_run_folder(own_run, own_files):
    files = {path.relative_to(own_run.path).as_posix() for path in own_run.path.rglob("*")}
    assert {
        "config.yaml",
        "report.html",
        "tables/granger.tex",
        "figures/levels.svg",
        "model/model.safetensors",
    } <= files
    assert {name.rpartition(".")[2] for name in files if name.startswith("model/")} <= {
        "json",
        "safetensors",
        "parquet",
        "txt",
    }
    record = own_run.record
    assert (record["format_version"], record["model"], record["simulated"]) == (1, "bert", False)
    assert set(record["inputs"]) == set(map(str, own_files.values()))
    assert own_run.predictions.columns.tolist() == [
        *("model", "fold", "split", "id", "entity", "time", "target", "content", "prediction"),
        *("p_negative", "p_neutral", "p_positive", "score"),
    ]


def test_models_are_judged_on_the_same_rows_and_the_metrics_are_theirs(own_run):
    test = own_run.predictions.query("split == 'test'")
    assert test.groupby("model")["id"].agg(frozenset).nunique() == 1
    for model, rows in test.groupby("model"):
        assert own_run.metrics[f"test/{model}/accuracy"] == pytest.approx((rows["target"] == rows["prediction"]).mean())
    assert own_run.metrics["test/majority/auc"] == 0.5
    assert own_run.metrics["test/svm/auc"] > 0.8


def test_no_row_vanishes(own_run, own_files):
    dropped = own_run.record["dropped"]
    kept = len(own_run.fitted_on) + len(own_run.predictions.query("model == 'bert' and split == 'test'"))
    assert kept + sum(dropped["labelled"].values()) == len(pd.read_csv(own_files["labelled"]))
    assert own_run.table("sentiment_daily")["n_news"].sum() + sum(dropped.get("news", {}).values()) == len(
        pd.read_csv(own_files["news"])
    )


def test_changing_the_future_changes_no_earlier_forecast(tmp_path, own_run, own_files):
    cut = pd.Timestamp("2022-03-01")
    news, prices = pd.read_csv(own_files["news"]), pd.read_csv(own_files["prices"], parse_dates=["date"])
    # Everything after the last close before the cut, which is all that the forecast for that day may not know.
    news.loc[pd.to_datetime(news["time"], utc=True) >= "2022-02-28 21:00Z", "text"] = "Arvane faces a fraud probe"
    later = prices["date"] >= cut
    prices.loc[later, "adj_close"] *= np.random.default_rng(0).uniform(0.9, 1.1, later.sum())
    data = {
        "news": write(tmp_path / "news.csv", news),
        "prices": write(tmp_path / "prices.csv", prices.query("date < '2022-10-01'")),
    }
    changed = tonecast.train("bvanet", data=data, from_run=own_run, run_dir=tmp_path / "run")

    both = own_run.table("forecasts").merge(changed.table("forecasts"), on=["entity", "date"])
    gap = (both["var_x"] - both["var_y"]).abs()
    assert (both["date"] <= cut).sum() > 300
    # Reduced precision rounds a text's score a little differently among other texts.
    assert gap[both["date"] <= cut].max() < 1e-4 < gap[both["date"] > cut].median()


def test_a_longer_news_file_scores_only_its_new_stories(tmp_path, own_run, own_files):
    news = pd.read_csv(own_files["news"])
    longer = pd.concat([news[-1:].assign(text="Sim D Corp is wound up in a fraud scandal"), news])
    run = tonecast.train(
        "bvanet", {"data.news": write(tmp_path / "news.csv", longer)}, from_run=own_run, run_dir=tmp_path / "run"
    )
    before, after = (own.predictions.query("split == 'predict'")["score"].tolist() for own in (own_run, run))
    assert (
        f"{len(news):,} stories keep their scores from the earlier run, and 1 were scored now." in run.record["notes"]
    )
    assert after[1:] == before
    assert after[0] == pytest.approx(own_run.predict(longer[:1])["score"].item(), abs=0.03)


def test_a_reused_model_is_not_judged_on_what_it_learnt(tmp_path, own_run, own_files):
    run = tonecast.train(
        "bvanet",
        "seed=1",
        data={"labelled": own_files["labelled"], "test_share": 0.4},
        from_run=own_run,
        run_dir=tmp_path / "run",
    )
    tested, earlier = (set(each.predictions.query("split == 'test'")["id"]) for each in (run, own_run))
    assert tested
    assert tested <= earlier
    assert run.predict("Arvane beats forecasts").equals(own_run.predict("Arvane beats forecasts"))
    with pytest.raises(InputError, match=r"has learnt from .* test texts"):
        options = {"data.labelled": own_files["labelled"], "model.encoder": own_run.path / "model"}
        tonecast.train("bvanet", "seed=1", options, run_dir=tmp_path / "again")


def test_classifier_used_as_encoder_retains_its_training_rows(tmp_path, own_run, sample):
    news = write(tmp_path / "news.csv", sample.news[:5])
    run = tonecast.train("bvanet", {"data.news": news, "model.encoder": own_run.path}, run_dir=tmp_path / "run")
    assert len(run.fitted_on) > 500
    assert run.fitted_on["group"].tolist() == own_run.fitted_on["group"].tolist()


@pytest.mark.parametrize("model", ["bert", "svm", "majority"])
def test_a_moved_model_predicts_what_the_run_recorded(tmp_path, own_run, own_files, model):
    run = (
        own_run if model == "bert" else tonecast.train("bvanet", model=model, data=own_files, run_dir=tmp_path / "run")
    )
    moved = tonecast.load(shutil.copytree(run.path / "model", tmp_path / "moved"))
    recorded = run.predictions.query("model == @model and split == 'predict'")
    assert np.allclose(moved.predict(pd.read_csv(own_files["news"]))["score"], recorded["score"], atol=0.03)
    assert moved.predict([]).empty


def test_predict_keeps_the_rows_their_order_and_their_columns(own_run):
    table = pd.DataFrame(
        {"Headline": ["Arvane faces a fraud probe", None, " ", "Arvane beats forecasts"], "score": [1, 2, 3, 4]},
        index=[9, 9, 2, 1],
    )
    scored = own_run.predict(table)
    assert scored.index.tolist() == [9, 9, 2, 1]
    assert scored["input_score"].tolist() == [1, 2, 3, 4]
    assert scored["prediction"].fillna("").tolist() == ["negative", "", "", "positive"]
    with pytest.raises(InputError, match=r"columns\.text=Hedline"):
        own_run.predict(table, {"text": "Hedline"})


def test_a_run_overwrites_nothing(tmp_path):
    mine = write(tmp_path / "config.yaml", "mine")
    with pytest.raises(InputError, match="not an empty folder"):
        tonecast.train("bvanet", run_dir=tmp_path)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    "change, message", [({"class": "os.system"}, "not one of Tonecast's"), ({"format_version": 99}, "later Tonecast")]
)
def test_a_foreign_run_is_refused(tmp_path, own_run, change, message):
    write(tmp_path / "model" / "tonecast.json", json.dumps(own_run.card | change))
    with pytest.raises(InputError, match=message):
        tonecast.load(tmp_path).predict("text")


@pytest.mark.parametrize(
    "overrides, message",
    [
        (["data.labeled=a.csv"], r"Did you mean data\.labelled"),
        (["+data.labeled=a.csv"], "Did you mean labelled"),
        (["modle.encoder=a"], "Did you mean model"),
        (["data=sentfin_cmim"], "Did you mean sentfin_cmin"),
        (["data.news=nowhere.csv"], r"there is no file at nowhere\.csv"),
        (["data.exchange=XNYZ"], "Did you mean XNYS"),
        (["data.timezone=Asia/Shangai"], "Did you mean Asia/Shanghai"),
        (["model.batch_size=0", "tasks.var.criterion=best"], r"(?s)model\.batch_size=0.*tasks\.var\.criterion=best"),
        (["tasks.var.max_lag=40"], "too short for 40 lags"),
        (["+trainer.max_epoch=1"], "Did you mean max_epochs"),
        (["trainer.precision=fp64"], "auto, fp32 or bf16"),
        (["model.encoder=./no/such/folder"], "there is no file at ./no/such/folder"),
        (["from_run=nowhere"], "not a run folder"),
        (["tasks.var.cause=sentimnt"], "Did you mean sentiment"),
        (["tasks.var.table=sentiment_dialy"], "Did you mean sentiment_daily"),
        (["trainer.max_steps=abc"], "valid integer"),
        (["model=null"], "cannot do without its model"),
        (["tasks.backtest=false"], "tasks.backtest=null would"),
        (["data.sources={social:nowhere.csv}"], "there is no file"),
        (["seed=-1"], "a seed is a whole number"),
    ],
)
def test_mistakes_in_options_are_named_before_a_folder_is_made(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        tonecast.train("bvanet", overrides, run_dir=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@needs_real_data
def test_chinese_files_end_to_end(tmp_path):
    news = REAL_DATA / "news"
    data = {
        "labelled": news / "wwwxmu/news_seed.xlsx",
        "news": news / "dansmp/news_*.xlsx",
        "prices": news / "dansmp/price",
    }
    with pytest.raises(InputError, match=r"fit data\.exchange=XSHG"):
        tonecast.train("bvanet", model="svm", data=data, run_dir=tmp_path / "run")
    run = tonecast.train("bvanet", "data.exchange=XSHG", model="svm", data=data, run_dir=tmp_path / "run")
    assert run.table("verdict")["entity"].tolist() == ["601668.SH", "601669.SH", "601727.SH", "601766.SH"]
    assert run.table("coverage")["periods"].max() < 260
    assert "overlap the forecasts" in (run.path / "report.html").read_text(encoding="utf-8")

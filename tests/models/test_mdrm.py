import re
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import FIXED_DATES, command, write, write_call
from wandb_files import sessions

import tonecast
from tonecast import InputError
from tonecast.features.hour import said_late
from tonecast.models.checkpoints import AtomicFiles
from tonecast.models.left_over import trusted_share
from tonecast.models.mdrm_inputs import voice
from tonecast.models.mdrm_network import BiLstm, CallExample, MdrmNetwork, Shape
from tonecast.readers.transcripts import Call

ALONE = ["baselines.text=null", "baselines.audio=null"]


def forecasts(run, model="mdrm", split="test"):
    rows = tonecast.load(run).predictions
    return rows[(rows["model"] == model) & (rows["split"] == split)].set_index(["id", "horizon"])


@pytest.mark.parametrize("projection, pooling", [(4, "attention"), (None, "mean")])
def test_padding_never_changes_a_prediction(projection, pooling):
    widths = {"text": 6, "audio": 3}
    network = MdrmNetwork(Shape(widths, dict.fromkeys(widths, 0.5), projection, 5, pooling, 2)).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    calls = [CallExample({name: torch.randn(n, w) for name, w in widths.items()}, None) for n in (1, 7, 3, 520)]
    alone = torch.cat([network([call]) for call in calls])
    assert torch.allclose(network(calls), alone, atol=1e-5)
    assert alone.std(0).min() > 0.01


def test_the_two_directions_are_a_bidirectional_lstm():
    ours, stock, values = BiLstm(3, 4), torch.nn.LSTM(3, 4, bidirectional=True), torch.randn(6, 1, 3)
    reverse = {f"{name}_reverse": own for name, own in ours.backwards.state_dict().items()}
    stock.load_state_dict(ours.forwards.state_dict() | reverse)
    assert torch.allclose(ours(values, torch.arange(5, -1, -1)), stock(values)[0], atol=1e-6)


def test_a_voice_is_measured_against_its_speakers_own_norm():
    measures = np.ones((12, 29), np.float32) * np.repeat([100, 200], 6)[:, None]
    measures[[0, 6], 0] *= 1.5
    pitch = voice(Call(("",) * 12, ("low",) * 6 + ("high",) * 6, ("",) * 12, measures), own_norm=True)[:, 0]
    assert np.allclose(pitch, np.log([1.5, 1, 1, 1, 1, 1] * 2), atol=1e-6)


def test_greetings_give_the_hour():
    texts = pd.Series(["Good morning, all.", "Good afternoon. As we said this evening, or this morning...", "Hello."])
    assert said_late(texts).tolist() == [-1, 1, 0]


def test_greetings_are_credited_to_the_words_and_not_to_prices(tmp_path, call_files):
    calls, prices = shutil.copytree(call_files["calls"], tmp_path / "calls"), pd.read_csv(call_files["prices"])
    folders = sorted(calls.iterdir())
    # At random: every other call would be every other firm, which the price history learns too.
    late = np.random.default_rng(0).random(len(folders)) < 0.5
    for folder in np.array(folders)[late]:
        write_call(folder, ["Good afternoon."], np.ones((1, 29)))
        later = (prices["entity"] == folder.name[9:]) & (prices["date"].str.replace("-", "") > folder.name[:8])
        prices.loc[later, "adj_close"] *= 1.1
    data = {"calls": calls, "prices": write(tmp_path / "prices.csv", prices)}
    metrics = tonecast.train("mdrm", model="greetings", data=data, run_dir=tmp_path / "run").metrics
    assert metrics["test/greetings/mse_3"] < 0.7 * metrics["test/price/mse_3"]

    # Unless the files give the hour.
    table = pd.DataFrame({"ticker": own.name[9:], "date": own.name[:8], "transcript": own} for own in folders)
    data["calls"] = write(tmp_path / "calls.csv", table.assign(time=np.where(late, "AMC", "12:00")))
    metrics = tonecast.train("mdrm", model="greetings", data=data, run_dir=tmp_path / "timed").metrics
    assert metrics["test/greetings/mse"] == pytest.approx(metrics["test/price/mse"])


def test_outputs_are_trusted_only_as_far_as_validation_bears_out():
    random = np.random.default_rng(0)
    outputs, noise = random.normal(size=(2, 2000, 4))
    assert trusted_share(outputs, 0.5 * outputs + noise) == pytest.approx(0.49, abs=0.03)
    assert np.median([trusted_share(outputs, random.normal(size=outputs.shape)) for _ in range(20)]) == 0


@pytest.fixture(scope="module")
def sample_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    done = command("train.py", "experiment=mdrm", "run_dir=run", cwd=folder, cold=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "SIMULATED" in done.stdout
    return tonecast.load(folder / "run")


def test_the_sample_run_finds_the_words_and_the_voice(sample_run, open_page):
    gains = sample_run.table("gains")
    assert set(gains.query("horizon < 30")["verdict"]) == {"adds"}
    assert set(gains["source"]) == {"words", "voice", "both", "network"}
    errors = sample_run.table("volatility").set_index("model")
    assert {"mdrm_text", "mdrm_audio", "price", "constant", "past", "firm_mean", "tfidf"} < set(errors.index)
    assert errors["mse"].idxmin() == "mdrm"
    assert errors["coverage"].between(0.9, 0.99).all()
    raising = sample_run.table("sentences").query("effect > 0")["text"]
    assert raising.str.contains("visibility|uncertain|risk|do not know").mean() >= 0.8

    page = open_page(sample_run.path / "report.html")
    assert re.match(r"Yes, there is a gain from words at 3, .* from voice at 3,", page.locator(".verdict").inner_text())
    assert page.evaluate("document.documentElement.scrollWidth") <= 1200


def test_the_gain_vanishes_when_calls_are_shuffled(tmp_path, calls_run, call_files, quick_mdrm):
    run = tonecast.train("mdrm", quick_mdrm, FIXED_DATES, "data.shuffle=true", data=call_files, run_dir=tmp_path)
    assert run.metrics["test/price/mse"] == calls_run.metrics["test/price/mse"]
    assert calls_run.metrics["test/both/gain"] > 0.15
    assert max(abs(run.metrics[f"test/{source}/gain"]) for source in ("words", "voice", "both")) < 0.03
    assert "adds" not in set(run.table("gains")["verdict"])


def test_changing_the_future_changes_no_earlier_forecast(tmp_path, calls_run, call_files, quick_mdrm):
    cut, calls = "2022-05-16", shutil.copytree(call_files["calls"], tmp_path / "calls")
    for folder in (own for own in calls.iterdir() if own.name[:8] > cut.replace("-", "")):
        write_call(folder, ["Everything is on fire."], np.ones((1, 29)))
    prices = pd.read_csv(call_files["prices"])
    prices.loc[prices["date"] > cut, "adj_close"] *= np.random.default_rng(0).uniform(
        0.9, 1.1, (prices["date"] > cut).sum()
    )
    data = {"calls": calls, "prices": write(tmp_path / "prices.csv", prices)}
    changed = tonecast.train("mdrm", quick_mdrm, FIXED_DATES, data=data, run_dir=tmp_path / "run")
    both = calls_run.predictions.merge(changed.predictions, on=["model", "id", "horizon", "time"])
    gap = (both[["prediction_x", "high_x"]] - both[["prediction_y", "high_y"]].to_numpy()).abs().max(axis=1)
    earlier = both["time"] < "2022-05-17 12:00Z"
    assert (both["label_time_x"][earlier] > "2022-05-18").any()
    assert gap[earlier].max() < 1e-5 < gap[~earlier].median()


def test_predict_gives_what_the_run_recorded_from_past_prices_alone(tmp_path, calls_run, call_files):
    recorded = forecasts(calls_run)
    name = recorded.index[-1][0]
    prices = pd.read_csv(call_files["prices"]).query("entity == @name[9:]")
    known = write(tmp_path / "prices.csv", prices[prices["date"].str.replace("-", "") <= name[:8]])
    moved = shutil.copytree(calls_run.path / "model", tmp_path / "model")
    words = [f"run={moved}", f"input={call_files['calls'] / name}", f"prices={known}", "output=out.csv"]
    done = command("predict.py", *words, cwd=tmp_path, env={"TONECAST_CACHE": tmp_path / "empty"})
    assert done.returncode == 0, done.stderr
    columns, out = ["prediction", "low", "high"], pd.read_csv(tmp_path / "out.csv", index_col=["id", "horizon"])
    assert np.allclose(out[columns], recorded.loc[out.index, columns], atol=5e-3)
    assert out.index.tolist() == [(name, horizon) for horizon in (3, 7, 15, 30)]


def test_a_call_with_no_audio_is_forecast_and_one_with_no_prices_is_left_empty(tmp_path, calls_run, call_files):
    texts = {"calm": "We are pleased with demand. " * 12, "doubtful": "There is a serious risk around demand. " * 12}
    paths = [write(tmp_path / f"{name}.txt", text) for name, text in texts.items()]
    prices = pd.read_csv(call_files["prices"])
    calls = pd.DataFrame({"ticker": ["NONE", "SIM01", "SIM01"], "date": ["2022-06-01", "2022-06-01", "2022-06-02"]})
    out = calls_run.predict(calls.assign(transcript=[paths[0], *paths]), prices=prices)
    none, calm, doubtful = out["prediction"].to_numpy().reshape(3, 4)
    assert np.isnan(none).all()
    assert doubtful.mean() > calm.mean() + 0.2
    assert (out["low"] < out["prediction"])[4:].all()
    with pytest.raises(InputError, match="prices=PATH"):
        calls_run.predict(paths[0])
    with pytest.raises(InputError, match=r"Prices must cover .* 20220601_SIM01"):
        calls_run.predict(calls[1:2].assign(transcript=paths[0]), prices=prices[prices["date"] < "2022-06-01"])


@pytest.mark.parametrize("model", ["price", "past", "tfidf"])
def test_a_baseline_can_be_served(tmp_path, call_files, model):
    run = tonecast.train("mdrm", model=model, data=call_files, run_dir=tmp_path)
    again = tonecast.load(run).predict(call_files["calls"], prices=call_files["prices"]).set_index(["id", "horizon"])
    recorded = forecasts(run, model)
    assert np.allclose(again.loc[recorded.index, "prediction"], recorded["prediction"])
    gains, report = tonecast.load(run).table("gains"), (tmp_path / "report.html").read_text()
    assert set(gains["model"]) == {model}
    assert gains["base"].iloc[0] in (("past", "firm_mean", "constant") if model == "price" else ("price",))
    assert "no baseline" not in report
    assert ("The calls were not tested" in report) == (model != "tfidf")


def test_a_reused_model_is_judged_only_after_all_that_it_learnt_from(tmp_path, calls_run, call_files):
    dates = ["data.val_from=2020-03-01", "data.test_from=2021-06-01"]
    other = tmp_path / "calls"
    for folder in call_files["calls"].iterdir():
        # Other firms' calls, which it has never seen, in the years that it has.
        shutil.copytree(folder, other / folder.name.replace("SIM", "NEW"))
    prices = write(tmp_path / "prices.csv", call_files["prices"].read_text().replace("SIM", "NEW"))
    run = tonecast.train(
        "mdrm", dates, ALONE, data={"calls": other, "prices": prices}, from_run=calls_run, run_dir=tmp_path / "run"
    )
    assert forecasts(run)["time"].min() > calls_run.fitted_on["label_time"].max()


def test_the_paper_has_a_network_a_horizon_and_says_what_flatters(tmp_path, call_files, quick_mdrm):
    run = tonecast.train("mdrm_paper", quick_mdrm, ALONE, "trainer.max_epochs=2", data=call_files, run_dir=tmp_path)
    assert run.predictor.covers == [[0], [1], [2], [3]]
    assert run.predictor.base.columns == []
    report = (tmp_path / "report.html").read_text()
    assert "These splits have no gaps" in report
    assert "the window holds day 0" in report


def test_two_ranks_and_a_restart_change_nothing(tmp_path, call_files, quick_mdrm, monkeypatch):
    options = [*quick_mdrm, *ALONE, "model.members=2", "model.text_dropout=0", "model.audio_dropout=0"]
    options += ["trainer.max_epochs=2", "trainer.precision=fp32", "trainer.accelerator=cpu"]

    def train(name, *added):
        return forecasts(tonecast.train("mdrm", options, added, data=call_files, run_dir=tmp_path / name))["prediction"]

    whole, save = train("whole"), AtomicFiles.save_checkpoint
    assert (whole - forecasts(tmp_path / "whole", "price")["prediction"]).std() > 0.02
    assert np.allclose(train("two", "trainer.devices=2"), whole, atol=1e-3)

    def die_in_the_second_network(self, checkpoint, path, **named):
        save(self, checkpoint, path, **named)
        if path.parent.name == "2" and checkpoint["global_step"] == 9:
            raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(tonecast.InputError, match="Memory ran out"):
        patch.setattr(AtomicFiles, "save_checkpoint", die_in_the_second_network)
        train("broken", "trainer.checkpoint_seconds=0")
    assert np.allclose(train("broken"), whole, atol=1e-6)


def test_the_reports_sentences_reach_wandb_only_on_request(tmp_path, calls_run, call_files, quick_mdrm):
    run, quoted = shutil.copytree(calls_run, tmp_path / "run"), calls_run.table("sentences")["text"][0]
    assert quoted in (run / "report.html").read_text()
    for asked in (False, True):
        logger = ["logger=wandb", f"logger.upload_texts={asked}", f"logger.group=is{asked}"]
        tonecast.train("mdrm", quick_mdrm, FIXED_DATES, logger, data=call_files, run_dir=run)
        (session,) = (own for own in sessions(run) if own.run.run_group == f"is{asked}")
        assert (quoted.encode() in session.everything_sent()) == asked


def test_the_sweep(tmp_path, call_files, quick_mdrm):
    files = [f"data.{role}={path}" for role, path in call_files.items()]
    words = ["-m", "sweep=mdrm", "hydra.sweeper.n_trials=2", "run_dir=sweep", *quick_mdrm, *ALONE, *files]
    done = command("train.py", *words, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    board = pd.read_csv(tmp_path / "sweep/leaderboard.csv")
    best = tonecast.load(tmp_path / "sweep" / board["runs"][0])
    assert board["val/mse"].min() == board["val/mse"][0] == pytest.approx(best.metrics["val/mdrm/mse"])

"""The real clients, offline."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, command, curves
from omegaconf import OmegaConf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from wandb_files import sessions

import tonecast
from tonecast import InputError
from tonecast.runs.publishing import QUOTING

WANDB = ["logger=wandb", "logger.offline=true"]


def test_wandb_gets_the_run_but_not_the_texts_or_the_model(tmp_path, brief, sample):
    run = tonecast.train("bvanet", brief, WANDB, "logger.tags=[mine]", run_dir=tmp_path / "run")
    (session,) = sessions(run.path)
    assert (session.run.project, session.run.display_name, list(session.run.tags)) == ("tonecast", "run", ["mine"])
    assert (session.exit_code, session.config["model"]["batch_size"]) == (0, 16)
    for curve in ("train/loss", "val/loss"):
        assert session.series(f"bert-0/{curve}") == pytest.approx(curves(run)[curve].dropna().tolist())
    assert {name: session.series(name) for name in run.metrics} == {name: [own] for name, own in run.metrics.items()}
    assert session.series("tables/confusion.nrows") == [3]
    for key, file in {"report": "report.html", "figures/calibration": "figures/calibration.svg"}.items():
        uploaded = (session.folder / "files" / session.series(f"{key}.path")[0]).read_text()
        assert uploaded == QUOTING.sub("", (run.path / file).read_text())
    assert {"report.html", "tables/confusion.tex"} <= {entry.path for entry in session.artifacts["results"]}

    texts, sent = [*sample.labelled["text"][:200], *sample.news["text"][:499]], session.everything_sent()
    assert not [text for text in texts if text.encode() in sent]
    assert "model" not in session.artifacts

    tonecast.train("bvanet", brief, WANDB, "logger.tags=[mine]", run_dir=run)
    assert len(sessions(run.path)) == 1
    tonecast.train("bvanet", brief, WANDB, logger={"upload_texts": True, "upload_model": True}, run_dir=run)
    asked = next(each for each in sessions(run.path) if each.folder != session.folder)
    assert asked.run.run_id == session.run.run_id
    assert texts[-1].encode() in asked.everything_sent()
    assert "model.safetensors" in {entry.path for entry in asked.artifacts["model"]}
    staged = [Path(entry.local_path) for entries in asked.artifacts.values() for entry in entries if entry.local_path]
    assert {(path.is_relative_to(run.path), path.is_file()) for path in staged} == {(True, True)}


def test_a_classical_model_and_its_var_are_tracked_and_only_on_request(tmp_path, own_files):
    run = tonecast.train("bvanet", model="svm", data=own_files, run_dir=tmp_path)
    assert not list(tmp_path.rglob("*wandb*"))
    tonecast.train("bvanet", WANDB, model="svm", data=own_files, run_dir=tmp_path)
    (session,) = sessions(tmp_path)
    assert session.series("var/SIM-A/p_holm") == [run.metrics["var/SIM-A/p_holm"]]
    assert session.series("tables/sentiment_daily.nrows") == [len(run.table("sentiment_daily"))]


def test_a_crash_shows_as_failed(tmp_path, brief):
    with pytest.raises(InputError, match="diverged"):
        tonecast.train("bvanet", brief, WANDB, "model.learning_rate=1e12", run_dir=tmp_path)
    assert [session.exit_code for session in sessions(tmp_path)] == [1]


def test_the_wandb_sweep_file_drives_the_same_command(tmp_path, brief):
    """As an agent fills it in. Registering the sweep takes W&B's server."""
    sweep = OmegaConf.to_container(OmegaConf.load(ROOT / "scripts/wandb_sweep.yaml"))
    drawn = [f"{key}={own.get('max') or own['values'][0]}" for key, own in sweep["parameters"].items()]
    words = [word for word in sweep["command"] if not word.startswith("${")]
    assert sweep["command"][-1] == "${args_no_hyphens}"
    own = ["data=news", *(word for word in brief if word.startswith(("data", "model.encoder")))]
    done = command(sweep["program"], *words, *drawn, *own, cwd=tmp_path, env={"WANDB_RUN_ID": "chosen12"})
    assert done.returncode == 0, done.stderr
    (session,) = sessions(tmp_path)
    assert session.run.run_id == "chosen12"
    assert session.series(sweep["metric"]["name"]) == session.series("val/bert/log_loss") != []
    assert sweep["metric"]["goal"] == "minimize"


def test_tensorboard_gets_a_finished_runs_curves(tmp_path, brief, unbroken):
    run = tonecast.train("bvanet", brief, "logger=tensorboard", run_dir=shutil.copytree(unbroken, tmp_path / "run"))
    events = EventAccumulator(str(run.path / "logs/tensorboard")).Reload()
    losses = pd.Series({event.step: event.value for event in events.Scalars("bert-0/val/loss")})
    assert losses.to_dict() == pytest.approx(curves(run).set_index("step")["val/loss"].dropna().to_dict())
    assert events.Scalars("test/svm/accuracy")[0].value == pytest.approx(run.metrics["test/svm/accuracy"])

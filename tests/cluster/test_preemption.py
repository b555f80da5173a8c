import random
import signal
import time

import pytest
import torch
from helpers import assert_same_predictions, command, curves, ended, launched, wait_for

import tonecast
from tonecast.models.bert import BertClassifier
from tonecast.models.checkpoints import AtomicFiles
from tonecast.models.svm import TfidfSvm
from tonecast.signals import handling

CHECKPOINT = "checkpoints/bert-0/last.ckpt"


class PulledPlug(BaseException):
    pass


def test_five_kills_change_nothing(tmp_path, brief, unbroken):
    run, draw = tmp_path / "run", random.Random(0)
    words = ["train.py", "experiment=bvanet", *brief, "trainer.checkpoint_seconds=0", f"run_dir={run}"]

    def being_written(process):
        return list(run.glob(f"checkpoints/bert-0/.last.ckpt.{process.pid}.partial"))

    steps, torn = [], 0
    for kill in range(5):
        with launched(*words, cwd=tmp_path) as process:
            wait_for(lambda own=process: being_written(own) and (run / CHECKPOINT).exists(), process, pause=0.001)
            time.sleep(draw.uniform(0.1, 0.6) if kill % 2 else 0)
            process.kill()
            assert ended(process).returncode == -signal.SIGKILL
        torn += bool(being_written(process))
        steps.append(torch.load(run / CHECKPOINT, weights_only=True)["global_step"])
    assert torn
    assert steps == sorted(steps)

    assert f"Going on from the checkpoint at step {steps[-1]}." in command(*words, cwd=tmp_path).stdout
    assert_same_predictions(run, unbroken, 1e-6)
    assert not [*run.rglob("*.partial"), *run.rglob("*.ckpt")]


@pytest.mark.parametrize(
    "options",
    [
        ["trainer.max_epochs=30", "trainer.patience=1"],
        ["trainer.max_steps=7", "+trainer.val_check_interval=2"],
    ],
)
def test_training_can_go_on_from_every_step(tmp_path, brief, monkeypatch, options):
    """At an epoch's start and end, after validation and before an early stop, where Lightning's loops are delicate."""
    options = [*brief, "data.news=null", "model.batch_size=54", "baselines=null", "tasks=null", *options]
    whole = tonecast.train("bvanet", options, run_dir=tmp_path / "whole")
    save, steps = AtomicFiles.save_checkpoint, []

    def save_and_die(self, checkpoint, *arguments, **named):
        save(self, checkpoint, *arguments, **named)
        steps.append(checkpoint["global_step"])
        raise PulledPlug

    monkeypatch.setattr(AtomicFiles, "save_checkpoint", save_and_die)
    while not (tmp_path / "run/run.json").exists():
        try:
            tonecast.train("bvanet", options, "trainer.checkpoint_seconds=0", run_dir=tmp_path / "run")
        except PulledPlug:
            assert len(steps) < 90
    assert steps == list(range(1, curves(whole)["step"].max()))
    assert tonecast.load(tmp_path / "run").record["notes"] == whole.record["notes"]
    assert_same_predictions(tmp_path / "run", whole, 1e-6)


def test_sigterm_saves_a_checkpoint_on_two_ranks(tmp_path, stoppable, unbroken_on_two):
    with launched("train.py", *stoppable, "run_dir=run", cwd=tmp_path) as process:
        wait_for((tmp_path / "run/logs/bert-0/metrics.csv").exists, process)
        process.terminate()
        done = ended(process)
    assert (done.returncode, done.stderr) == (143, "Stopped. The same command goes on from here.\n")
    assert "Going on from the checkpoint" in command("train.py", *stoppable, "run_dir=run", cwd=tmp_path).stdout
    assert_same_predictions(tmp_path / "run", unbroken_on_two, 1e-6)


def test_ctrl_c_is_passed_on_to_the_caller(tmp_path, brief, monkeypatch):
    monkeypatch.setattr(AtomicFiles, "save_checkpoint", lambda *_, **__: signal.raise_signal(signal.SIGINT))
    # A job in the background starts with Ctrl-C ignored.
    with handling(SIGINT=signal.default_int_handler):
        with pytest.raises(KeyboardInterrupt):
            tonecast.train("bvanet", brief, "trainer.checkpoint_seconds=0", run_dir=tmp_path)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_finished_model_is_kept_with_its_notes(tmp_path, brief, unbroken, monkeypatch):
    def die(*_):
        raise PulledPlug

    with monkeypatch.context() as patch, pytest.raises(PulledPlug):
        patch.setattr(TfidfSvm, "fit", die)
        tonecast.train("bvanet", brief, run_dir=tmp_path)
    monkeypatch.setattr(BertClassifier, "fit", die)
    monkeypatch.setattr("tonecast.models.bert_predictor.BertPredictor.predict", die)
    run = tonecast.train("bvanet", brief, run_dir=tmp_path)
    assert run.predictions.equals(unbroken.predictions)
    assert (run.record["notes"], run.metrics) == (unbroken.record["notes"], unbroken.metrics)


def test_a_damaged_checkpoint_is_set_aside(tmp_path, brief, unbroken, monkeypatch, capsys):
    def save_rubbish(self, checkpoint, path, **_):
        path.parent.mkdir(parents=True)
        path.write_bytes(b"PK\x03\x04 and no more")
        raise PulledPlug

    with monkeypatch.context() as patch, pytest.raises(PulledPlug):
        patch.setattr(AtomicFiles, "save_checkpoint", save_rubbish)
        tonecast.train("bvanet", brief, "trainer.checkpoint_seconds=0", run_dir=tmp_path)
    assert tonecast.train("bvanet", brief, run_dir=tmp_path).predictions.equals(unbroken.predictions)
    assert "last.ckpt is damaged" in capsys.readouterr().out

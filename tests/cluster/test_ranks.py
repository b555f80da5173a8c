"""Real processes, joined by gloo."""

import os
import signal
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import (
    ROOT,
    assert_same_predictions,
    command,
    descendants,
    ended,
    free_port,
    gone,
    launched,
    started,
    wait_for,
    write,
)

import tonecast
from tonecast import ranks


@pytest.fixture(scope="module")
def exact(brief):
    """With no dropout, whose draws differ by rank, the number of ranks may change nothing but rounding."""
    return [*brief, "model.dropout=0"]


@pytest.fixture(scope="module")
def alone(exact, tmp_path_factory):
    return tonecast.train("bvanet", exact, run_dir=tmp_path_factory.mktemp("alone"))


def assert_as_alone(folder, alone, devices):
    (run,) = map(tonecast.load, (folder / "runs").iterdir())
    assert f"Networks were trained and run on {devices} devices." in run.record["notes"]
    assert_same_predictions(run, alone, 1e-3)


def test_two_devices_train_as_one_does(tmp_path, exact, alone):
    done = command("train.py", "experiment=bvanet", *exact, "trainer.devices=2", "+trainer.strategy=ddp", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert_as_alone(tmp_path, alone, 2)
    assert [done.stdout.count(once) for once in ("Fitting the SVM", "Epoch 1:", "Report:")] == [1, 1, 1]


def test_torchrun(tmp_path, exact, alone):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    with started([*torchrun, ROOT / "train.py", "experiment=bvanet", *exact], tmp_path) as process:
        done = ended(process)
    assert done.returncode == 0, done.stderr
    assert_as_alone(tmp_path, alone, 2)


def on_two_nodes(folders, first, second):
    env = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    with (
        launched("train.py", "trainer.num_nodes=2", *first, cwd=folders[0], env=env | {"NODE_RANK": 0}) as one,
        launched("train.py", "trainer.num_nodes=2", *second, cwd=folders[1], env=env | {"NODE_RANK": 1}) as other,
    ):
        return ended(one), ended(other)


def test_two_nodes_of_two_devices_need_no_disk_in_common(tmp_path, tmp_path_factory, exact, alone):
    words, elsewhere = ["experiment=bvanet", *exact, "trainer.devices=2"], tmp_path_factory.mktemp("node")
    first, second = on_two_nodes([tmp_path, elsewhere], words, words)
    assert (first.returncode, second.returncode, second.stdout) == (0, 0, ""), first.stderr + second.stderr
    assert_as_alone(tmp_path, alone, 4)
    assert not list(elsewhere.iterdir())


@pytest.mark.parametrize(
    "first, second, message",
    [("data.news=none.csv", "data.news=none.csv", "there is no file"), ("seed=0", "seed=1", "different options")],
)
def test_a_mistake_ends_every_node(tmp_path, first, second, message):
    common = ["experiment=bvanet", "model=svm", "trainer.accelerator=cpu"]
    nodes = on_two_nodes([tmp_path, tmp_path], [*common, first], [*common, second])
    assert [(node.returncode, len(node.stderr.splitlines())) for node in nodes] == [(1, 1), (1, 1)], nodes
    assert message in nodes[0].stderr


def test_499_rows_score_the_same_on_one_process_and_on_two(tmp_path, own_run, sample):
    rows = pd.DataFrame({"text": [f"{text} {place}" for place, text in enumerate(sample.news["text"][:499])]})
    words = [f"run={own_run.path}", f"input={write(tmp_path / 'in.csv', rows)}", "output=out.csv"]
    done = command("predict.py", *words, "trainer.devices=2", "accelerator=cpu", "precision=fp32", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    two, one = pd.read_csv(tmp_path / "out.csv"), tonecast.load(own_run, "cpu", "fp32").predict(rows)
    assert two[["text", "prediction"]].equals(one[["text", "prediction"]])
    assert two["score"].nunique() > 490
    assert np.allclose(two.select_dtypes("float"), one.select_dtypes("float"), rtol=0, atol=1e-5)


def test_python_starts_its_own_ranks_and_leaves_nothing_behind(tmp_path, own_run):
    """With fewer rows than ranks, and in whatever precision the machine is quickest."""
    before, news = dict(os.environ), write(tmp_path / "news.csv", {"text": ["Arvane beats forecasts"]})
    trainer = {"devices": 2, "accelerator": "cpu"}
    run = tonecast.train("bvanet", trainer=trainer, data={"news": news}, from_run=own_run, run_dir=tmp_path / "run")
    assert run.predictions["score"].item() == pytest.approx(own_run.predict("Arvane beats forecasts")["score"].item())
    assert (ranks.size(), dict(os.environ)) == (1, before)


def test_a_killed_rank_ends_the_run_which_goes_on_with_fewer(tmp_path, exact, alone):
    words = ["experiment=bvanet", *exact, "trainer.checkpoint_seconds=0", "run_dir=run"]
    with launched("train.py", *words, "trainer.devices=2", cwd=tmp_path) as process:
        wait_for((tmp_path / "run/checkpoints/bert-0/last.ckpt").exists, process)
        (rank,) = descendants(process)
        rank.send_signal(signal.SIGKILL)
        done = ended(process)
    assert done.returncode == 1
    assert "Rank 1 was killed by SIGKILL" in done.stderr
    assert "Traceback" not in done.stderr
    assert_same_predictions(tonecast.train("bvanet", exact, run_dir=tmp_path / "run"), alone, 1e-3)


def test_ranks_do_not_outlive_rank_0(tmp_path, brief):
    with launched("train.py", "experiment=bvanet", *brief, "trainer.devices=2", cwd=tmp_path) as process:
        others = wait_for(lambda: descendants(process), process)
        process.kill()
        assert wait_for(lambda: gone(others))


def test_ranks_are_dealt_like_token_counts(monkeypatch):
    monkeypatch.setattr(ranks, "size", lambda: 4)
    sizes = np.random.default_rng(0).lognormal(4, 0.8, 64).astype(int)
    hands = ranks.deal(sizes.tolist())
    assert sorted(place for hand in hands for place in hand) == list(range(64))
    loads = [sizes[hand].sum() for hand in hands]
    assert max(loads) < 1.02 * min(loads)

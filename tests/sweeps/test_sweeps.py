import re
import shlex

import numpy as np
import optuna
import pandas as pd
import pytest
from helpers import command, descendants, experiment, gone, launched, wait_for, write
from wandb_files import sessions

import tonecast
from tonecast import InputError
from tonecast.runs.spreadsheets import unguarded


def board(folder, name="leaderboard"):
    (path,) = folder.rglob(f"{name}.csv")
    return unguarded(pd.read_csv(path))


def runs_in(folder):
    return [tonecast.load(path.parent) for path in sorted(folder.rglob("run.json"))]


def study_in(folder):
    (path,) = folder.rglob("study.db")
    (name,) = optuna.get_all_study_names(f"sqlite:///{path}")
    return optuna.load_study(study_name=name, storage=f"sqlite:///{path}")


@pytest.fixture
def classical(own_files):
    return ["-m", "experiment=bvanet", "model=svm", *(f"data.{role}={path}" for role, path in own_files.items())]


def test_three_trials_of_two_ranks_give_three_folders_and_three_wandb_runs(tmp_path, brief, open_page):
    own = [word for word in brief if not word.startswith("model.learning_rate")]
    words = ["-m", "sweep=bvanet", "hydra.sweeper.n_trials=3", "trainer.devices=2", "logger=wandb", *own]
    done = command("train.py", *words, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    runs, tracked, ranked = runs_in(tmp_path), sessions(tmp_path), board(tmp_path)
    (home,) = tmp_path.glob("runs/*-sweep-*")
    assert (len(runs), len(tracked), len({session.run.run_id for session in tracked})) == (3, 3, 3)
    assert {(session.run.run_group, session.exit_code) for session in tracked} == {(home.name, 0)}
    for run in runs:
        assert "Networks were trained and run on 2 devices." in run.record["notes"]
        assert set(run.predictions["split"]) == {"val", "test"}
        assert set(run.record["skipped"]) == {"sentiment", "volume", "volatility", "var", "backtest"}
    losses = {run.path.name: run.metrics["val/bert/log_loss"] for run in runs}
    assert ranked["runs"].tolist() == sorted(losses, key=losses.get)
    assert study_in(home).best_value == pytest.approx(min(losses.values()))
    assert not [name for name in ranked if "test" in name]
    assert set(board(home, "metrics")["trial"]) == {ranked["trial"][0]}

    page = open_page(home / "leaderboard.html")
    assert page.locator(".verdict").inner_text().startswith(f"Trial {ranked['trial'][0]} is the best of 3")
    rerun = page.locator(".command").inner_text()
    assert rerun in done.stdout
    assert command(*shlex.split(rerun)[1:], "run_dir=best", cwd=tmp_path).returncode == 0
    best = tonecast.load(tmp_path / "best")
    assert best.metrics["val/bert/log_loss"] == pytest.approx(min(losses.values()))
    assert len(best.table("sentiment_daily"))


def test_seeds_give_full_runs_and_their_spread(tmp_path, classical):
    done = command("train.py", *classical, "seed=0,1,2", "run_dir=mine", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
    runs, metrics = runs_in(tmp_path), board(tmp_path, "metrics").set_index("metric")
    assert sorted(run.record["seed"] for run in runs) == [0, 1, 2]
    for name in ("test/svm/accuracy", "var/SIM-A/p_holm"):
        values = [run.metrics[name] for run in runs]
        assert metrics.loc[name, ["mean", "sd"]].tolist() == pytest.approx([np.mean(values), np.std(values, ddof=1)])
    assert re.search(r"train\.py -m experiment=bvanet .* seed=0,1,2\n", done.stdout)

    with pytest.raises(InputError, match="is a sweep's folder"):
        tonecast.load(tmp_path / "mine")
    page = (tmp_path / "mine/leaderboard.html").read_text()
    refused = command("train.py", *classical, "seed=0,1", "run_dir=mine", cwd=tmp_path)
    assert "differs in seeds" in refused.stderr
    assert (tmp_path / "mine/leaderboard.html").read_text() == page


def test_trials_compete_only_on_the_same_rows_and_the_rerun_keeps_the_sweep_files_settings(tmp_path, own_files):
    own = "# @package _global_\ndefaults: [override /experiment: bvanet, override /model: svm]\ndata: {val_share: 0.2}"
    write(tmp_path / "conf/sweep/mine.yaml", own)
    words = ["--config-dir=conf", "sweep=mine", f"data.labelled={own_files['labelled']}"]
    done = command("train.py", "-m", *words, "data.seed=0,1", "model.costs=[0.001],[1]", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert board(tmp_path)[["rows", "data.seed"]].to_numpy().tolist() == [[1, 0], [1, 0], [2, 1], [2, 1]]
    first, _ = re.findall(r"in full:\n  python (.*)", done.stdout)
    assert command(*shlex.split(first), "run_dir=best", cwd=tmp_path).returncode == 0
    best = tonecast.load(tmp_path / "best").metrics["val/svm/log_loss"]
    assert best == pytest.approx(board(tmp_path)["val/log_loss"][0])


def test_a_choice_over_seeds_uses_no_row_that_any_seed_tests(tmp_path, classical):
    words = ["seed=0,1", "model.costs=[0.001],[1]", "objective=val/svm/accuracy", "data.test_share=0.4"]
    assert command("train.py", *classical, *words, cwd=tmp_path).returncode == 0
    ranked = board(tmp_path)
    assert ranked["val/svm/accuracy"].is_monotonic_decreasing
    best = [tonecast.load(tmp_path / "runs" / name).predictions for name in ranked["runs"][0].split()]
    tested = set(pd.concat(best).query("split == 'test'")["id"])
    validated = [rows.query("split == 'val' and model == 'svm'") for rows in best]
    honest = [rows[~rows["id"].isin(tested)] for rows in validated]
    assert len(honest[0]) < 0.8 * len(validated[0])
    accuracy = np.mean([(rows["prediction"] == rows["target"]).mean() for rows in honest])
    assert ranked["val/svm/accuracy"][0] == pytest.approx(accuracy)


def test_the_objective_leaves_out_what_another_fold_tests():
    objective = experiment("model=svm", "trial=true", "objective=val/accuracy").objective
    predictions = pd.DataFrame(
        [("2015", "val", "a", "positive"), ("2015", "test", "b", "negative"), ("2016", "val", "b", "negative")],
        columns=["fold", "split", "id", "prediction"],
    ).assign(model="svm", target="positive", p_positive=0.5, p_negative=0.5)
    assert objective.value(predictions, "svm") == 1
    assert np.isnan(objective.value(predictions, "svm", {"a"}))


@pytest.mark.parametrize(
    "objective, message",
    [
        ("test/bert/accuracy", "not a validation metric"),
        ("var/SIM-A/p_holm", "not a validation metric"),
        ("val/acuracy", "Did you mean accuracy"),
        ("val/forest/auc", "none of the models"),
    ],
)
def test_a_wrong_objective_is_refused(objective, message):
    with pytest.raises(InputError, match=message):
        experiment("trial=true", f"objective={objective}")


TROUBLE = """
import os, signal, time
from dataclasses import dataclass
from pathlib import Path
from tonecast.models.majority import Majority

@dataclass(frozen=True)
class Troubled(Majority):
    trouble: str = "none"
    knob: float = 0

    def fit(self, data, fold, context):
        if self.trouble == "memory":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.trouble == "bug":
            raise ZeroDivisionError("a bug")
        if Path("hold").exists() and len(list(Path("runs").glob("*/run.json"))) == 2:
            Path("held").touch()
            time.sleep(600)
        return super().fit(data, fold, context)
"""


@pytest.fixture
def troubled(tmp_path, own_files):
    write(tmp_path / "troubled.py", TROUBLE)
    model = ["model=majority", "model._target_=troubled.Troubled", "baselines=null"]
    return ["-m", "experiment=bvanet", *model, f"data.labelled={own_files['labelled']}"], {"PYTHONPATH": tmp_path}


def test_trials_that_crash_are_marked_and_the_rest_go_on(tmp_path, troubled):
    words, env = troubled
    done = command("train.py", *words, "+model.trouble=memory,bug,none", "logger=wandb", cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    ranked = board(tmp_path).set_index("trial")
    assert ranked["state"].to_dict() == {2: "done", 0: "failed", 1: "failed"}
    assert "SIGKILL, as happens when memory runs out" in ranked["error"][0]
    assert ranked["error"][1] == "ZeroDivisionError: a bug"
    ends = {session.config["model"]["trouble"]: session.exit_code for session in sessions(tmp_path) if session.run}
    assert (ends["bug"], ends["none"]) == (1, 0)
    assert ends.get("memory") != 0

    failed = command("train.py", *words, "+model.trouble=memory,bug", cwd=tmp_path, env=env)
    assert (failed.returncode, failed.stderr.splitlines()[-1]) == (1, "Error: Every trial failed.")


def test_a_killed_study_goes_on_as_an_unbroken_one(tmp_path, tmp_path_factory, troubled):
    words, env = troubled
    words += ["+model.knob=interval(0,1)", "+model.trouble=none", "hydra.sweeper.n_trials=4"]
    hold = write(tmp_path / "hold", "")
    with launched("train.py", *words, cwd=tmp_path, env=env) as process:
        wait_for((tmp_path / "held").exists, process)
        others = descendants(process)
        process.kill()
        wait_for(lambda: gone(others))
    hold.unlink()
    assert "2 of 4 trials have ended" in command("train.py", *words, cwd=tmp_path, env=env).stdout
    whole = tmp_path_factory.mktemp("whole")
    assert command("train.py", *words, cwd=whole, env=env).returncode == 0
    assert board(tmp_path).equals(board(whole))
    assert board(whole)["+model.knob"].nunique() == len(runs_in(tmp_path)) == 4
    assert [trial.state.name for trial in study_in(tmp_path).trials] == ["COMPLETE"] * 4


def test_a_search_marks_failures_in_its_study(tmp_path, troubled):
    words, env = troubled
    done = command("train.py", *words, "+model.trouble=bug,none", "hydra.sweeper.n_trials=6", cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    tried = [trial for trial in study_in(tmp_path).trials if trial.state.name != "PRUNED"]
    states = sorted((trial.params["+model.trouble"], trial.state.name) for trial in tried)
    assert states == [("bug", "FAIL"), ("none", "COMPLETE")]

    (tmp_path / "moved").mkdir()
    (tmp_path / "runs").rename(tmp_path / "moved/runs")
    again = command(
        "train.py", *words, "+model.trouble=bug,none", "hydra.sweeper.n_trials=6", cwd=tmp_path / "moved", env=env
    )
    assert "2 of 2 trials have ended" in again.stdout
    assert board(tmp_path)["state"].tolist() == ["done", "failed"]


@pytest.mark.parametrize(
    "words, message",
    [
        (["sweep=bvanet"], "A sweep needs -m"),
        (["-m", "sweep=bvanet", "objective=test/bert/accuracy"], "not a validation metric"),
        (["-m", "sweep=bvanet", "seed=interval(0,9)"], "lucky one"),
        (["-m", "experiment=bvanet", "model.warmup=interval(0,1)"], "hydra.sweeper.n_trials"),
        (["-m", "experiment=bvanet", "model.batchsize=8,16"], "Did you mean model.batch_size?"),
        (["-m", "experiment=bvanet", "seed=0,1", "trainer.num_nodes=2"], "Start a sweep once"),
        (["experiment=bvanet", "hydra/launcher=submitit_slurm"], "A launcher needs -m"),
        (["-m", "seed=0,1"], "Name an experiment"),
    ],
)
def test_a_mistaken_sweep_gets_one_line_and_starts_nothing(tmp_path, words, message):
    done = command("train.py", *words, cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert message in done.stderr
    assert not list(tmp_path.iterdir())

"""Which folder a run gets, and whom a folder is refused to."""

import http.server
import shutil
import threading
import tomllib
from pathlib import Path

import pytest
from helpers import MINILM, ROOT, command, launched, wait_for, write

import tonecast
from tonecast import InputError
from tonecast.runs import identity


@pytest.fixture
def train(tmp_path, monkeypatch, sample):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "labelled.csv", sample.labelled[:150])
    usual = ["model=majority", "baselines=null", "tasks=null", "data.labelled=labelled.csv"]
    return lambda *overrides: tonecast.train("bvanet", usual, overrides).path


def written_at(run):
    return (run / "predictions.parquet").stat().st_mtime_ns


def test_the_same_run_is_found_again_and_not_redone(train, tmp_path):
    run = train()
    first = written_at(run)
    (tmp_path / "moved").mkdir()
    moved = shutil.copy("labelled.csv", tmp_path / "moved")
    assert train("seed=0", f"data.labelled={moved}", "trainer.checkpoint_seconds=5", "logger=tensorboard") == run
    assert written_at(run) == first


def test_settings_inputs_and_code_each_give_another_folder(train, tmp_path, sample, monkeypatch):
    runs = [train(), train("seed=1"), train("data.val_share=0.2")]
    write(tmp_path / "labelled.csv", sample.labelled[:151])
    runs.append(train())
    package = shutil.copytree(Path(tonecast.__file__).parent, tmp_path / "package")
    assert identity.source_digest(package) == identity.SOURCE
    with (package / "stats/splits.py").open("a") as file:
        file.write("CHANGED = True\n")
    monkeypatch.setattr(identity, "SOURCE", identity.source_digest(package))
    assert len({*runs, train()}) == 5


def test_every_dependency_that_can_change_a_result_is_in_the_identity(train, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    names = {item.partition(">")[0] for item in project["dependencies"] + project["optional-dependencies"]["audio"]}
    # Configuration, scheduling, file transfer and presentation.
    assert names - set(identity.LIBRARIES) == {
        "hydra-core", "omegaconf", "pydantic", "hydra-submitit-launcher", "submitit", "optuna", "sqlalchemy", "loky",
        "filelock", "fsspec", "huggingface-hub", "pooch", "jinja2", "matplotlib", "rich", "tensorboard", "wandb",
    }  # fmt: skip
    train("run_dir=run")
    get_version = identity.version
    monkeypatch.setattr(identity, "version", lambda name: "0" if name == "lightgbm" else get_version(name))
    with pytest.raises(InputError, match=r"differs in the code \(lightgbm\)"):
        train("run_dir=run")


def test_leftover_temporary_directories_are_removed(train):
    run = train()
    leftovers = [write(run / directory / ".abc.partial/.0.partial", "").parent for directory in (".", "tables")]
    assert train() == run
    assert not any(path.exists() for path in leftovers)


def test_fresh_does_it_again_and_spares_the_users_own_files(train):
    run = train()
    first, notes = written_at(run), write(run / "notes.txt", "mine")
    assert train("fresh=true") == run
    assert written_at(run) > first
    assert notes.read_text() == "mine"


def test_a_requeued_job_is_not_fresh_twice(train, monkeypatch):
    run = train()
    first = written_at(run)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    second = written_at(train("fresh=true"))
    assert first < second == written_at(train("fresh=true"))


@pytest.mark.parametrize("fresh", ["fresh=false", "fresh=true"])
def test_another_runs_folder_is_refused_by_the_difference(train, tmp_path, sample, fresh):
    first = written_at(train("run_dir=run"))
    with pytest.raises(InputError, match=r"differs in data\.val_share \(0\.1 there, 0\.2 here\)\. Name"):
        train("run_dir=run", "data.val_share=0.2", fresh)
    write(tmp_path / "labelled.csv", sample.labelled[:151])
    with pytest.raises(InputError, match=r"differs in the files of data\.labelled\. Name"):
        train("run_dir=run", fresh)
    assert written_at(tmp_path / "run") == first


def test_a_changed_encoder_or_reused_model_is_another_run(tmp_path, brief, unbroken, own_run):
    (given,) = (word.partition("=")[2] for word in brief if word.startswith("model.encoder"))
    encoder = shutil.copytree(given, tmp_path / "encoder")
    assert tonecast.train("bvanet", brief, {"model.encoder": encoder}, run_dir=unbroken).path == unbroken.path
    config = encoder / "config.json"
    config.write_text(config.read_text().replace("1e-12", "1e-6"))
    with pytest.raises(InputError, match=r"the files of model\.encoder"):
        tonecast.train("bvanet", brief, {"model.encoder": encoder}, run_dir=unbroken)

    news = {"data.news": write(tmp_path / "news.csv", {"text": ["Arvane beats forecasts"]})}
    tonecast.train("bvanet", news, from_run=unbroken, run_dir=tmp_path / "run")
    with pytest.raises(InputError, match="the files of from_run"):
        tonecast.train("bvanet", news, from_run=own_run, run_dir=tmp_path / "run")


def test_a_live_runs_folder_is_refused(tmp_path, brief):
    long = [*brief, "trainer.max_epochs=1000", "trainer.patience=1000"]
    with launched("train.py", "experiment=bvanet", *long, "run_dir=run", cwd=tmp_path) as process:
        wait_for((tmp_path / "run/config.yaml").exists, process)
        with pytest.raises(InputError, match="held by a process that is still running"):
            tonecast.train("bvanet", long, fresh=True, run_dir=tmp_path / "run")
        assert (tmp_path / "run/config.yaml").exists()


def test_after_prepare_a_run_asks_the_network_for_nothing(tmp_path, brief):
    asked = []

    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    words = ["experiment=bvanet", *brief, f"model.encoder={MINILM}", "trainer.max_steps=1"]
    words += ["model.layers=1", "data.news=null"]
    cache = {"HF_HUB_CACHE": tmp_path / "hub"}
    # A login node has no GPU, though the job will.
    done = command("train.py", *words, "prepare=true", "trainer.accelerator=cuda", cwd=tmp_path, env=cache, cold=True)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "runs").exists()
    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}
        done = command("train.py", *words, cwd=tmp_path, env=cache | hub, cold=True)
        assert (done.returncode, asked) == (0, []), done.stderr
        # The server does see a run that lacks its encoder.
        assert (
            command("train.py", *words, "model.encoder=a/b", cwd=tmp_path, env=cache | hub, cold=True).returncode == 1
        )
        server.shutdown()
    assert asked

"""Each trouble ends in a clear message and nothing that looks finished, or is recovered from."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, ended, started, write

import tonecast
from tonecast import InputError
from tonecast.cache import cached
from tonecast.readers import streams
from tonecast.runs.scoring import score_files

# Writing past this size fails as it does on a full disk.
FULL = """
import resource, runpy, sys
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, ({},) * 2)
runpy.run_path({!r}, None, "__main__")
"""


@pytest.fixture(scope="module")
def svm_run(own_files, tmp_path_factory):
    options = {"data.labelled": own_files["labelled"], "tasks": None}
    return tonecast.train("bvanet", "model=svm", options, run_dir=tmp_path_factory.mktemp("svm"))


def predict(run, given, output, **options):
    usual = {"trainer": {"accelerator": "cpu", "precision": None}, "columns": {}, "prices": None, "paragraphs": False}
    score_files(usual | {"run": run.path, "input": given, "output": output, "trust": False} | options)


def on_a_full_disk(size, script, *words, cwd):
    with started([sys.executable, "-c", FULL.format(size, str(ROOT / script)), *words], cwd) as process:
        done = ended(process)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert "for want of room" in done.stderr


def test_a_full_disk_leaves_nothing_that_looks_finished_and_the_run_goes_on(tmp_path, own_files):
    words = ["model=svm", f"data.labelled={own_files['labelled']}", f"run_dir={tmp_path / 'run'}"]
    on_a_full_disk(30_000, "train.py", "experiment=bvanet", *words, cwd=tmp_path)
    assert not {"run.json", "report.html", "metrics.json", "tonecast.json"} & {
        path.name for path in tmp_path.rglob("*")
    }
    assert tonecast.train("bvanet", words).metrics["test/svm/auc"] > 0.8
    on_a_full_disk(30_000, "predict.py", "run=run", f"input={own_files['news']}", "output=out/a.csv", cwd=tmp_path)
    assert not list((tmp_path / "out").iterdir())


def test_a_loss_that_is_not_a_number_stops_the_run(tmp_path, brief):
    with pytest.raises(InputError, match="diverged"):
        tonecast.train("bvanet", brief, "model.learning_rate=1e30", run_dir=tmp_path)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("name", ["svm.safetensors", "terms.json", "tonecast.json"])
def test_a_damaged_model_is_named(tmp_path, svm_run, name):
    file = shutil.copytree(svm_run.path / "model", tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(InputError, match="damaged"):
        tonecast.load(tmp_path).predict("Profit is up")


def test_a_damaged_encoder_is_named(tmp_path, small_encoder, own_files):
    weights = shutil.copytree(small_encoder, tmp_path / "encoder") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:9000])
    with pytest.raises(InputError, match="cannot be loaded"):
        tonecast.train(
            "bvanet", {"model.encoder": weights.parent, "data.labelled": own_files["labelled"]}, prepare=True
        )


def test_runs_that_share_a_cache_work_once_and_a_flipped_bit_is_caught(tmp_path, monkeypatch):
    monkeypatch.setenv("TONECAST_CACHE", str(tmp_path))
    made = []

    def fetch(_=None):
        return cached("kind", ["key"], lambda places: [made.append(1) or np.arange(99.0)])[0].tolist()

    with ThreadPoolExecutor(4) as pool:
        assert (list(pool.map(fetch, range(4))), made) == ([list(range(99))] * 4, [1])
    content = bytearray((entry := tmp_path / "kind/key.npy").read_bytes())
    content[-50] ^= 1
    entry.write_bytes(content)
    assert (fetch(), made) == (list(range(99)), [1, 1])


@pytest.mark.parametrize(
    "change",
    [
        {"class": "tonecast.models.svm.Path"},
        {"class": "tonecast.models.nothing.Here"},
        {"reader": {"class": "subprocess.Popen", "options": {"args": "true"}}},
    ],
)
def test_someone_elses_run_names_no_code_of_theirs(tmp_path, svm_run, change):
    write(
        shutil.copytree(svm_run.path / "model", tmp_path / "model") / "tonecast.json", json.dumps(svm_run.card | change)
    )
    with pytest.raises(InputError, match="The run serves"):
        tonecast.load(tmp_path).predict("Profit is up")


def test_a_pickle_needs_trust(tmp_path, svm_run):
    write(shutil.copytree(svm_run.path / "model", tmp_path / "model") / "pytorch_model.bin", "")
    with pytest.raises(InputError, match="is a pickle"):
        tonecast.load(tmp_path).predict("Profit is up")
    assert len(tonecast.load(tmp_path, trust=True).predict("Profit is up")) == 1


def test_predict_spares_the_runs_own_files(svm_run, own_files):
    with pytest.raises(InputError, match="one of the run's own files"):
        predict(svm_run, own_files["news"], svm_run.path / "predictions.parquet")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_pieces_and_files_with_other_columns_make_one_table(tmp_path, svm_run, sample, monkeypatch, ending):
    monkeypatch.setattr(streams, "CHARACTERS_AT_ONCE", 2000)
    first = pd.DataFrame({"text": sample.news["text"][:200] + ',\n"said" he', "number": "one"})
    write(tmp_path / "in/a.csv", first)
    pd.DataFrame({"text": ["Arvane beats forecasts"], "number": 2, "late": "x"}).to_parquet(tmp_path / "in/b.parquet")
    predict(svm_run, tmp_path / "in", output := tmp_path / f"out.{ending}")
    table = getattr(pd, f"read_{ending}")(output)
    assert table["text"].tolist() == [*first["text"], "Arvane beats forecasts"]
    assert np.allclose(table["score"], svm_run.predict(table["text"])["score"])
    assert table[["number", "late", "file"]].iloc[-1].tolist() == ["2", "x", "b.parquet"]


def test_no_csv_holds_a_formula(tmp_path, svm_run, sample):
    formula = '=HYPERLINK("x")'
    predict(svm_run, write(tmp_path / "a.csv", {"text": [formula], "@change": ["-1.5"]}), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").iloc[0, :2].to_dict() == {"text": f"'{formula}", "'@change": -1.5}
    news = write(tmp_path / "news.csv", sample.news[:50].assign(text=f"{formula} beats forecasts", ticker="=A"))
    run = tonecast.train("bvanet", {"data.news": news}, "model=svm", from_run=svm_run, run_dir=tmp_path / "run")
    assert pd.read_csv(run.path / "tables/swings.csv")["text"][0].startswith("'=")
    assert run.table("swings")[["entity", "text"]].iloc[0].tolist() == ["=A", f"{formula} beats forecasts"]

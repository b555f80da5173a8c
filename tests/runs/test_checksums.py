"""A corrupt saved model raises InputError on every path that loads it, and is refitted on resume."""

import shutil

import pandas as pd
import pytest
from helpers import write

import tonecast
from tonecast import InputError
from tonecast.runs import runner
from tonecast.runs.checksums import compute_checksums, verify_checksums


def overwrite_tail(path):
    """The file keeps its size and its header, so its parser accepts it."""
    content = path.read_bytes()
    path.write_bytes(content[:-400] + bytes(400))


@pytest.fixture
def overrides(tmp_path, sample):
    labelled = write(tmp_path / "labelled.csv", sample.labelled[:150])
    return ["model=svm", "baselines=null", "tasks=null", f"data.labelled={labelled}"]


def test_overwritten_weights_are_rejected_by_every_entry_point(tmp_path, overrides):
    path = tonecast.train("bvanet", overrides, run_dir=tmp_path / "run").path
    overwrite_tail(path / "model/svm.safetensors")
    for load_model in (
        lambda: tonecast.load(path).predict("Profit is up"),
        lambda: tonecast.load(shutil.copytree(path / "model", tmp_path / "copy")).predict("Profit is up"),
        lambda: tonecast.train("bvanet", overrides, from_run=path, run_dir=tmp_path / "new"),
        lambda: tonecast.train("bvanet", {"model.encoder": path}, run_dir=tmp_path / "new"),
        lambda: tonecast.train("isc", {"model.encoder": path / "model"}, run_dir=tmp_path / "new"),
        lambda: tonecast.train("bvanet", overrides, run_dir=path),
    ):
        with pytest.raises(InputError, match=r"svm\.safetensors is damaged: its SHA-256"):
            load_model()
    assert not (tmp_path / "new").exists()
    assert len(tonecast.train("bvanet", overrides, fresh=True, run_dir=path).predict("Profit is up")) == 1


def test_resumed_run_refits_a_corrupt_model(tmp_path, overrides, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runner, "analyse", interrupt)
        tonecast.train("bvanet", overrides, run_dir=tmp_path / "run")
    expected = tonecast.load(tmp_path / "run").predict("Profit is up")
    overwrite_tail(tmp_path / "run/model/svm.safetensors")
    actual = tonecast.train("bvanet", overrides, run_dir=tmp_path / "run").predict("Profit is up")
    pd.testing.assert_frame_equal(actual, expected)


def test_nested_files_are_required_and_added_files_are_ignored(tmp_path):
    weights, fitted_on = write(tmp_path / "encoder/weights", "1"), write(tmp_path / "fitted_on.parquet", "2")
    metadata = {"checksums": compute_checksums(tmp_path)}
    write(tmp_path / "README.md", "Notes")
    fitted_on.unlink()
    verify_checksums(tmp_path, metadata)
    weights.unlink()
    with pytest.raises(InputError, match="encoder/weights is missing"):
        verify_checksums(tmp_path, metadata)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda text: "",
        lambda text: text[: len(text) // 2],
        lambda text: text[: text.index("Tree=1")],
        lambda text: text[:-100],
        lambda text: text[: len(text) // 2] + "\0" * 200 + text[len(text) // 2 + 200 :],
        lambda text: text.replace("leaf_value=", "xxxxxxxxxx=", 1),
    ],
)
def test_corrupt_trees_without_checksums_raise_input_error(tmp_path, get_released_run, corrupt):
    trees = shutil.copytree(get_released_run("earnings") / "model", tmp_path / "model") / "trees.txt"
    trees.write_text(corrupt(trees.read_text()))
    with pytest.raises(InputError, match="damaged"):
        _ = tonecast.load(tmp_path).predictor

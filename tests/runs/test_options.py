import sys
from importlib import import_module
from typing import get_type_hints

import pytest
from helpers import ROOT, ended, started, write
from omegaconf import OmegaConf

import tonecast
from tonecast import InputError
from tonecast.runs.config import compose_experiment
from tonecast.runs.options import check_options
from tonecast.runs.scoring_options import check_scoring
from tonecast.runs.signatures import option_types

IMPORTED = """
import atexit, runpy, sys
heavy = ["pandas", "torch", "pytorch_lightning", "transformers"]
atexit.register(lambda: print("imported:", *filter(sys.modules.get, heavy)))
runpy.run_path({!r}, None, "__main__")
"""


def test_the_types_read_from_source_are_the_classes_own():
    files = [path for group in ("data", "model", "task", "logger") for path in (ROOT / "conf" / group).iterdir()]
    targets = {OmegaConf.load(path).get("_target_") for path in files} - {None}
    assert len(targets) > 30
    for target in targets:
        module, _, name = target.rpartition(".")
        hints = get_type_hints(getattr(import_module(module), name).__init__, include_extras=True)
        assert repr(option_types(target)) == repr({key: own for key, own in hints.items() if key != "return"})


@pytest.mark.parametrize(
    "words, code, imported",
    [
        (["--help"], 0, ""),
        (["experiment=bvanet", "model.batch_size=0"], 1, ""),
        (["-m", "sweep=bvanet", "data.news=nowhere"], 1, ""),
        (["experiment=mdrm", "data.calls=nowhere"], 1, ""),
        (["experiment=bvanet", "data.exchange=NYSX"], 1, " pandas"),
        (["experiment=epu", "prepare=true"], 0, " pandas"),
        (["experiment=bank_failure", "data.outer_folds=2", "model.topics=2"], 0, " pandas"),
        (["experiment=earnings", "prepare=true"], 0, " pandas"),
        (["experiment=bvanet", "model=svm", "prepare=true"], 0, " pandas"),
    ],
)
def test_a_command_imports_only_what_it_uses(tmp_path, words, code, imported):
    with started([sys.executable, "-c", IMPORTED.format(str(ROOT / "train.py")), *words], tmp_path) as process:
        done = ended(process)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (code, f"imported:{imported}"), done.stderr


def test_a_class_that_cannot_be_imported_is_named(tmp_path, own_files):
    write(
        tmp_path / "experiment/lost.yaml",
        "# @package _global_\ndefaults: [epu]\ntasks: {mine: {_target_: nowhere.Task}}",
    )
    with pytest.raises(InputError, match=r"tasks\.mine\._target_=nowhere\.Task cannot be imported"):
        tonecast.train("lost", config_dir=tmp_path, prepare=True)


@pytest.mark.parametrize("key", ["logger", "data", "trainer", "fresh", "trainer.precision", "model.name"])
def test_deleting_a_required_option_names_it(key):
    with pytest.raises(InputError, match=rf"cannot be deleted: {key}\.|{key} is required"):
        check_options(compose_experiment("bvanet", "model=svm", f"~{key}"))


def test_deleting_an_optional_section_equals_null():
    keys = ["tasks", "baselines", "from_run", "run_dir", "objective"]
    deleted, nulled = ([template.format(key) for key in keys] for template in ("~{}", "{}=null"))
    assert compose_experiment("bvanet", deleted) == compose_experiment("bvanet", nulled)


def test_config_group_cannot_be_null():
    with pytest.raises(InputError, match="A config group takes the name"):
        compose_experiment("bvanet", "baseline=null")


@pytest.mark.parametrize("key", ["run", "prices", "trust", "columns", "trainer"])
def test_deleting_an_option_of_predict_names_it(key):
    options = OmegaConf.to_container(OmegaConf.load(ROOT / "conf/predict.yaml")) | dict.fromkeys(
        ["run", "input", "output"], "a.csv"
    )
    del options[key]
    with pytest.raises(InputError, match=key):
        check_scoring(options)

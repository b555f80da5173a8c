"""The docs' commands, on the example files.

Those that name files run to their report, with a small encoder and few steps. Those on a sample or a public data set
stop once everything is read and checked, and those of a sweep once their options are: other tests run such to the end.
"""

import re
import shlex
import shutil

import pandas as pd
import pytest
from example_files import write_examples
from helpers import REAL_DATA, ROOT, command, write
from hydra import compose, initialize_config_module

import tonecast
from tonecast.runs.config import CONFIG_MODULE, compose_experiment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# What the docs' earlier commands would have left.
RUNS = {
    "mine": "bert",
    "encoder": "pretrain",
    "calls": "mdrm",
    "letters": "isc",
    "earnings": "earnings",
    "ratings": "ratings",
}
BRIEFLY = {
    "mdrm": {"model.members": 1},
    "isc": {"data.outer_folds": 1},
    "earnings": {"model.trees": 20, "data.test_from": 2018, "baselines": None},
    "ratings": {"data.outer_folds": 2, "model.inner_folds": 2, "model.topics": 5},
    "bank_failure": {"data.outer_folds": 2, "model.topics": 2},
}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def commands(script):
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    found = (line.partition(f"{script} ")[2] for line in lines if "--config-dir" not in line)
    return list(dict.fromkeys(shlex.join(words) for line in found if (words := shlex.split(line, comments=True))))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    write_examples(folder := tmp_path_factory.mktemp("examples"))
    for name, kind in RUNS.items():
        shutil.unpack_archive(ROOT / f"tests/saved_runs/format_1/{kind}.tar.xz", folder / "saved", filter="data")
        shutil.copytree(folder / "saved" / kind / "run", folder / "runs" / name)
    return folder


@pytest.fixture(autouse=True)
def _among_the_examples(examples, monkeypatch):
    monkeypatch.chdir(examples)


@pytest.mark.parametrize("line", commands("train.py"))
def test_a_training_command(line, small_encoder, tmp_path, capsys):
    words = [word for word in shlex.split(line) if word != "-m"]
    if line.startswith("-m"):
        with initialize_config_module(CONFIG_MODULE):
            assert compose("train", [word.partition(",")[0] for word in words]).name == "bvanet"
        return
    config = compose_experiment(name := words[0].removeprefix("experiment="), words[1:])
    if config["data"].get("root") and not REAL_DATA.is_dir():
        pytest.skip(f"the public data sets are not at {REAL_DATA}")
    lighter = {"data_root": REAL_DATA}
    if "encoder" in (config.get("model") or {}) and "model.encoder=runs" not in line:
        lighter["model.encoder"] = small_encoder
    if config["data"].get("language") == "zh":
        lighter = {
            "data_root": REAL_DATA,
            "model.encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        }
    if config["data"].get("root") or not re.search(r" data\.\w+=", line):
        tonecast.train(name, words[1:], lighter, prepare=True)
        assert "Everything is fetched and checked" in capsys.readouterr().out
    else:
        lighter |= BRIEFLY.get(name, {}) | {"trainer.max_steps": 2, "run_dir": tmp_path}
        run = tonecast.train(name, words[1:], lighter)
        assert run.metrics and not run.record["simulated"]


@pytest.mark.parametrize("line", commands("predict.py"))
def test_a_scoring_command(line, examples):
    words = [word for word in shlex.split(line) if not word.startswith("trainer.devices")]
    assert (done := command("predict.py", *words, cwd=examples)).returncode == 0, done.stderr
    assert pd.read_csv(dict(word.split("=") for word in words)["output"])["prediction"].notna().any()


def test_the_python_page():
    exec(blocks(ROOT / "docs/python.md", "python")[0], names := {})
    assert names["run"].record["model"] == "svm"


def test_a_user_adds_an_experiment_a_model_and_a_task(examples):
    page = ROOT / "docs/extending.md"
    write(examples / "mine/experiment/counting.yaml", *blocks(page, "yaml"))
    write(examples / "mine/counting.py", *blocks(page, "python"))
    train, predict = (shlex.split(line)[1:] for line in blocks(page, "sh")[0].splitlines())
    assert (done := command(*train, cwd=examples)).returncode == 0, done.stderr
    assert set(tonecast.load("runs/counting").table("shares")["model"]) == {"one_word", "majority"}
    assert "pass trust=true" in command(*predict[:-1], cwd=examples).stderr
    assert (done := command(*predict, cwd=examples)).returncode == 0, done.stderr
    assert pd.read_csv("counted.csv")["prediction"].notna().all()


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
        return {"", *(re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings)}

    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)

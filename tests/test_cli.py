import pandas as pd
import pytest
from helpers import command, write

from tonecast.runs.config import compose_experiment


def test_the_default_command_finds_the_planted_effect_and_says_it_is_simulated(default_command):
    output, run = default_command
    assert run.table("verdict").set_index("entity")["forecasts"].to_dict() == {
        "SIM-A": True,
        "SIM-B": True,
        "SIM-C": True,
        "SIM-D": False,
    }
    assert 0.8 < run.metrics["test/bert/accuracy"] < 0.99
    assert "SIMULATED" in output
    assert output.splitlines()[-1] == f"Report: {run.path / 'report.html'}"


def test_predict(tmp_path, own_run):
    source = write(
        tmp_path / "新闻 (1).csv",
        "code;标题 A\n000001;Arvane beats forecasts\n000002;\n000003;Arvane faces a fraud probe\n",
    )
    done = command(
        "predict.py",
        f"run={own_run.path}",
        f"input={source.name}",
        "output=out/a.csv",
        "columns.text=标题 A",
        cwd=tmp_path,
        cold=True,
    )
    assert done.returncode == 0, done.stderr
    scored = pd.read_csv(tmp_path / "out/a.csv", dtype="str", keep_default_na=False)
    assert scored[["code", "prediction"]].values.tolist() == [
        ["000001", "positive"],
        ["000002", ""],
        ["000003", "negative"],
    ]
    assert {path.name for path in tmp_path.iterdir()} == {source.name, "out"}


def test_predict_never_overwrites_its_input(tmp_path, own_run):
    source = write(tmp_path / "a.csv", "text\nup\n")
    done = command("predict.py", f"run={own_run.path}", "input=*.csv", f"output={source}", cwd=tmp_path)
    assert "one of the inputs" in done.stderr
    assert source.read_text() == "text\nup\n"


@pytest.mark.parametrize(
    "script, arguments, message",
    [
        ("train.py", [], "Name an experiment"),
        ("train.py", ["data.news=a.csv"], "Name an experiment"),
        ("train.py", ["experiment=bvnet"], "Did you mean bvanet?"),
        ("train.py", ["experiment=bvanet", "data.new=a.csv"], "Did you mean data.news?"),
        ("train.py", ["experiment=bvanet", "model=svm", "data.news=a.csv"], "there is no file at a.csv"),
        ("predict.py", ["run=a"], "Give input and output"),
    ],
)
def test_a_mistake_gets_one_line_and_no_traceback(tmp_path, script, arguments, message):
    done = command(script, *arguments, cwd=tmp_path)
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "typed, value",
    [
        ("{好:positive,差:negative}", {"好": "positive", "差": "negative"}),
        ("{-1:negative, 2:positive}", {-1: "negative", 2: "positive"}),
        ("[负面,正面]", ["负面", "正面"]),
        ("señal's (2).csv", "señal's (2).csv"),
    ],
)
def test_values_are_taken_as_typed(typed, value):
    assert compose_experiment("bvanet", f"data.label_names={typed}")["data"]["label_names"] == value

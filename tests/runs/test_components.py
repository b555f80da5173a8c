"""User-provided components."""

import sys

import pytest
from helpers import command, write

from tonecast import InputError
from tonecast.runs.components import build_data

KEYWORD_COMPONENTS = """
class Base:
    def __init__(self, column: str, count: int = 1):
        self.options = {"column": column, "count": count}

class Forwarding(Base):
    def __init__(self, *args, extra: bool = False, **kwargs):
        super().__init__(*args, **kwargs)

class Collecting:
    def __init__(self, first: ImportedOnlyForTypeChecking, **kwargs):
        self.options = kwargs
"""
CUSTOM_READER = """
from dataclasses import dataclass
from tonecast.datamodules.news import NewsDataModule

@dataclass
class Reader:
    def read(self, given, prices, named, accelerator, ledger):
        raise NotImplementedError

class DataModule(NewsDataModule):
    reader = Reader()
"""


@pytest.fixture
def build_component(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "keyword_components.py", KEYWORD_COMPONENTS).parent)
    yield lambda name, **options: build_data({"data": {"_target_": f"keyword_components.{name}", **options}})
    sys.modules.pop("keyword_components")


def test_kwargs_receive_the_remaining_options(build_component):
    assert build_component("Collecting", first=1, other=[2]).options == {"other": [2]}
    assert build_component("Forwarding", column=2020).options == {"column": "2020", "count": 1}


@pytest.mark.parametrize(
    "options, message",
    [({"column": "a", "count": "x"}, "data.count=x"), ({"column": "a", "typo": 1}, "'typo'"), ({}, "'column'")],
)
def test_forwarded_kwargs_are_validated_against_the_base_class(build_component, options, message):
    with pytest.raises(InputError, match=message):
        build_component("Forwarding", **options)


def test_sweep_with_a_custom_reader_writes_its_leaderboard(tmp_path, sample):
    write(tmp_path / "mine/custom_reader.py", CUSTOM_READER)
    labelled = write(tmp_path / "labelled.csv", sample.labelled[:150])
    overrides = [
        "model=majority",
        "baselines=null",
        f"data.labelled={labelled}",
        "data._target_=custom_reader.DataModule",
    ]
    process = command(
        "train.py", "-m", "--config-dir=mine", "experiment=bvanet", *overrides, "run_dir=sweep", cwd=tmp_path
    )
    assert process.returncode == 0, process.stderr
    assert "Trial 0" in (tmp_path / "sweep/leaderboard.html").read_text()

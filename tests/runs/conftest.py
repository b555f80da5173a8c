import shutil

import pytest
from helpers import ROOT


@pytest.fixture(scope="session")
def get_released_run(once):
    """Return a function that gives the read-only directory of a run in tests/saved_runs/format_1, by its name."""

    def extract_run(name):
        archive = ROOT / f"tests/saved_runs/format_1/{name}.tar.xz"
        directory = once(f"released_{name}", lambda target: shutil.unpack_archive(archive, target, filter="data"))
        return directory / name / "run"

    return extract_run

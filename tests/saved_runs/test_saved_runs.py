import shutil
from pathlib import Path

import pandas as pd
import pytest
from saved_runs.make import KINDS, predicted

import tonecast
from tonecast.runs.folder import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_run_opens_whole_and_predicts_the_same(tmp_path, kind, version):
    shutil.unpack_archive(Path(__file__).parent / f"format_{version}/{kind}.tar.xz", tmp_path, filter="data")
    run = tonecast.load(tmp_path / kind / "run")
    assert run.record["format_version"] == version
    for path in (run.path / "tables").glob("*.csv"):
        assert run.table(path.stem).shape == pd.read_csv(path).shape
    if kind == "epu":
        assert run.metrics and run.predictions.empty
    else:
        assert run.record["model"] in set(run.predictions["model"]) and len(run.fitted_on)
        expected = pd.read_parquet(tmp_path / kind / "expected.parquet")
        assert expected["prediction"].notna().all()
        predicted(tmp_path / kind).to_parquet(tmp_path / "now.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "now.parquet"), expected, check_dtype=False, atol=1e-4)

"""Writing a run folder. saved.py reads it."""

import io
import json
import math
import shutil
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from ..atomic import replacing, write_json
from ..contracts import FITTED_ON, Chart, Findings, Predictor, Table
from ..errors import InputError
from .cells import latex, replace_control_characters
from .checksums import CHECKSUMS, compute_checksums
from .spreadsheets import guarded

FORMAT_VERSION = 1
RECORD = "run.json"
REPORT = "report.html"
METRICS = "metrics.json"
# Inside model/: what the runner knows of the served model.
CARD = "tonecast.json"
LOGS = "logs"
# In a sweep's folder.
LEADERBOARD = "leaderboard.html"
# What a restart needs. It is removed once the run is finished.
CHECKPOINTS = "checkpoints"
# All that a run writes, in the order in which a fresh start removes it: first what marks other files as whole.
CONTENTS = (RECORD, CHECKPOINTS, REPORT, METRICS, "predictions.parquet", "model", "tables", "figures", LOGS)


def is_finished(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is missing or damaged, so the run is not whole ({error}).") from error


def write_config(folder: Path, config: Mapping[str, Any]) -> None:
    with replacing(folder / "config.yaml") as partial:
        partial.write_text(OmegaConf.to_yaml(config), encoding="utf-8")


def write_predictions(folder: Path, predictions: pd.DataFrame) -> None:
    with replacing(folder / "predictions.parquet") as partial:
        predictions.to_parquet(partial, index=False)


def write_model(model: Path, predictor: Predictor, card: Mapping[str, Any], fitted_on: pd.DataFrame) -> None:
    """The card comes last, so a model that has one is whole."""
    (model / CARD).unlink(missing_ok=True)
    shutil.rmtree(model, ignore_errors=True)
    model.mkdir()
    predictor.save(model)
    fitted_on.to_parquet(model / FITTED_ON, index=False)
    metadata = {"format_version": FORMAT_VERSION, "class": class_name(predictor), CHECKSUMS: compute_checksums(model)}
    write_json(model / CARD, {**card, **metadata})


def class_name(component: object) -> str:
    return f"{type(component).__module__}.{type(component).__name__}"


def write_findings(folder: Path, findings: list[Findings]) -> None:
    for name in ("tables", "figures"):
        (folder / name).mkdir(exist_ok=True)
    for item in (item for each in findings for item in each.evidence):
        if isinstance(item, Chart):
            _write_chart(item, folder / "figures" / f"{item.name}.svg")
        else:
            write_table(item, folder / "tables")
    metrics = {name: value for each in findings for name, value in each.metrics.items()}
    write_json(folder / METRICS, {name: value for name, value in metrics.items() if math.isfinite(value)})


def write_table(table: Table, folder: Path) -> None:
    guarded(table.rows).to_csv(folder / f"{table.name}.csv", index=False)
    (folder / f"{table.name}.tex").write_text(latex(table.rows, table.notes), encoding="utf-8")


def _write_chart(chart: Chart, path: Path) -> None:
    import matplotlib

    svg = io.StringIO()
    # Text stays text, so the reader's own fonts draw the scripts that matplotlib's lack.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": chart.name}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        chart.figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    path.write_text(replace_control_characters(svg.getvalue()), encoding="utf-8")

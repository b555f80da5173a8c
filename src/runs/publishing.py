"""From a finished run folder to a tracker."""

import re
from collections.abc import Sequence

import pandas as pd

from ..contracts import CURVES, Fold
from ..tracking.protocol import Results, Tracking
from . import folder
from .objective import Objective
from .saved import Run

# The report marks these. A user's text cannot forge the marks, since it is escaped.
QUOTING = re.compile("<!-- texts -->.*?<!-- /texts -->", re.DOTALL)


def replay_curves(run: Run, tracking: Tracking) -> None:
    """For a tracker that was not there during training."""
    for path in sorted((run.path / folder.LOGS).glob(f"*/{CURVES}")):
        for step, values in pd.read_csv(path, index_col="step").iterrows():
            tracking.log(path.parent.name, step, values.dropna().to_dict())


def results(run: Run, folds: Sequence[Fold], objective: Objective | None, with_texts: bool) -> Results:
    withheld = [] if with_texts else run.record["tables_with_texts"]
    files, figures = (sorted((run.path / name).iterdir()) for name in ("tables", "figures"))
    files = [path for path in files if path.stem not in withheld]
    tables = {path.stem: run.table(path.stem) for path in files if path.suffix == ".csv"}
    report, metrics, served = (run.path / folder.REPORT).read_text(encoding="utf-8"), run.metrics, run.record["model"]
    if with_texts and served:
        inputs = pd.concat(fold.unseen for fold in folds).drop_duplicates("id")[["id", *run.predictor.roles]]
        tables["texts"] = run.predictions.query("model == @served").merge(inputs, on="id")
    if objective:
        metrics["objective"] = objective.value(run.predictions, served)
    report = report if with_texts else QUOTING.sub("", report)
    return Results(metrics, report, figures, [*files, *figures], tables, served and run.path / "model")

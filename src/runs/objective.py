"""What a sweep chooses by: a validation metric, on rows that nothing is tested on."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import pandas as pd

from ..contracts import Evaluation, Task
from ..errors import InputError, did_you_mean, listed


@dataclass(frozen=True)
class Objective:
    name: str
    # None stands for the served model, whichever that is in a trial.
    model: str | None
    metric: str
    task: str
    # None where there is no model, and so nothing to choose.
    evaluation: Evaluation | None

    @property
    def maximised(self) -> bool:
        return self.evaluation is not None and self.evaluation.higher_is_better[self.metric]

    def value(self, predictions: pd.DataFrame, served: str, tested_elsewhere: Collection[str] = ()) -> float:
        """A row that one fold validates on may be a test row of another fold, or of the run with another seed."""
        own = predictions[(predictions["split"] == "val") & (predictions["model"] == (self.model or served))]
        rows = own[~own["id"].isin({*tested_ids(predictions), *tested_elsewhere})]
        return self.evaluation.measure(rows)[self.metric] if self.evaluation and len(rows) else math.nan


def tested_ids(predictions: pd.DataFrame) -> set[str]:
    return set(predictions.loc[predictions["split"] == "test", "id"])


def read_objective(name: object, tasks: Mapping[str, Task], models: Collection[str]) -> Objective:
    """`val/METRIC`, or `val/MODEL/METRIC` as metrics.json spells it."""
    if not models:
        return Objective("objective", None, "", "", None)
    split, _, rest = str(name).partition("/")
    model, _, metric = rest.rpartition("/")
    if split != "val":
        raise InputError(
            f"objective={name} is not a validation metric, such as val/log_loss. Choosing by a test result would "
            "flatter the winner."
        )
    if model and model not in models:
        raise InputError(f"objective={name} names none of the models: {listed(models)}.")
    known: list[str] = []
    for key, task in tasks.items():
        if isinstance(task, Evaluation):
            if metric in task.higher_is_better:
                return Objective(str(name), model or None, metric, key, task)
            known += task.higher_is_better
    choices = f"Choose from: {listed(known)}.{did_you_mean(metric, known)}" if known else "No task measures anything."
    raise InputError(f"objective={name}: there is no metric {metric}. {choices}")

"""Reusing an earlier run's model: whether it applies to the experiment, and what it was trained on."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..contracts import FITTED_ON, Fold
from ..errors import InputError, listed
from ..ledger import Ledger
from .saved import Run

TEXT_CLASSIFIER = "a text classifier (experiment=bvanet or isc)"
RATING_CLASSIFIER = "a classifier of firms (experiment=ratings or bank_failure)"
PRETRAINED_ENCODER = "a pretrained encoder (experiment=pretrain)"
# By the class name of a datamodule, and of the reader or predictor that it saves with a model.
MODEL_TYPES = (
    dict.fromkeys(["CallsDataModule", "CallReader"], "a volatility model (experiment=mdrm)")
    | dict.fromkeys(["Filings", "FilingReader"], "an earnings model (experiment=earnings)")
    | dict.fromkeys(["Ratings", "RatingReader"], RATING_CLASSIFIER)
    | dict.fromkeys(["CorpusDataModule", "MaskedEncoder"], PRETRAINED_ENCODER)
)


def _get_model_type(class_path: str) -> str | None:
    """Return None for a user-provided class, whose inputs are unknown."""
    if not class_path.startswith("tonecast."):
        return None
    return MODEL_TYPES.get(class_path.rpartition(".")[2], TEXT_CLASSIFIER)


def _get_saved_model_type(run: Run) -> str | None:
    return _get_model_type(run.card.get("reader", run.card).get("class", ""))


def check_model_type(run: Run, experiment_name: str, datamodule_path: str) -> None:
    """Raise InputError if the model of `run` cannot score the rows of the class `datamodule_path`."""
    actual, expected = _get_saved_model_type(run), _get_model_type(datamodule_path)
    if actual and expected and actual != expected:
        advice = f"To start from it, pass model.encoder={run.path}." if actual == PRETRAINED_ENCODER else ""
        raise InputError(
            f"from_run={run.path} holds {actual}, but experiment={experiment_name} requires {expected}. "
            + (advice or "Change experiment or from_run.")
        )


def check_classes(run: Run, folds: Sequence[Fold]) -> None:
    """Raise InputError if `run` classifies firms by another `data.target` than that of the labels in `folds`."""
    if _get_saved_model_type(run) != RATING_CLASSIFIER or not folds:
        return
    rows = pd.concat([folds[-1].train, folds[-1].val, folds[-1].test])
    if not (labels := set(rows["target"].dropna())):
        return
    outputs = run.predictor.predict(rows.head(1), Ledger())
    classes = [name.removeprefix("p_") for name in outputs if name.startswith("p_")]
    if labels.isdisjoint(classes):
        raise InputError(
            f"from_run={run.path} predicts the classes {listed(classes)}, but the labels here are "
            f"{listed(sorted(labels))}. Use the experiment and data.target that the model was trained with."
        )


def read_encoder_training_rows(encoder: str | None) -> list[pd.DataFrame]:
    """Return the `fitted_on` of the text classifier that the option `encoder` names, if it names a saved one."""
    path = Path(str(encoder)).expanduser()
    if encoder is None or not any((directory / FITTED_ON).is_file() for directory in (path, path / "model")):
        return []
    run = Run(path)
    return [run.fitted_on] if _get_saved_model_type(run) == TEXT_CLASSIFIER else []

"""Does this text predict that market outcome? `train` runs an experiment and `load` opens a finished run."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from .errors import InputError

if TYPE_CHECKING:
    from .runs.saved import Run

__all__ = ["InputError", "load", "train"]

Override = str | Sequence[str] | Mapping[str, Any]


@overload
def train(experiment: str, *overrides: Override, prepare: Literal[True], **options: Any) -> None: ...
@overload
def train(experiment: str, *overrides: Override, **options: Any) -> "Run": ...
def train(experiment: str, *overrides: Override, **options: Any) -> "Run | None":
    """Run an experiment. Overrides are `"key=value"` as on the command line, mappings, or keywords.

    >>> train("bvanet", "seed=1", data={"labelled": "labels.csv"}, run_dir="runs/mine")
    """
    from .runs.config import compose_experiment
    from .runs.launch import start
    from .runs.options import is_trusted
    from .runs.own_code import add_config_dir

    own = options.pop("config_dir", None)
    searched = {"hydra.searchpath": [f"file://{add_config_dir(own)}"]} if own else {}
    config = compose_experiment(experiment, *overrides, options, searched)
    path = start(config)
    return load(path, trust=is_trusted(config)) if path else None


def load(
    run: str | os.PathLike[str], accelerator: str = "auto", precision: str | None = None, trust: bool = False
) -> "Run":
    """Open a run folder. With no `precision` it scores as it did in the run.

    A model whose class is not Tonecast's is opened only with `trust`, since that runs its code.
    """
    from .runs.saved import Run

    return Run(run, accelerator, precision, trust)

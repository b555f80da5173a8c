"""Lightning's Trainer with nothing of its own: no launcher, no files, no tips."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as pl
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException

from .. import ranks
from ..signals import Stopped

# Curves, checkpoints and bars are our own callbacks.
BARE: dict[str, Any] = {
    "logger": False,
    "enable_checkpointing": False,
    "enable_model_summary": False,
    "enable_progress_bar": False,
    "num_sanity_val_steps": 0,
}


def fit(module: pl.LightningModule, data: Any, checkpoint: Any = None, **options: Any) -> int:
    """The steps taken. `options` are the Trainer's."""
    options["plugins"] = [Joined(), *options.get("plugins", [])]
    with _without_advice(), _interruptible(), _disable_slurm_detection():
        trainer = pl.Trainer(**(BARE | options))
        trainer.fit(module, data, ckpt_path=checkpoint)
    return trainer.global_step


def fit_here(module: pl.LightningModule, data: Any, epochs: int, callbacks: Sequence[pl.Callback] = ()) -> None:
    """In this process and on its CPU, with no validation and no checkpoint: for a fit that is over in a moment."""
    own: dict[str, Any] = {"accelerator": "cpu", "devices": 1, "limit_val_batches": 0, "log_every_n_steps": 1}
    fit(module, data, max_epochs=epochs, callbacks=list(callbacks), **own)


class Joined(LightningEnvironment):
    """Lightning starts and detects nothing: it sees each of our ranks as a node with one device."""

    @property
    def creates_processes_externally(self) -> bool:
        return True

    def local_rank(self) -> int:
        return 0

    def node_rank(self) -> int:
        return ranks.rank()

    def teardown(self) -> None:
        """The launcher's variables stay, for the next run in this process."""


@contextmanager
def _disable_slurm_detection() -> Iterator[None]:
    """With SLURM_NTASKS set, Lightning resumes from any hpc_ckpt_*.ckpt in the working directory."""
    task_count = os.environ.pop("SLURM_NTASKS", None)
    try:
        yield
    finally:
        if task_count is not None:
            os.environ["SLURM_NTASKS"] = task_count


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lightning answers Ctrl-C with an exit, which would end a notebook's caller too, and SIGTERM with exit code 0."""
    try:
        yield
    except SystemExit as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        if isinstance(error, SIGTERMException):
            raise Stopped from None
        raise


@contextmanager
def _without_advice() -> Iterator[None]:
    """Silence Lightning's tips. Workers would not help: batches are tokenised already."""
    logger = logging.getLogger("pytorch_lightning")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", ".*(many workers|LeafSpec|`srun` command|GPU available but|no `validation_step`).*"
            )
            yield
    finally:
        logger.setLevel(level)

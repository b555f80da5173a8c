"""Training's progress: on screen, in a CSV file and at the tracker."""

import math
import time
from contextlib import ExitStack
from typing import Any

import pandas as pd
import pytorch_lightning as pl

from ..atomic import replacing
from ..console import console, progress
from ..contracts import CURVES, FitContext

SECONDS_A_LINE = 3


def _logged(trainer: pl.Trainer, prefix: str) -> dict[str, float]:
    return {name: float(value) for name, value in trainer.callback_metrics.items() if name.startswith(prefix)}


class Curves(pl.Callback):
    """The rows are part of the checkpoint. Lightning's CSVLogger would delete the earlier ones on resuming."""

    def __init__(self, context: FitContext | None) -> None:
        self._context = context
        self._rows: list[dict[str, float]] = []

    def on_train_batch_end(self, trainer: pl.Trainer, *args: Any, **options: Any) -> None:
        if trainer.global_step % trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self._add(trainer, "train/")

    def on_validation_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._add(trainer, "val/")
        self._write()

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._write()

    def state_dict(self) -> dict[str, Any]:
        self._write()
        return {"rows": self._rows}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._rows = state_dict["rows"]

    def _add(self, trainer: pl.Trainer, prefix: str) -> None:
        if self._context:
            values = {"epoch": trainer.current_epoch + 1} | _logged(trainer, prefix)
            self._rows.append({"step": trainer.global_step} | values)
            self._context.track(self._context.name, trainer.global_step, values)

    def _write(self) -> None:
        if self._context and self._rows:
            with replacing(self._context.logs / self._context.name / CURVES) as partial:
                pd.DataFrame(self._rows).to_csv(partial, index=False)


class TrainingBar(pl.Callback):
    """One bar for the whole fit and a line for each slow epoch. Lightning's own bars flood a log file."""

    def __init__(self, context: FitContext | None) -> None:
        self._description = f"Training {context.name}" if context else ""
        self._open = ExitStack()
        self._told = -math.inf

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._advance = self._open.enter_context(progress(self._description, trainer.estimated_stepping_batches))
        self._advance(trainer.global_step)

    def on_train_batch_end(self, *args: Any, **options: Any) -> None:
        self._advance(1)

    def on_validation_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if time.monotonic() - self._told < SECONDS_A_LINE:
            return
        self._told = time.monotonic()
        scores = (f"{name} {value:.4f}" for name, value in _logged(trainer, "val/").items())
        console.print(f"Epoch {trainer.current_epoch + 1}: {', '.join(scores)}")

    def on_train_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._open.close()

    def on_exception(self, trainer: pl.Trainer, module: pl.LightningModule, exception: BaseException) -> None:
        self._open.close()

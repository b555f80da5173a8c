"""Lightning's Trainer, as every gradient-trained model sets it up."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.strategies import DDPStrategy

from .. import ranks
from ..contracts import CHECKPOINT, FitContext
from ..errors import InputError, did_you_mean
from ..features import lightning
from ..features.hardware import pick_device, pick_dtype
from ..features.precision import Precision, read_precision
from .checkpoints import AtomicFiles, Checkpoints, is_usable
from .curves import Curves, TrainingBar
from .module import MONITOR


class TrainerOptions:
    """The `trainer` section. Keys that it does not settle itself go to Lightning as they are."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = dict(options)
        self.device = pick_device(self._options.pop("accelerator"))
        self.precision: Precision = read_precision(self._options.pop("precision"))
        self.max_epochs: int | None = self._options.pop("max_epochs")
        self._patience: int = self._options.pop("patience")
        self._checkpoint_seconds: float | None = self._options.pop("checkpoint_seconds")
        # The run has started its ranks by these already.
        del self._options["devices"], self._options["num_nodes"]
        self._options.pop("strategy", None)
        known = inspect.signature(pl.Trainer).parameters
        for key in self._options.keys() - known:
            raise InputError(f"trainer.{key} is not an option of Lightning's Trainer.{did_you_mean(key, known)}")
        for key in self._options.keys() & {"gradient_clip_val", "accumulate_grad_batches"}:
            raise InputError(f"trainer.{key} is the model's to set: see model.gradient_clip and model.batch_size.")

    def fit(self, module: pl.LightningModule, data: pl.LightningDataModule, epochs: int, context: FitContext) -> int:
        """Train on every rank, and return the steps taken. `epochs` is the model's choice, if the user made none."""
        if self.precision == "bf16" and pick_dtype(self.precision, self.device) != torch.bfloat16:
            context.ledger.note("trainer.precision=bf16 is not supported by this CPU, so training used fp32.")
        job = partial(self._fit_on_rank, module, data, epochs, context.seed, context.work / CHECKPOINT)
        return ranks.on_every_rank(job, [context, *[None] * (ranks.size() - 1)])[0]

    def _fit_on_rank(
        self,
        module: pl.LightningModule,
        data: pl.LightningDataModule,
        epochs: int,
        seed: int,
        path: Path,
        context: FitContext | None,
    ) -> int:
        """Only rank 0 has the context, as only it touches the run folder."""
        found = ranks.broadcast(context is not None and is_usable(path))
        checkpoints = Checkpoints(path, self._checkpoint_seconds, seed)
        callbacks = [EarlyStopping(MONITOR, patience=self._patience), ValidateLastStep()]
        bf16 = pick_dtype(self.precision, self.device) == torch.bfloat16
        ours: dict[str, Any] = {
            "accelerator": self.device.type,
            "devices": [torch.cuda.current_device()] if self.device.type == "cuda" else 1,
            "num_nodes": ranks.size(),
            "strategy": DDPStrategy(gradient_as_bucket_view=True) if ranks.size() > 1 else "auto",
            "plugins": [AtomicFiles()],
            "use_distributed_sampler": False,
            "precision": "bf16-mixed" if bf16 else "32-true",
            "max_epochs": self.max_epochs or epochs,
            "callbacks": [*callbacks, Curves(context), TrainingBar(context), checkpoints],
            "log_every_n_steps": 10,
        }
        return lightning.fit(module, data, path if found else None, **(ours | self._options))


class ValidateLastStep(pl.Callback):
    """Lightning validates when told to stop, but not when max_steps ends an epoch early."""

    def on_train_batch_end(self, trainer: pl.Trainer, *args: Any, **options: Any) -> None:
        trainer.should_stop |= trainer.global_step == trainer.max_steps

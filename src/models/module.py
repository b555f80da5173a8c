"""What every LightningModule here does alike: share a batch among the ranks, validate, and keep its best weights."""

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import Any, Protocol

import pytorch_lightning as pl
import torch
from pytorch_lightning.strategies import DDPStrategy

from .. import ranks
from ..errors import InputError

MONITOR = "val/loss"
DIVERGED = "Training diverged: the loss is not finite. Lower model.learning_rate."


class Sized(Protocol):
    @property
    def size(self) -> int:
        """What it costs to compute, such as its tokens or sentences."""


class Indexed[Item](Protocol):
    def __getitem__(self, place: int, /) -> Item: ...


class Batch[Example: Sized]:
    """This rank's share of a batch, smallest first. Not a list, which Lightning would walk in search of tensors."""

    def __init__(self, examples: Indexed[Example], places: Sequence[int]) -> None:
        self.whole = sorted((examples[place] for place in places), key=lambda example: example.size)
        hand = ranks.deal([example.size for example in self.whole])[ranks.rank()]
        self.examples = [self.whole[place] for place in hand]


class SharedModule[Example: Sized](pl.LightningModule):
    """A subclass's `forward` takes examples to their outputs and targets."""

    def __init__(self, gradient_clip: float) -> None:
        super().__init__()
        self.gradient_clip = gradient_clip
        # A batch may be passed back in parts, so that memory does not grow with it.
        self.automatic_optimization = False
        # What `judge` found of the best weights so far, with their epoch.
        self.best: dict[str, float] = {}
        self._best_weights: dict[str, torch.Tensor] = {}
        self._validated: list[tuple[torch.Tensor, torch.Tensor]] = []

    def passes(self, examples: Sequence[Example]) -> Iterable[slice]:
        raise NotImplementedError

    def summed_loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def judge(self, outputs: torch.Tensor, targets: torch.Tensor) -> dict[str, float]:
        """Of all validation examples. Those named val/... are logged, and MONITOR must be among them."""
        raise NotImplementedError

    def training_step(self, batch: Batch[Example], index: int) -> None:
        # DDP averages over ranks, so this weight gives the mean over the whole batch however it was dealt. A rank that
        # was dealt nothing must still join the exchange of gradients, and does so with a weight of nought.
        examples, total = batch.examples or batch.whole[:1], torch.zeros((), device=self.device)
        weight = ranks.size() if batch.examples else 0
        for part in self.passes(examples):
            with self._exchanging(part.stop == len(examples)):
                loss = weight * self.summed_loss(*self(examples[part])) / len(batch.whole)
                self.manual_backward(loss)
            total += loss.detach()
        optimizer: Any = self.optimizers()
        schedule: Any = self.lr_schedulers()
        norm = torch.nn.utils.clip_grad_norm_(self.parameters(), self.gradient_clip, foreach=True)
        # Now and then, since it makes a GPU wait. Every rank has the same norm, so all stop together.
        if index % 10 == 0 and not norm.isfinite():
            raise InputError(DIVERGED)
        optimizer.step()
        optimizer.zero_grad()
        if schedule:
            schedule.step()
        self.log("train/loss", total, batch_size=len(batch.whole), sync_dist=True)

    def _exchanging(self, last: bool) -> AbstractContextManager[Any]:
        """Ranks may need different numbers of passes, so gradients are exchanged in the last one only."""
        strategy = self.trainer.strategy
        return strategy.block_backward_sync() if isinstance(strategy, DDPStrategy) and not last else nullcontext()

    def validation_step(self, batch: Batch[Example], index: int) -> None:
        for part in self.passes(batch.examples):
            outputs, targets = self(batch.examples[part])
            self._validated.append((outputs.cpu(), targets.cpu()))

    def on_validation_epoch_end(self) -> None:
        everyone = chain.from_iterable(ranks.gather(self._validated))
        outputs, targets = (torch.cat(parts) for parts in zip(*everyone, strict=True))
        self._validated.clear()
        if not outputs.isfinite().all():
            raise InputError(DIVERGED)
        found = self.judge(outputs, targets)
        # Floats, which Lightning puts on the device: NCCL cannot exchange a tensor that is on the CPU.
        self.log_dict({name: value for name, value in found.items() if name.startswith("val/")}, sync_dist=True)
        if found[MONITOR] < self.best.get(MONITOR, math.inf):
            self.best = found | {"epoch": self.current_epoch + 1}
            self._best_weights = {name: value.to("cpu", copy=True) for name, value in self.state_dict().items()}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["best"] = (self.best, self._best_weights)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.best, self._best_weights = checkpoint["best"]

    def on_train_end(self) -> None:
        if self._best_weights:
            self.load_state_dict(self._best_weights)
            self._best_weights = {}

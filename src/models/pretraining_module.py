"""The LightningModule that pre-trains an encoder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler

from ..features.masking import NO_PAIR, Masker, exercise_losses, learns_order
from ..features.packing import Window, token_budget, within_budget
from .module import MONITOR, SharedModule
from .schedule import Schedule


@dataclass(frozen=True)
class Passage:
    ids: Window

    @property
    def size(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Passages:
    """The training passages, read from disk as they are asked for, and then those that validate."""

    train: Sequence[Window]
    val: Sequence[Window]

    def __getitem__(self, place: int) -> Passage:
        return Passage(self.train[place] if place < len(self.train) else self.val[place - len(self.train)])


class PretrainingModule(SharedModule[Passage]):
    def __init__(self, network: Any, masker: Masker, passages: Passages, schedule: Schedule) -> None:
        super().__init__(schedule.gradient_clip)
        self.network, self._masker, self._passages, self._schedule = network.train(), masker, passages, schedule

    def forward(self, examples: Sequence[Passage]) -> tuple[torch.Tensor, torch.Tensor]:
        """The losses, and each exercise's number of hidden tokens and of pairs."""
        others = self._passages.train if self.training else self._passages.val
        # From torch's generator, which a checkpoint restores.
        seeds = torch.randint(2**62, (len(examples),)).tolist() if self.training else [None] * len(examples)
        exercises = [
            self._masker(own.ids, others if learns_order(self.network) else None, seed)
            for own, seed in zip(examples, seeds, strict=True)
        ]
        counts = torch.tensor([(len(own.hidden), own.order != NO_PAIR) for own in exercises], device=self.device)
        return exercise_losses(self.network, exercises), counts

    def passes(self, examples: Sequence[Passage]) -> Iterable[slice]:
        return within_budget([example.size for example in examples], token_budget(self.device))

    def summed_loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return (outputs[:, 0] / targets[:, 0] + outputs[:, 1]).sum()

    def judge(self, outputs: torch.Tensor, targets: torch.Tensor) -> dict[str, float]:
        (words, _, right), (hidden, pairs) = outputs.sum(0).tolist(), targets.sum(0).tolist()
        return {MONITOR: words / hidden} | ({"val/next_sentence_accuracy": right / pairs} if pairs else {})

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return self._schedule.optimizers(self)

"""The LightningModule that fine-tunes a sequence classifier."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .. import ranks
from ..features.forward import text_logits
from ..features.packing import Window, token_budget, token_count, within_budget
from .classifier_module import ClassifierModule
from .schedule import Schedule


@dataclass
class Example:
    windows: list[Window]
    target: int

    @property
    def size(self) -> int:
        return token_count(self.windows)


class BertModule(ClassifierModule[Example]):
    def __init__(self, network: Any, probe: Example, schedule: Schedule, sigmoid: bool) -> None:
        super().__init__(network, schedule)
        self._probe, self._sigmoid = probe, sigmoid
        if sigmoid:
            # A softmax over 0 and z is the sigmoid of z, so the saved model is an ordinary one of two classes.
            for parameter in self.head.parameters():
                parameter.data[0] = 0

    def setup(self, stage: str) -> None:
        """DDP would wait for the gradient of a weight that the network never uses, as some leave their pooler."""
        if ranks.size() > 1:
            text_logits(self.network, [self._probe.windows]).sum().backward()
            for parameter in self.parameters():
                parameter.requires_grad_(parameter.grad is not None)
            self.zero_grad()

    def forward(self, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        targets = torch.tensor([example.target for example in examples], device=self.device)
        logits = text_logits(self.network, [example.windows for example in examples])
        return logits * logits.new_tensor([0, 1]) if self._sigmoid else logits, targets

    def passes(self, examples: Sequence[Example]) -> Iterable[slice]:
        return within_budget([example.size for example in examples], token_budget(self.device))

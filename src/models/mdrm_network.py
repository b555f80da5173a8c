"""MDRM (Qin and Yang, 2019): a BiLSTM over each modality, joined sentence by sentence into a second BiLSTM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from ..features.dropout import dropout
from ..features.packing import within_padded_budget

Pooling = Literal["attention", "mean"]

# With their padding. More would no longer fit in a CPU's cache.
SENTENCES_AT_ONCE = 6000


@dataclass(frozen=True)
class Shape:
    # For each modality, the width of its input.
    inputs: dict[str, int]
    dropout: dict[str, float]
    # Inputs are narrowed to this first, and also go round the LSTMs. None leaves them as they are.
    projection: int | None
    hidden: int
    pooling: Pooling
    outputs: int


@dataclass(frozen=True)
class CallExample:
    # For each modality, a row a sentence.
    inputs: dict[str, torch.Tensor]
    # One for each output, NaN where the call has no label.
    targets: np.ndarray

    @property
    def size(self) -> int:
        return len(next(iter(self.inputs.values())))


class BiLstm(nn.Module):
    """Padding changes nothing: the backward direction reads each call reversed in place, so its padding comes last too.

    Packed sequences would do the same, at half the speed on a CPU.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.forwards, self.backwards = (nn.LSTM(width, hidden) for _ in range(2))

    def forward(self, values: torch.Tensor, mirror: torch.Tensor) -> torch.Tensor:
        """`values` is (sentences, calls, width), and `mirror` the order of its rows with each call reversed."""

        def reverse(each: torch.Tensor) -> torch.Tensor:
            return each.flatten(0, 1).index_select(0, mirror).view_as(each)

        return torch.cat([self.forwards(values)[0], reverse(self.backwards(reverse(values))[0])], dim=2)


class MdrmNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, narrow = shape, shape.projection
        self.narrow = nn.ModuleDict(
            {name: nn.Linear(width, narrow) if narrow else nn.Identity() for name, width in shape.inputs.items()}
        )
        self.read = nn.ModuleDict({name: BiLstm(narrow or width, shape.hidden) for name, width in shape.inputs.items()})
        self.join = BiLstm(2 * shape.hidden * len(shape.inputs), shape.hidden)
        width = 2 * shape.hidden + (narrow or 0) * len(shape.inputs)
        self.attend = nn.Linear(width, 1, bias=False) if shape.pooling == "attention" else None
        self.head = nn.Linear(width, shape.outputs)
        # So that training starts from the base forecast, with every sentence weighing the same.
        for parameter in (*self.head.parameters(), *(self.attend.parameters() if self.attend else ())):
            nn.init.zeros_(parameter)

    def by_sentence(self, calls: Sequence[CallExample]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each sentence's weight in its call, and the outputs that it speaks for."""
        device = self.head.weight.device
        lengths = torch.tensor([call.size for call in calls], device=device)
        steps = torch.arange(max(call.size for call in calls), device=device)[:, None]
        spoken = steps < lengths
        mirror = (
            torch.where(spoken, lengths - 1 - steps, steps) * len(calls) + torch.arange(len(calls), device=device)
        ).flatten()
        narrowed = {}
        for name, narrow in self.narrow.items():
            padded = pad_sequence([call.inputs[name] for call in calls]).to(device, torch.float32)
            narrowed[name] = narrow(dropout(padded, self.shape.dropout[name] if self.training else 0))
        states = self.join(torch.cat([read(narrowed[name], mirror) for name, read in self.read.items()], dim=2), mirror)
        if self.shape.projection:
            states = torch.cat([states, *narrowed.values()], dim=2)
        scores = self.attend(states)[..., 0] if self.attend else torch.zeros(spoken.shape, device=device)
        return scores.masked_fill(~spoken, -torch.inf).softmax(0), self.head(states)

    def forward(self, calls: Sequence[CallExample]) -> torch.Tensor:
        """The head is linear, so pooling its outputs is the same as pooling its inputs."""
        weights, outputs = self.by_sentence(calls)
        return (weights[..., None] * outputs).sum(0)


def like_lengths(calls: Sequence[CallExample]) -> Iterator[slice]:
    """Of calls in rising length."""
    return within_padded_budget([call.size for call in calls], SENTENCES_AT_ONCE)

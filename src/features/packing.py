"""Windows of tokens laid end to end, so that nothing is computed on padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from .padding import Padding

Window = NDArray[np.int32]


@dataclass(frozen=True)
class Pack:
    """The tokens of several windows in one row. Spare tokens may follow them, which no window attends to."""

    ids: torch.Tensor
    lengths: list[int]
    # 1 for the tokens of a pair's second sentence.
    types: torch.Tensor | None = None
    _paddings: dict[int, Padding] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, windows: Sequence[Window], device: torch.device) -> Pack:
        ids = np.concatenate(windows, dtype=np.int64)
        ids = np.pad(ids, (0, -len(ids) % _tokens_step(device)), "edge")
        return cls(torch.from_numpy(ids).to(device), [len(window) for window in windows])

    def by_token(self, values: np.ndarray) -> torch.Tensor:
        """From a value for each of the windows' own tokens. The spare ones get zero."""
        padded = np.pad(values.astype(np.int64), (0, len(self.ids) - len(values)))
        return torch.from_numpy(padded).to(self.ids.device)

    @cached_property
    def bounds(self) -> torch.Tensor:
        """Where each window starts, then where the last one ends."""
        return torch.tensor(np.cumsum([0, *self.lengths]), dtype=torch.int32, device=self.ids.device)

    @cached_property
    def positions(self) -> torch.Tensor:
        """Each token's place in its own window."""
        return self.by_token(np.concatenate([np.arange(length) for length in self.lengths]))

    def padding(self, step: int) -> Padding:
        if step not in self._paddings:
            self._paddings[step] = Padding(self.lengths, len(self.ids), step, self.ids.device)
        return self._paddings[step]


def _tokens_step(device: torch.device) -> int:
    """Training in bf16 on a CPU compiles and keeps kernels for each new number of tokens, so there must be few."""
    return 32 if device.type == "cpu" and torch.is_autocast_enabled("cpu") else 1


def token_count(windows: Sequence[Window]) -> int:
    return sum(map(len, windows))


def within_budget(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Consecutive slices whose sizes sum to the budget at most. An item that exceeds it stands alone."""
    start = total = 0
    for index, size in enumerate(sizes):
        if total + size > budget and index > start:
            yield slice(start, index)
            start, total = index, 0
        total += size
    if start < len(sizes):
        yield slice(start, len(sizes))


def within_padded_budget(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """The like for rising sizes, each of which is padded to the last of its slice."""
    start = 0
    for index, size in enumerate(sizes):
        if size * (index + 1 - start) > budget and index > start:
            yield slice(start, index)
            start = index
    if start < len(sizes):
        yield slice(start, len(sizes))


def token_budget(device: torch.device) -> int:
    """Tokens in one pass: few enough to stay in a CPU's cache, or enough to fill a GPU."""
    return 1024 if device.type == "cpu" else 16384

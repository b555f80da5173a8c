"""A pack's windows as dense blocks, for attention. In bf16, a product for every length costs more than padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch


@dataclass(frozen=True)
class Block:
    """Neighbouring windows that pad to one length."""

    count: int
    length: int
    shortest: int
    # To add to the scores: minus infinity at the padding, and zero elsewhere. It is (count, length).
    mask: torch.Tensor

    @classmethod
    def of(cls, lengths: list[int], length: int, device: torch.device) -> Block:
        mask = np.where(np.arange(length) < np.array(lengths)[:, None], np.float32(0), np.float32(-np.inf))
        return cls(len(lengths), length, min(lengths), torch.from_numpy(mask).to(device))


class Padding:
    """Each window is padded to a multiple of `step`, with repeats of its last token. The pack has `rows` tokens."""

    def __init__(self, lengths: Sequence[int], rows: int, step: int, device: torch.device) -> None:
        runs = groupby(lengths, key=lambda length: length + -length % step)
        self.blocks = [Block.of(list(run), length, device) for length, run in runs]
        own = np.array(lengths)
        padded = own + -own % step
        within = np.arange(padded.sum()) - np.repeat(padded.cumsum() - padded, padded)
        last = np.repeat(own - 1, padded)
        self._tokens = torch.from_numpy(np.repeat(own.cumsum() - own, padded) + np.minimum(within, last)).to(device)
        self._places = torch.from_numpy(np.pad(np.flatnonzero(within <= last), (0, rows - own.sum()))).to(device)
        self._in_place = own.sum() == padded.sum() == rows

    def padded(self, rows: torch.Tensor) -> Iterator[tuple[Block, torch.Tensor]]:
        """From a row a token to each block's (count, length, width)."""
        parts = self._moved(rows, self._tokens).split([block.count * block.length for block in self.blocks])
        for block, part in zip(self.blocks, parts, strict=True):
            yield block, part.view(block.count, block.length, -1)

    def unpadded(self, parts: list[torch.Tensor]) -> torch.Tensor:
        """The way back, from a row for each place in each block."""
        return self._moved(parts[0] if len(parts) == 1 else torch.cat(parts), self._places)

    def _moved(self, rows: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        return rows if self._in_place else rows.index_select(0, index)

"""Batches for Lightning, in a seeded order that a checkpoint can take up at any batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

VALIDATED_AT_ONCE = 256
# Rows whose sizes differ by about this factor change places from one epoch to the next.
SIZE_JITTER = 1.2


class Batches(pl.LightningDataModule):
    """It holds no tables, since each rank is sent a copy."""

    def __init__(
        self,
        counts: tuple[int, int],
        collate: Callable[[list[int]], Any],
        batch_size: int,
        seed: int,
        sizes: Sequence[int] | None,
    ) -> None:
        super().__init__()
        trained, validated = counts
        self._train = ShuffledBatches(trained, batch_size, seed, collate, sizes and sizes[:trained])
        places: Any = range(trained, trained + validated)
        self._val: DataLoader[int] = DataLoader(places, VALIDATED_AT_ONCE, collate_fn=collate)

    def train_dataloader(self) -> ShuffledBatches:
        return self._train

    def val_dataloader(self) -> DataLoader[int]:
        return self._val

    def state_dict(self) -> dict[str, Any]:
        return self._train.state_dict()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._train.load_state_dict(state_dict)


class ShuffledBatches:
    """`collate` gets the places of a batch's rows. The order does not depend on the number of ranks."""

    def __init__(
        self, rows: int, batch_size: int, seed: int, collate: Callable[[list[int]], Any], sizes: Sequence[int] | None
    ) -> None:
        self._rows, self._batch_size, self._collate, self._sizes = rows, batch_size, collate, sizes
        # The generator's state at the start of this epoch and of the next, and the batch last given.
        self._this = self._next = torch.Generator().manual_seed(seed).get_state()
        self._batch = self._skip = 0

    def __len__(self) -> int:
        return -(-self._rows // self._batch_size)

    def __iter__(self) -> Iterator[Any]:
        self._this, skip, self._skip = self._next, self._skip, 0
        order = torch.Generator().set_state(self._this)
        for place, batch in islice(enumerate(self._epoch(order)), skip, None):
            self._batch, self._next = place, order.get_state()
            yield self._collate(batch)

    def _epoch(self, order: torch.Generator) -> Iterable[list[int]]:
        if self._sizes is None:
            places: Any = range(self._rows)
            return DataLoader(places, self._batch_size, shuffle=True, generator=order, collate_fn=list)
        jittered = torch.tensor(self._sizes) * SIZE_JITTER ** torch.rand(self._rows, generator=order)
        batches = jittered.argsort(stable=True).split(self._batch_size)
        return [batches[place].tolist() for place in torch.randperm(len(batches), generator=order).tolist()]

    def state_dict(self) -> dict[str, Any]:
        return {"order": self._this, "batch": self._batch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The batch last given comes again, since checkpoints are written just before it is trained on."""
        self._next, self._skip = state["order"], state["batch"]

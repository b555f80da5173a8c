"""How a datamodule feeds Lightning."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batches import Batches


class Feeding:
    seed: int

    def feed(
        self,
        counts: tuple[int, int],
        collate: Callable[[list[int]], Any],
        batch_size: int,
        sizes: Sequence[int] | None = None,
    ) -> Batches:
        # Lightning takes seconds to import, which a run of classical models is spared.
        from .batches import Batches

        return Batches(counts, collate, batch_size, self.seed, sizes)

"""Training only the rows of the word embeddings that the texts use."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn


def _map_ids_to_rows(table: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return table.row_indices[arguments[0]], *arguments[1:]


def _select_rows(table: nn.Embedding, ids: torch.Tensor) -> nn.Embedding:
    """Return a copy of `table` with only the rows of `ids`. It keeps the class, whose `forward` may scale them."""
    subset = copy.deepcopy(table, {id(table.weight): nn.Parameter(table.weight.detach()[ids])})
    # An id outside `ids` maps past the last row, so it raises and never reads another token's row.
    row_indices = torch.full((table.num_embeddings,), len(ids))
    row_indices[ids] = torch.arange(len(ids))
    subset.register_buffer("row_indices", row_indices, persistent=False)
    subset.register_forward_pre_hook(_map_ids_to_rows)
    has_padding_row = table.padding_idx is not None and table.padding_idx in ids
    subset.padding_idx = int(row_indices[table.padding_idx]) if has_padding_row else None
    return subset


@contextmanager
def only_used_rows(model: Any, ids: torch.Tensor) -> Iterator[None]:
    """Shrink the input embeddings of `model` to the rows of `ids` during a fit, then write the trained rows back.

    Adam never moves a row whose gradient is always zero, so with no weight decay on embeddings the result is the
    same. The table is half of a small encoder's weights and four fifths of a multilingual one's.
    """
    table = model.get_input_embeddings()
    subset = _select_rows(table, ids) if isinstance(table, nn.Embedding) else None
    # A custom `forward` may depend on the token ids themselves. Such a table is trained at its full size.
    if subset is None or not torch.equal(subset(ids), table(ids)):
        yield
        return
    model.set_input_embeddings(subset)
    try:
        yield
    finally:
        with torch.no_grad():
            table.weight[ids] = subset.weight.to(table.weight.device)
        model.set_input_embeddings(table)

"""From the windows of texts to one row a text: logits, or a vector where the network has no head."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from .encoders import is_headless
from .packed import Products, can_pack, packed_logits
from .packing import Pack, Window, token_budget, within_budget
from .pooling import pool_states

# Padded batches hold windows whose lengths differ by less than this factor.
LENGTH_STEP = 1.3


def text_logits(
    network: Any, texts: Sequence[list[Window]], products: Sequence[Products] | None = None
) -> torch.Tensor:
    """The mean of each text's windows, which are equally long to within a token."""
    owners, windows = zip(
        *sorted(
            ((owner, window) for owner, text in enumerate(texts) for window in text), key=lambda pair: len(pair[1])
        ),
        strict=True,
    )
    device = network.device
    passes = list(within_budget([len(window) for window in windows], token_budget(device)))
    # A book-length text would otherwise keep every window's activations until the backward pass.
    recompute = torch.is_grad_enabled() and len(passes) > 4
    logits = torch.cat([
        checkpoint(_window_logits, network, windows[part], products, use_reentrant=False)
        if recompute
        else _window_logits(network, windows[part], products)
        for part in passes
    ]).float()  # fmt: skip
    total = logits.new_zeros(len(texts), logits.size(1)).index_add(0, torch.tensor(owners, device=device), logits)
    return total / torch.tensor([len(text) for text in texts], device=device)[:, None]


def _window_logits(network: Any, windows: Sequence[Window], products: Sequence[Products] | None) -> torch.Tensor:
    if can_pack(network):
        return packed_logits(network, Pack.of(windows, network.device), products)
    alike = groupby(windows, key=lambda window: int(math.log(len(window), LENGTH_STEP)))
    return torch.cat([_padded_logits(network, list(group)) for _, group in alike])


def _padded_logits(network: Any, windows: Sequence[Window]) -> torch.Tensor:
    rows = [torch.from_numpy(window).long() for window in windows]
    ids = pad_sequence(rows, batch_first=True, padding_value=network.config.pad_token_id or 0)
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
    mask = mask.to(network.device)
    outputs = network(input_ids=ids.to(network.device), attention_mask=mask)
    if is_headless(network):
        padded = zip(outputs.last_hidden_state, windows, strict=True)
        return pool_states(network.config, (states[: len(window)] for states, window in padded))
    logits: torch.Tensor = outputs.logits
    return logits

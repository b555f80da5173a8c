"""Attention within each window of a pack."""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from .dropout import dropout
from .packing import Pack
from .padding import Block


def attend(query_key_value: torch.Tensor, heads: int, pack: Pack, rate: float) -> torch.Tensor:
    """Each token's row holds its query, key and value. `rate` is the dropout on the weights."""
    if _has_flash_attention(query_key_value, heads):
        return variable_length(query_key_value, heads, pack, rate)
    padding = pack.padding(_step(query_key_value))
    return padding.unpadded([_dense(own, heads, block, rate) for block, own in padding.padded(query_key_value)])


def attend_from_first(
    attention: Any, first: torch.Tensor, hidden: torch.Tensor, pack: Pack, rate: float
) -> torch.Tensor:
    """Attention from each window's first token, with no keys or values computed for the rest.

    Both are linear in the hidden states, so their weights can go on the one query and the one result instead.
    The keys' bias adds the same to every score, which the softmax removes.
    """
    heads = (attention.num_attention_heads, -1)
    query = attention.query(first).unflatten(1, heads) * attention.attention_head_size**-0.5
    probes = torch.einsum("nhd,hdw->nhw", query, attention.key.weight.unflatten(0, heads))
    padding, mixed, kept = pack.padding(_step(hidden)), [], []
    counts = [block.count for block in padding.blocks]
    for own, (block, states) in zip(probes.split(counts), padding.padded(hidden), strict=True):
        scores = own @ states.mT
        weights = dropout((scores + block.mask[:, None].to(scores.dtype)).softmax(-1), rate)
        mixed.append(weights @ states)
        kept.append(weights.sum(-1, keepdim=True))
    context = torch.einsum("nhw,hdw->nhd", torch.cat(mixed), attention.value.weight.unflatten(0, heads))
    # The zero keeps the keys' bias in the graph, where the optimiser and DDP expect every weight.
    bias = torch.cat(kept) * attention.value.bias.unflatten(0, heads) + 0 * attention.key.bias.unflatten(0, heads)
    return torch.add(context, bias).flatten(1)


def _step(rows: torch.Tensor) -> int:
    """Windows are padded to a multiple of this. Timed on CPUs."""
    if torch.is_autocast_enabled(rows.device.type):
        # In bf16 each new shape needs kernels of its own, forward and backward.
        return 32
    # fp32 loses more by the copies and the mask than it gains by fewer calls.
    return 1 if rows.is_cpu and rows.dtype == torch.float32 else 8


def _dense(query_key_value: torch.Tensor, heads: int, block: Block, rate: float) -> torch.Tensor:
    parts = query_key_value.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    # The fused CPU kernel has no dropout, and the fallback draws its masks slowly. Nor does it gain by bf16.
    if parts.device.type == "cpu" and (rate or parts.dtype == torch.bfloat16):
        query, key, value = parts.contiguous()
        context: torch.Tensor = dropout(_weights(query, key, block), rate) @ value
    else:
        query, key, value = parts
        mask = block.mask[:, None, None].to(query.dtype) if block.shortest < block.length else None
        context = scaled_dot_product_attention(query, key, value, mask, rate)
    return context.transpose(1, 2).reshape(block.count * block.length, -1)


def _weights(query: torch.Tensor, key: torch.Tensor, block: Block) -> torch.Tensor:
    scale = query.size(-1) ** -0.5
    if query.dtype == torch.bfloat16 and not query.requires_grad:
        # numba takes a moment to import, which fp32 is spared.
        from .kernels import softmax_bf16

        weights = query @ key.mT
        softmax_bf16(weights.flatten(1, 2).view(torch.uint16).numpy(), block.mask.numpy(), np.float32(scale))
        return weights
    scores: torch.Tensor = (query * scale) @ key.mT
    # Behind the back of autograd, which would copy the scores: adding a constant changes no gradient.
    scores.detach()[..., block.shortest :] += block.mask[:, None, None, block.shortest :].to(scores.dtype)
    return scores.softmax(-1)


def _has_flash_attention(query_key_value: torch.Tensor, heads: int) -> bool:
    return (
        query_key_value.is_cuda
        and query_key_value.dtype in (torch.bfloat16, torch.float16)
        and query_key_value.size(1) // (3 * heads) % 8 == 0
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(query_key_value.device) >= (8, 0)
    )


def variable_length(query_key_value: torch.Tensor, heads: int, pack: Pack, rate: float) -> torch.Tensor:
    """One GPU kernel for the whole pack."""
    parts, longest = query_key_value.unflatten(1, (3, heads, -1)).unbind(1), max(pack.lengths)
    # The kernel behind torch.nn.attention.varlen.varlen_attn, called directly because that wrapper has no dropout.
    context: torch.Tensor = torch.ops.aten._flash_attention_forward(
        *parts, pack.bounds, pack.bounds, longest, longest, rate, False, False
    )[0]
    return context.flatten(1)

"""The packed forward pass of BERT, RoBERTa and XLM-R, over transformers' own modules and weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn.functional import linear

from .attention import attend, attend_from_first
from .dropout import dropout
from .encoders import first_position, is_headless
from .packing import Pack
from .pooling import pool_states

Step = Callable[[torch.Tensor], torch.Tensor]

PACKED_TYPES = ("bert", "roberta", "xlm-roberta")


@dataclass(frozen=True)
class Products:
    """The matrix products of one layer, which are all that int8.py and prepacked.py replace."""

    query_key_value: Step
    merge_heads: Step
    feed_forward: Step

    @classmethod
    def of(cls, layer: Any) -> Products:
        return cls(
            lambda hidden: linear(hidden, *joined(*projections(layer))),
            layer.attention.output.dense,
            lambda hidden: layer.output.dense(layer.intermediate(hidden)),
        )


def projections(layer: Any) -> tuple[nn.Linear, ...]:
    attention = layer.attention.self
    return attention.query, attention.key, attention.value


def joined(*layers: nn.Linear) -> tuple[torch.Tensor, torch.Tensor]:
    """The weight and bias of several linear layers on one input, as one product."""
    return torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])


def can_pack(model: Any) -> bool:
    config = model.config
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in PACKED_TYPES and absolute and not config.is_decoder


def whole_layers(model: Any) -> list[Any]:
    """Those that run on every token. Under a head, the last one does not."""
    layers = list(model.base_model.encoder.layer)
    return layers if is_headless(model) else layers[:-1]


def packed_states(
    model: Any, pack: Pack, layers: Sequence[Any], products: Sequence[Products] | None = None
) -> torch.Tensor:
    """Every token's state after these layers."""
    hidden = _embed(model.base_model.embeddings, pack, first_position(model.config))
    for layer, own in zip(layers, products or map(Products.of, layers), strict=True):
        attention = layer.attention.self
        context = attend(own.query_key_value(hidden), attention.num_attention_heads, pack, _rate(attention.dropout))
        hidden = _mix(layer, own, hidden, context)
    return hidden


def packed_logits(model: Any, pack: Pack, products: Sequence[Products] | None = None) -> torch.Tensor:
    """A row for each window: its logits or, with no head, its pooled state. `products` are the whole layers'."""
    base, hidden = model.base_model, packed_states(model, pack, whole_layers(model), products)
    if is_headless(model):
        return pool_states(model.config, hidden[: sum(pack.lengths)].split(pack.lengths))

    # The head reads [CLS] alone, so the last layer needs the other tokens only as keys and values.
    first, last = hidden[pack.bounds[:-1]], base.encoder.layer[-1]
    context = attend_from_first(last.attention.self, first, hidden, pack, _rate(last.attention.self.dropout))
    first = _mix(last, Products.of(last), first, context)[:, None]
    logits: torch.Tensor = model.classifier(first if base.pooler is None else model.dropout(base.pooler(first)))
    return logits


def _rate(module: torch.nn.Dropout) -> float:
    return module.p if module.training else 0.0


def _embed(embeddings: Any, pack: Pack, first: int) -> torch.Tensor:
    types = embeddings.token_type_embeddings
    summed = embeddings.word_embeddings(pack.ids) + (types.weight[0] if pack.types is None else types(pack.types))
    summed = summed + embeddings.position_embeddings(pack.positions + first)
    return dropout(embeddings.LayerNorm(summed), _rate(embeddings.dropout))


def _mix(layer: Any, products: Products, hidden: torch.Tensor, context: torch.Tensor) -> torch.Tensor:
    hidden = _add_and_norm(layer.attention.output, hidden, products.merge_heads(context))
    return _add_and_norm(layer.output, hidden, products.feed_forward(hidden))


def _add_and_norm(block: Any, hidden: torch.Tensor, update: torch.Tensor) -> torch.Tensor:
    normed: torch.Tensor = block.LayerNorm(hidden + dropout(update, _rate(block.dropout)))
    return normed

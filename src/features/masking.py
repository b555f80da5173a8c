"""BERT's two exercises (Devlin et al., 2019): restore hidden tokens, and say whether one sentence follows another."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from .packed import packed_states
from .packing import Pack, Window
from .passages import plain_ids

HIDDEN_SHARE = 0.15
# Of the hidden tokens: masked, swapped for any other, and left as they are.
FATES = (0.8, 0.1, 0.1)
FOLLOWS, UNRELATED, NO_PAIR = 0, 1, -100
DRAWS_FOR_A_PAIR = 8


@dataclass(frozen=True)
class Exercise:
    ids: Window
    # Where the second sentence begins, or else the length.
    second: int
    hidden: np.ndarray
    answers: Window
    order: int


@dataclass(frozen=True)
class Masker:
    opening: int
    closing: int
    mask: int
    vocabulary: int

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        return cls(tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id, len(tokenizer))

    def __call__(self, passage: Window, others: Sequence[Window] | None, seed: int | None = None) -> Exercise:
        """With `others`, several sentences become a pair. With no seed, a passage is always hidden alike."""
        random = np.random.default_rng(zlib.crc32(passage.tobytes()) if seed is None else seed)
        first, second, order = _pair(passage, others, random) if others else (passage, passage[:0], NO_PAIR)
        tail = [*plain_ids(second), self.closing] if len(second) else []
        ids = np.array([self.opening, *plain_ids(first), self.closing, *tail], np.int32)
        words = np.r_[1 : len(first) + 1, len(first) + 2 : len(ids) - 1]
        hidden = np.sort(random.choice(words, max(round(HIDDEN_SHARE * len(words)), 1), replace=False))
        answers, fates = ids[hidden], random.choice(len(FATES), len(hidden), p=FATES)
        ids[hidden] = np.choose(fates, [self.mask, random.integers(self.vocabulary, size=len(hidden)), answers])
        return Exercise(ids, len(first) + 2, hidden, answers, order)


def _cut(passage: Window, random: np.random.Generator) -> int:
    starts = np.flatnonzero(passage < 0)[1:]
    return int(random.choice(starts)) if len(starts) else len(passage)


def _pair(passage: Window, others: Sequence[Window], random: np.random.Generator) -> tuple[Window, Window, int]:
    first, second = np.split(passage, [_cut(passage, random)])
    if not len(second):
        return first, second, NO_PAIR
    # An unrelated part is some other passage's second, and both are cut to one length, so that form gives no hint.
    for place in random.integers(len(others), size=DRAWS_FOR_A_PAIR):
        other = others[place][_cut(others[place], random) :]
        if len(other) and not np.array_equal(other, second):
            order = int(random.choice([FOLLOWS, UNRELATED]))
            return first, (second if order == FOLLOWS else other)[: min(len(second), len(other))], order
    return first, second, NO_PAIR


def word_head(network: Any) -> Any:
    return network.lm_head if hasattr(network, "lm_head") else network.cls.predictions


def learns_order(network: Any) -> bool:
    """RoBERTa's kin have no head for it."""
    return hasattr(getattr(network, "cls", None), "seq_relationship")


def exercise_losses(network: Any, exercises: Sequence[Exercise]) -> torch.Tensor:
    """For each: the summed loss on its hidden tokens, the loss on its order, and whether that was called right."""
    device = network.device

    def joined(parts: Sequence[np.ndarray]) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(parts, dtype=np.int64)).to(device)

    pack = Pack.of([own.ids for own in exercises], device)
    types = np.concatenate([np.arange(len(own.ids)) >= own.second for own in exercises])
    pack = replace(pack, types=pack.by_token(types))
    states = packed_states(network, pack, network.base_model.encoder.layer)
    owners = joined([np.full(len(own.hidden), place) for place, own in enumerate(exercises)])
    # Only the hidden tokens go through the head, which is as wide as the vocabulary.
    logits = word_head(network)(states[pack.bounds[owners] + joined([own.hidden for own in exercises])])
    each = cross_entropy(logits.float(), joined([own.answers for own in exercises]), reduction="none")
    words = each.new_zeros(len(exercises)).index_add(0, owners, each)
    if not learns_order(network):
        return torch.stack([words, 0 * words, 0 * words], 1)
    called = network.cls.seq_relationship(network.base_model.pooler(states[pack.bounds[:-1], None])).float()
    order = torch.tensor([own.order for own in exercises], device=device)
    return torch.stack([words, cross_entropy(called, order, reduction="none"), called.argmax(1) == order], 1)

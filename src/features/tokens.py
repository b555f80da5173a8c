"""Texts to windows of token ids. Nothing is cut: a long text becomes several windows."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import regex

from ..console import progress
from ..errors import InputError
from .encoders import MULTILINGUAL, default_encoder, longest_input, open_config, open_tokenizer
from .packing import Window, token_count

# Bounds the memory that the tokenizer's own records take.
TEXTS_AT_ONCE = 2048
MOST_UNKNOWN = 1 / 3


@dataclass(frozen=True)
class Tokenised:
    """The windows of each text, and the share of each text's tokens that the encoder does not know."""

    windows: list[list[Window]]
    unknown: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.array([token_count(text) for text in self.windows], dtype=np.int64)


class Windower:
    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.max_length = max_length
        marks = tokenizer("a", return_special_tokens_mask=True)
        ids, special = np.array(marks["input_ids"], dtype=np.int32), marks["special_tokens_mask"]
        self._opening, self._closing = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        self._is_unknown = np.zeros(len(tokenizer), dtype=bool)
        self._looked_up = np.zeros(len(tokenizer), dtype=bool)
        self._remembered: dict[str, tuple[list[Window], float]] = {}

    @classmethod
    def of(cls, encoder: str, max_length: int | None, for_training: bool) -> Self:
        tokenizer = open_tokenizer(encoder, for_training)
        longest = longest_input(open_config(encoder), tokenizer)
        if (max_length or 0) > longest:
            raise InputError(f"model.max_length={max_length}, but {encoder} reads {longest} tokens at most.")
        return cls(tokenizer, max_length or longest)

    def __call__(self, texts: Sequence[str], remember: bool = False) -> Tokenised:
        """A run remembers its texts, so that each is tokenised once. A served model would only fill its memory."""
        known = self._remembered if remember else ChainMap({}, self._remembered)
        new = [text for text in dict.fromkeys(texts) if text not in self._remembered]
        with progress("Tokenising", len(new), shown=len(new) > 20 * TEXTS_AT_ONCE) as advance:
            for start in range(0, len(new), TEXTS_AT_ONCE):
                batch = new[start : start + TEXTS_AT_ONCE]
                known.update(zip(batch, self._tokenise(batch), strict=True))
                advance(len(batch))
        found = [known[text] for text in texts]
        return Tokenised([windows for windows, _ in found], np.array([unknown for _, unknown in found]))

    def _tokenise(self, texts: list[str]) -> list[tuple[list[Window], float]]:
        encoded = self.tokenizer(
            texts, add_special_tokens=False, return_attention_mask=False, return_token_type_ids=False, verbose=False
        )
        ids = [np.array(own, dtype=np.int32) for own in encoded["input_ids"]]
        self._look_up(np.concatenate(ids))
        return [(self._windows(own), np.count_nonzero(self._is_unknown[own]) / max(len(own), 1)) for own in ids]

    def _windows(self, ids: Window) -> list[Window]:
        room = self.max_length - len(self._opening) - len(self._closing)
        # Equal parts, so that no window is a stub with too little context.
        parts = [ids] if len(ids) <= room else np.array_split(ids, -(-len(ids) // room))
        return [np.concatenate((self._opening, part, self._closing)) for part in parts]

    def _look_up(self, ids: Window) -> None:
        """Byte-level vocabularies have no unknown token: they break a foreign character into bytes instead."""
        new = np.unique(ids[~self._looked_up[ids]])
        broken = ["\ufffd" in self.tokenizer.decode([token]) for token in new.tolist()]
        self._is_unknown[new] = np.array(broken, dtype=bool) | (new == self.tokenizer.unk_token_id)
        self._looked_up[new] = True


def check_readable(texts: Sequence[str], tokenised: Tokenised, encoder: str) -> None:
    """Refuse an encoder that cannot read these texts, whose scores would look like any others."""
    if not texts or (share := np.average(tokenised.unknown, weights=tokenised.sizes)) <= MOST_UNKNOWN:
        return
    worst = texts[int(np.argmax(tokenised.unknown * tokenised.sizes))]
    chinese = regex.search(r"\p{Han}", worst) and not regex.search(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]", worst)
    advice = f"{default_encoder('zh')} (data.language=zh)" if chinese else f"model.encoder={MULTILINGUAL}"
    raise InputError(
        f"The encoder {encoder} cannot read these texts: {share:.0%} of their tokens are unknown to it, as in "
        f"{worst[:40]!r}. Train with one that can, such as {advice}."
    )

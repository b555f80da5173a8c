"""Documents as passages of whole sentences, each of which fits one window. On disk they take no memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from sentencex import segment

from ..atomic import replacing
from ..cache import cache_folder, content_key
from ..console import progress
from ..errors import InputError
from ..locks import acquire_lock
from .packing import Window, within_budget

DOCUMENTS_AT_ONCE = 512


@dataclass(frozen=True)
class Cutter:
    tokenizer: Any
    language: str
    # Tokens in a passage, which leaves room for the marks around a pair of sentences.
    room: int

    def __call__(self, documents: Sequence[str]) -> list[list[Window]]:
        """Each document's passages. The first token of a sentence is stored as ~id, which is below zero."""
        sentences = [[own for line in text.split("\t") for own in segment(self.language, line)] for text in documents]
        flat = [own for document in sentences for own in document]
        options = {"add_special_tokens": False, "return_attention_mask": False, "split_special_tokens": True}
        ids = iter(self.tokenizer(flat, verbose=False, **options)["input_ids"] if flat else [])
        return [self._passages(islice(ids, len(own))) for own in sentences]

    def _passages(self, sentences: Iterable[list[int]]) -> list[Window]:
        parts = [
            np.array([~own[start], *own[start + 1 : start + self.room]], np.int32)
            for own in sentences
            for start in range(0, len(own), self.room)
        ]
        return [np.concatenate(parts[run]) for run in within_budget(list(map(len, parts)), self.room)]


class StoredPassages(Sequence[Window]):
    """Other ranks are sent only the place of the files."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"This node cannot see {path}. Point TONECAST_CACHE at a disk that all nodes share.")
        self._path = path
        self.tokens, self._ends = np.memmap(path, np.int32, "r"), np.memmap(path.with_suffix(".ends"), np.int64, "r")

    @classmethod
    def of(cls, corpus: Path, cutter: Cutter) -> Self:
        vocabulary = sorted(cutter.tokenizer.get_vocab().items())
        key = content_key(corpus.name, vocabulary, cutter.tokenizer.tokenize("Aé"), cutter.language, cutter.room)
        path = cache_folder("corpora") / f"{key}.tokens"
        with acquire_lock(path.with_suffix(".lock")):
            if not _is_whole(path):
                _store(_cut(corpus, cutter), path)
        return cls(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredPassages, (self._path,)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, place: Any) -> Any:
        return np.asarray(self.tokens[self._ends[place] : self._ends[place + 1]])

    def counts(self, vocabulary: int) -> np.ndarray:
        parts = (self.tokens[start : start + 2**22] for start in range(0, len(self.tokens), 2**22))
        return np.asarray(sum(np.bincount(plain_ids(part), minlength=vocabulary) for part in parts))


def plain_ids(passage: Window) -> Window:
    return np.where(passage < 0, ~passage, passage)


def _is_whole(path: Path) -> bool:
    try:
        return bool(4 * np.memmap(path.with_suffix(".ends"), np.int64, "r")[-1] == path.stat().st_size)
    except OSError, ValueError:
        return False


def _cut(corpus: Path, cutter: Cutter) -> Iterator[list[Window]]:
    with corpus.open("rb") as file, progress("Tokenising", corpus.stat().st_size) as advance:
        while lines := list(islice(file, DOCUMENTS_AT_ONCE)):
            yield [passage for own in cutter([line.decode().strip() for line in lines]) for passage in own]
            advance(sum(map(len, lines)))


def _store(batches: Iterable[list[Window]], path: Path) -> None:
    with (
        replacing(path) as partial,
        replacing(path.with_suffix(".ends")) as partial_ends,
        partial.open("wb") as tokens,
        partial_ends.open("wb") as ends,
    ):
        ends.write(bytes(8))
        for passages in filter(None, batches):
            ends.write((tokens.tell() // 4 + np.cumsum(list(map(len, passages)), dtype=np.int64)).tobytes())
            tokens.write(np.concatenate(passages).tobytes())

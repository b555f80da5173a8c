"""A fitted network on words: scoring, saving and opening."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from ..features.packing import within_padded_budget
from ..features.words import words_of
from ..ledger import Ledger
from ..readers.mentions import as_read
from .outputs import class_table
from .word_networks import Kind, WordNetwork

UNKNOWN = 1
PADDED_AT_ONCE = 8192


@dataclass(frozen=True)
class Shape:
    kind: Kind
    width: int
    words: list[str]
    classes: list[str]
    roles: Sequence[str]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words, UNKNOWN + 1)}

    def ids(self, texts: Iterable[str]) -> list[torch.Tensor]:
        return [
            torch.tensor([self._places.get(word, UNKNOWN) for word in words_of(text)] or [UNKNOWN]) for text in texts
        ]

    def network(self, dropout: float) -> WordNetwork:
        return WordNetwork(self.kind, UNKNOWN + 1 + len(self.words), self.width, len(self.classes), dropout)


class WordPredictor:
    def __init__(self, shape: Shape, network: WordNetwork) -> None:
        self.shape, self.network, self.roles = shape, network.cpu().eval(), tuple(shape.roles)

    @torch.inference_mode()
    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        which, texts = pd.factorize(as_read(rows, self.roles))
        ids = self.shape.ids(texts)
        order = sorted(range(len(ids)), key=lambda place: len(ids[place]))
        logits = torch.empty(len(ids), len(self.shape.classes))
        for part in within_padded_budget([len(ids[place]) for place in order], PADDED_AT_ONCE):
            logits[order[part]] = self.network([ids[place] for place in order[part]])
        return class_table(logits.softmax(1).numpy()[which], self.shape.classes, rows.index)

    def save(self, folder: Path) -> None:
        (folder / "shape.json").write_text(json.dumps(asdict(self.shape)))
        save_file({name: own.clone() for name, own in self.network.state_dict().items()}, folder / "words.safetensors")

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        shape = Shape(**json.loads((folder / "shape.json").read_text()))
        network = shape.network(0)
        network.load_state_dict(load_file(folder / "words.safetensors"))
        return cls(shape, network)

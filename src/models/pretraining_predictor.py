"""A pre-trained encoder. Its prediction for a text is its loss on the tokens that were hidden from it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from ..features import encoders
from ..features.hardware import pick_device
from ..features.masking import Exercise, Masker, exercise_losses
from ..features.packing import token_budget, within_budget
from ..features.passages import Cutter
from ..ledger import Ledger

SETTINGS = "pretraining.json"
BASELINES = "baselines.parquet"


def exercises_of(rows: pd.DataFrame, cutter: Cutter) -> tuple[list[Exercise], np.ndarray]:
    """Those of all the texts, and the place of the text that each is from."""
    masker, documents = Masker.of(cutter.tokenizer), cutter(rows["text"].tolist())
    owners = np.repeat(np.arange(len(rows)), list(map(len, documents)))
    return [masker(passage, None) for own in documents for passage in own], owners


def per_text(
    losses: Sequence[float], exercises: Sequence[Exercise], owners: np.ndarray, index: pd.Index
) -> pd.DataFrame:
    hidden = np.bincount(owners, [len(own.hidden) for own in exercises], len(index))
    mean = np.bincount(owners, losses, len(index)) / np.maximum(hidden, 1)
    return pd.DataFrame({"prediction": mean, "hidden_tokens": hidden.astype(int)}, index)


@dataclass(frozen=True)
class MaskedEncoder:
    network: Any
    cutter: Cutter
    device: torch.device
    # By `head` and `id`, the losses on the held-out texts of what training set out to beat.
    baselines: pd.DataFrame = field(default_factory=pd.DataFrame)
    roles = ("text",)

    @torch.no_grad()
    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        network, (exercises, owners) = self.network.to(self.device).eval(), exercises_of(rows, self.cutter)
        passes = within_budget([len(own.ids) for own in exercises], token_budget(self.device))
        losses = [loss for part in passes for loss in exercise_losses(network, exercises[part])[:, 0].tolist()]
        return per_text(losses, exercises, owners, rows.index)

    def predict_heads(self, rows: pd.DataFrame) -> Mapping[str, pd.DataFrame]:
        heads = {head: own.drop(columns="head").set_index("id") for head, own in self.baselines.groupby("head")}
        return {head: own.reindex(rows["id"]).set_axis(rows.index).dropna() for head, own in heads.items()}

    def save(self, folder: Path) -> None:
        encoders.save(self.network, self.cutter.tokenizer, folder)
        (folder / SETTINGS).write_text(json.dumps({"language": self.cutter.language, "room": self.cutter.room}))
        self.baselines.to_parquet(folder / BASELINES)

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        cutter = Cutter(encoders.open_tokenizer(str(folder), False), **json.loads((folder / SETTINGS).read_text()))
        network, _ = encoders.open_for_pretraining(str(folder))
        return cls(network, cutter, pick_device(accelerator), pd.read_parquet(folder / BASELINES))

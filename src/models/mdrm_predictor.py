"""A fitted MDRM: forecasting, saving and opening. It needs no Lightning, which keeps `predict` quick."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from ..features.precision import Precision, read_precision
from ..features.vectors import SentenceEncoder
from ..ledger import Ledger
from ..readers.transcripts import Call
from .left_over import by_row
from .mdrm_inputs import Inputs
from .mdrm_network import CallExample, MdrmNetwork, Shape, like_lengths
from .price_history import PriceForecast

SETTINGS, WEIGHTS = "mdrm.json", "mdrm.safetensors"


def calls_of(rows: pd.DataFrame) -> list[Call]:
    return list(rows.drop_duplicates("id")["call"])


@dataclass(frozen=True)
class MdrmPredictor:
    """The base forecast, plus `trust` times what the networks say beyond `centres`. Being small, they run on a CPU."""

    base: PriceForecast
    inputs: Inputs
    precision: Precision
    networks: list[MdrmNetwork]
    # The places, among the base's horizons, of each network's outputs. Networks that share a horizon are averaged.
    covers: list[list[int]]
    centres: list[float]
    trust: float
    roles = ("text",)

    @torch.inference_mode()
    def _by_sentence(self, inputs: list[dict[str, torch.Tensor]]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each call's place: its sentences' weights, and their parts in the forecast for each horizon."""
        order = sorted(enumerate(CallExample(own, np.empty(0)) for own in inputs), key=lambda pair: pair[1].size)
        shares = 1 / np.bincount(np.concatenate(self.covers))
        for part in like_lengths([call for _, call in order]):
            calls = [call for _, call in order[part]]
            weights, effects = (
                np.zeros((calls[-1].size, len(calls))),
                np.zeros((calls[-1].size, len(calls), len(shares))),
            )
            for network, places in zip(self.networks, self.covers, strict=True):
                own, outputs = (each.numpy() for each in network.eval().by_sentence(calls))
                weights += own / len(self.networks)
                effects[..., places] += own[..., None] * (outputs - np.array(self.centres)[places]) * shares[places]
            for column, (place, call) in enumerate(order[part]):
                yield place, weights[: call.size, column], self.trust * effects[: call.size, column]

    def outputs(self, inputs: list[dict[str, torch.Tensor]]) -> np.ndarray:
        added = np.zeros((len(inputs), len(self.centres)))
        for place, _, effects in self._by_sentence(inputs):
            added[place] = effects.sum(0)
        return added

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        calls = calls_of(rows)
        if "audio" in self.inputs.widths and (silent := sum(call.measures is None for call in calls)):
            ledger.note(f"{silent:,} of the {len(calls):,} calls forecast have no audio, so their voice plays no part.")
        return self.base.table(rows, by_row(self.outputs(self.inputs(calls)), rows, list(self.base.ridges)))

    def attention(self, rows: pd.DataFrame) -> pd.DataFrame:
        ids = rows["id"].unique()
        return pd.concat(
            pd.DataFrame(
                {"id": ids[place], "sentence": range(len(weights)), "weight": weights, "effect": effects.mean(1)}
            )
            for place, weights, effects in self._by_sentence(self.inputs(calls_of(rows)))
        ).reset_index(drop=True)

    def save(self, folder: Path) -> None:
        self.base.save(folder)
        if self.inputs.encoder:
            self.inputs.encoder.save(folder / "encoder")
        scaling = {f"scaling.{name}": torch.from_numpy(own) for name, own in self.inputs.scaling.items()}
        save_file(torch.nn.ModuleList(self.networks).state_dict() | scaling, folder / WEIGHTS)
        settings = {name: getattr(self, name) for name in ("precision", "covers", "centres", "trust")}
        settings |= {"shape": asdict(self.networks[0].shape), "own_norm": self.inputs.own_norm}
        (folder / SETTINGS).write_text(json.dumps(settings, indent=2))

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        saved, weights = json.loads((folder / SETTINGS).read_text()), load_file(folder / WEIGHTS)
        shape, chosen = Shape(**saved["shape"]), read_precision(precision or saved["precision"])
        scaling = {name: weights.pop(f"scaling.{name}").numpy() for name in shape.inputs}
        encoder = SentenceEncoder(folder / "encoder", accelerator, chosen) if "text" in scaling else None
        networks = [MdrmNetwork(shape) for _ in saved["covers"]]
        torch.nn.ModuleList(networks).load_state_dict(weights)
        inputs = Inputs(encoder, saved["own_norm"], scaling)
        return cls(
            PriceForecast.load(folder), inputs, chosen, networks, saved["covers"], saved["centres"], saved["trust"]
        )

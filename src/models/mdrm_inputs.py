"""From calls to what the network reads: sentence vectors and voice measures, scaled by the training calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
import torch

from ..features.vectors import SentenceEncoder
from ..readers.maec import MEASURES
from ..readers.transcripts import Call

Modality = Literal["text", "audio"]

# The others are levels in decibels, or shares. These are ratios, so a tenth more means the same in any voice.
LOGGED = np.array(
    [not any(word in name for word in ("intensity", "HNR", "Fraction", "Degree", "autocorr")) for name in MEASURES]
)
# A speaker with fewer sentences than this is measured against the whole call.
FEWEST_FOR_A_NORM = 5
FURTHEST = 4


def voice(call: Call, own_norm: bool) -> np.ndarray:
    """Against its own norm, a voice no longer shows the speaker's sex or the quality of the line."""
    if call.measures is None:
        return np.full((len(call.sentences), len(MEASURES)), np.nan, np.float32)
    values = call.measures.copy()
    with np.errstate(divide="ignore", invalid="ignore"):
        values[:, LOGGED] = np.log(values[:, LOGGED])
    values[np.isinf(values)] = np.nan
    if not own_norm:
        return values
    speakers, names = pd.factorize(np.array(call.speakers))
    norms = np.tile(_median(values), (len(names), 1))
    for speaker in np.flatnonzero(np.bincount(speakers) >= FEWEST_FOR_A_NORM) if len(names) > 1 else ():
        norms[speaker] = _median(values[speakers == speaker])
    return np.asarray(values - norms[speakers])


def _median(values: np.ndarray) -> np.ndarray:
    return np.asarray(torch.from_numpy(values).nanmedian(0).values.numpy())


@dataclass(frozen=True)
class Inputs:
    # None for a model that reads no words.
    encoder: SentenceEncoder | None
    own_norm: bool
    # For each modality, a row of centres and a row of scales.
    scaling: dict[str, np.ndarray]

    @classmethod
    def fit(
        cls, calls: Sequence[Call], modalities: Sequence[Modality], encoder: SentenceEncoder | None, own_norm: bool
    ) -> Self:
        scaling: dict[str, np.ndarray] = {}
        raw = cls(encoder, own_norm, {})
        for name in modalities:
            values = torch.from_numpy(np.concatenate(raw._values(name, calls))).float()
            centres = values.nanmean(0)
            scales = (values - centres).square_().nanmean(0).sqrt()
            scaling[name] = torch.stack([centres.nan_to_num(0), torch.where(scales > 0, scales, torch.inf)]).numpy()
        return cls(encoder, own_norm, scaling)

    def _values(self, name: str, calls: Sequence[Call]) -> list[np.ndarray]:
        if name == "audio":
            return [voice(call, self.own_norm) for call in calls]
        assert self.encoder is not None
        return self.encoder([call.sentences for call in calls])

    @property
    def widths(self) -> dict[str, int]:
        return {name: own.shape[1] for name, own in self.scaling.items()}

    def __call__(self, calls: Sequence[Call]) -> list[dict[str, torch.Tensor]]:
        """A missing measure, like a call with no audio, reads as an ordinary one."""
        inputs: list[dict[str, torch.Tensor]] = [{} for _ in calls]
        for name, scaling in self.scaling.items():
            centres, scales = torch.from_numpy(scaling)
            for own, values in zip(inputs, self._values(name, calls), strict=True):
                own[name] = ((torch.from_numpy(values) - centres) / scales).nan_to_num_(0).clamp_(-FURTHEST, FURTHEST)
        return inputs

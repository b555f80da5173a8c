"""The calls part of benchmark.py: MDRM's training, the voice measures and the alignment."""

import os
import re
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from tonecast.contracts import FitContext
from tonecast.features.hardware import pick_device
from tonecast.ledger import Ledger
from tonecast.models.mdrm_network import CallExample, Shape
from tonecast.readers.calls import find_calls
from tonecast.readers.conventions import conventions_for
from tonecast.readers.maec import LENGTH, MEASURES
from tonecast.readers.transcripts import read_lines
from tonecast.runs.components import build_experiment
from tonecast.runs.config import compose_experiment

DEVICE = pick_device("auto")
PUBLISHED_LENGTH = 520
CALLS, EPOCHS, BATCH = 960, 2, 32
WIDTHS = {"text": 384, "audio": len(MEASURES)}


def files_of(path: Path) -> pd.Series:
    calls = find_calls(str(path), "--data-root", conventions_for({}, "XNYS", None, None, None), Ledger())
    return calls.set_index("entity")["files"]


def _examples(root: Path) -> list[CallExample]:
    """MAEC's own lengths. The values are random, since the speed does not depend on them."""
    files = files_of(root / "calls/maec_2015_2016.tar.xz").sample(CALLS, random_state=0)
    lengths = [len(read_lines(own.transcript)) for own in files]
    return [CallExample({name: torch.randn(n, width) for name, width in WIDTHS.items()}, np.ones(1)) for n in lengths]


class Published(nn.Module):
    """The same network as it is usually written, with each call padded to the longest that a data set has."""

    def __init__(self, hidden: int, packed: bool) -> None:
        super().__init__()
        widths = WIDTHS | {"join": 4 * hidden}
        self.lstms = nn.ModuleDict({name: nn.LSTM(width, hidden, bidirectional=True) for name, width in widths.items()})
        self.dropouts = nn.ModuleDict({"text": nn.Dropout(0.8), "audio": nn.Dropout(0.5)})
        self.head, self.packed = nn.Linear(2 * hidden, 1), packed

    def _read(self, name: str, values: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if not self.packed:
            return self.lstms[name](values)[0]
        return pad_packed_sequence(self.lstms[name](pack_padded_sequence(values, lengths, enforce_sorted=False))[0])[0]

    def forward(self, inputs: dict[str, torch.Tensor], lengths: torch.Tensor) -> torch.Tensor:
        read = [self._read(name, self.dropouts[name](values), lengths) for name, values in inputs.items()]
        return self.head(self._read("join", torch.cat(read, dim=2), lengths).mean(0))


def train_published(root: Path, packed: bool) -> float:
    calls, network = _examples(root), Published(64, packed).to(DEVICE)
    optimiser, lengths = torch.optim.AdamW(network.parameters(), fused=True), torch.tensor([c.size for c in calls])
    # Padded once beforehand, outside the timing.
    padded = {
        name: pad_sequence([*(c.inputs[name] for c in calls), torch.zeros(PUBLISHED_LENGTH, width)])
        for name, width in WIDTHS.items()
    }
    start = time.perf_counter()
    for batch in (batch for _ in range(EPOCHS) for batch in torch.randperm(len(calls)).split(BATCH)):
        length = int(lengths[batch].max()) if packed else PUBLISHED_LENGTH
        outputs = network({name: own[:length, batch].to(DEVICE) for name, own in padded.items()}, lengths[batch])
        (outputs - 1).square().mean().backward()
        optimiser.step()
        optimiser.zero_grad()
    outputs.cpu()
    return time.perf_counter() - start


def train_tonecast(root: Path) -> float:
    """The network of mdrm_paper, through Lightning. Its time includes validation, which the peers are spared."""
    calls = _examples(root)
    experiment = build_experiment(compose_experiment("mdrm_paper", f"trainer.max_epochs={EPOCHS}"))
    model: Any = experiment.models["mdrm"]
    shape = Shape(WIDTHS, {"text": model.text_dropout, "audio": model.audio_dropout}, None, model.hidden, "mean", 1)
    with tempfile.TemporaryDirectory() as scratch:
        context = FitContext("mdrm", 0, Ledger(), Path(scratch), Path(scratch), lambda *_: None)
        start = time.perf_counter()
        model.train_network(shape, calls, calls[:10], experiment.data, context)
        return time.perf_counter() - start


TRAINERS = {
    "Tonecast": (train_tonecast,),
    "padded to 520": (train_published, False),
    "pack_padded_sequence": (train_published, True),
}


def measure_voices(root: Path) -> dict[str, float]:
    """From mp3 to measures, with an empty cache and with the workers still to start."""
    from tonecast.features.voice import clip_measures

    clips = [own.audio for own in files_of(root / "calls/audio")]
    with tempfile.TemporaryDirectory() as os.environ["TONECAST_CACHE"]:
        start = time.perf_counter()
        seconds = float(sum(call[:, LENGTH].sum() for call in clip_measures(clips)))
        return {"seconds of audio": seconds, "times real time": seconds / (time.perf_counter() - start)}


def align_twitter(root: Path) -> dict[str, float]:
    """The clips are joined into one recording, and the sentences found in it are compared with where they were cut.

    Many clips are cut a word early or late, or begin with a pause. So there is a second reference: the onset of sound
    in those clips which, by Whisper's hearing, begin and follow on where the transcript says.
    """
    import librosa

    from tonecast.datamodules.call_contents import ENGLISH_ALIGNER
    from tonecast.features.alignment import Aligner
    from tonecast.features.audio import RATE, decode

    files = files_of(root / "calls/audio")["TWITTER, INC"]
    waves, sentences = [decode([clip]) for clip in files.audio], read_lines(files.transcript)
    *cuts, seconds = np.cumsum([0, *map(len, waves)]) / RATE
    align, start = Aligner(ENGLISH_ALIGNER, "en", DEVICE), time.perf_counter()
    starts = align(np.concatenate(waves), sentences)[:, 0]
    taken = time.perf_counter() - start
    onsets = np.array(cuts) + [librosa.effects.trim(wave, top_db=25)[1][0] / RATE for wave in waves]
    clean = _cleanly_cut(waves, sentences)
    return {
        "times real time": seconds / taken,
        "sentences": len(sentences),
        "starts within 0.5 s of the cut, %": 100 * np.mean(np.abs(starts - cuts) <= 0.5),
        "clean cuts": clean.sum(),
        "starts within 0.5 s of their onset, %": 100 * np.mean(np.abs(starts - onsets)[clean] <= 0.5),
    }


def _cleanly_cut(waves: list[np.ndarray], sentences: list[str]) -> np.ndarray:
    hear = transformers.pipeline("automatic-speech-recognition", "openai/whisper-base", device=DEVICE)
    options = {"generate_kwargs": {"language": "en", "num_beams": 1}, "return_timestamps": True}
    heard, said = (
        [re.findall(r"\w+", text.lower()) for text in texts]
        for texts in ((hear(wave, **options)["text"] for wave in waves), sentences)
    )
    begins, ends = (
        [one[part] == other[part] for one, other in zip(heard, said, strict=True)]
        for part in (slice(1), slice(-1, None))
    )
    return np.array(begins) & np.append(True, ends[:-1])

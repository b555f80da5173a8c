"""From a call's audio to the measures of each sentence: on all cores, and cached by content."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..cache import cached, content_key
from ..console import progress
from ..ledger import checksum
from ..readers.maec import MEASURES
from ..workers import in_workers
from .audio import RATE, Undecodable, decode
from .prosody import praat_measures

if TYPE_CHECKING:
    from .alignment import Aligner

# The mean chance of a sentence's letters. Speech that says those words scores about 0.9, and other speech under 0.3.
LEAST_CHANCE = 0.45
# Fewer sentences than this are measured before another process could start.
WORTH_A_PROCESS = 20


def _method(*modules: str) -> list[str]:
    """A change to how something is measured must not be answered from the cache."""
    return [checksum(Path(__file__).with_name(f"{module}.py")) for module in ("audio", "prosody", *modules)]


def _clip(path: Path) -> np.ndarray:
    try:
        return praat_measures(decode([path]))
    except Undecodable:
        return np.full(len(MEASURES), np.nan, np.float32)


def clip_measures(calls: Sequence[Sequence[Path]]) -> list[np.ndarray]:
    """For each call, a row a clip. One that cannot be decoded has nothing, not even a length."""

    def measure(places: list[int]) -> Iterator[np.ndarray]:
        clips = [clip for place in places for clip in calls[place]]
        rows = in_workers(_clip, clips, WORTH_A_PROCESS, chunk=4)
        with closing(rows), progress("Measuring voices", len(clips)) as advance:
            for place in places:
                yield np.array(list(islice(rows, len(calls[place]))))
                advance(len(calls[place]))

    method = _method()
    return cached("clips", [content_key(method, *map(checksum, clips)) for clips in calls], measure)


@dataclass
class Recordings:
    aligner: str
    language: str
    accelerator: str

    @cached_property
    def _align(self) -> Aligner:
        from .alignment import Aligner
        from .hardware import pick_device

        return Aligner(self.aligner, self.language, pick_device(self.accelerator))

    def measures(self, audio: Sequence[Path], sentences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each sentence's measures, which are missing where it aligned badly, and its start, end and chance."""
        key = content_key(_method("alignment", "voice"), self.aligner, self.language, *map(checksum, audio), *sentences)
        (table,) = cached("recordings", [key], lambda _: [self._measure(audio, sentences)])
        return table[:, 3:], table[:, :3]

    def _measure(self, audio: Sequence[Path], sentences: Sequence[str]) -> np.ndarray:
        wave = decode(audio)
        spans = self._align(wave, sentences)
        measures, found = np.full((len(spans), len(MEASURES)), np.nan, np.float32), spans[:, 2] >= LEAST_CHANCE
        stretches = [wave[int(start * RATE) : int(end * RATE)] for start, end, _ in spans[found]]
        rows = list(in_workers(praat_measures, stretches, WORTH_A_PROCESS, chunk=4))
        measures[found] = np.reshape(rows, (-1, len(MEASURES)))
        return np.hstack([spans, measures])

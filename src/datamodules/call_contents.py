"""From each call's files to its sentences and their measures. Words and voice are never paired on a guess."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import count, repeat
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers.call_folders import CallFiles, clip_speaker
from ..readers.maec import LENGTH, read_measures
from ..readers.transcripts import Call, as_listed, parse_transcript, read_lines
from ..workers import in_workers

ENGLISH_ALIGNER = "facebook/wav2vec2-base-960h"
# Longer sentences take longer to say. Clips that do not show this belong to other sentences, whatever their count.
LEAST_CORRELATION, FEWEST_TO_CORRELATE = 0.5, 8
FILES_A_WORKER = 1000
ALIGNMENT = ["id", "sentence", "start", "end", "chance", "found", "text"]


def _voice() -> Any:
    try:
        return import_module("..features.voice", __package__)
    except ImportError as error:
        raise InputError(
            f"Audio needs the audio extra: install tonecast[audio] as you installed Tonecast ({error})."
        ) from error


@dataclass
class Contents:
    language: str
    aligner: str | None
    accelerator: str
    ledger: Ledger

    def __post_init__(self) -> None:
        self._named: dict[str, list[str]] = {}
        self._alignment: list[tuple[Any, ...]] = []

    def read(self, files: Mapping[str, CallFiles]) -> tuple[dict[str, Call], pd.DataFrame]:
        """The calls by id, and where each sentence of a recording lies in it."""
        lines = {name: _lines(own) for name, own in files.items()}
        spoken = {name: list(filter(None, own)) for name, own in lines.items()}
        paired = [name for name, own in files.items() if not own.measures and 1 < len(own.audio) == len(spoken[name])]
        clips = dict(
            zip(paired, _voice().clip_measures([files[n].audio for n in paired]) if paired else (), strict=True)
        )
        ready = {name: own.measures for name, own in files.items() if own.measures}
        measures = dict(
            zip(ready, in_workers(read_measures, list(ready.values()), FILES_A_WORKER, chunk=100), strict=True)
        )
        calls = {}
        for name, own in files.items():
            if own.measures:
                calls[name] = self._ready(name, lines[name], measures[name])
            elif name in clips and _fit_together(spoken[name], clips[name]):
                self.ledger.count("clips", "cannot be decoded", np.isnan(clips[name][:, LENGTH]).sum())
                speakers = tuple(map(clip_speaker, own.audio))
                calls[name] = replace(as_listed(spoken[name]), speakers=speakers, measures=clips[name])
            else:
                calls[name] = self._aligned(name, parse_transcript(lines[name], self.language), own)
        for reason, names in self._named.items():
            self.ledger.note(f"{reason}: {listed(names, 50)}.")
        return calls, pd.DataFrame(self._alignment, columns=ALIGNMENT)

    def _name(self, call: str, reason: str) -> None:
        self._named.setdefault(reason, []).append(call)

    def _ready(self, name: str, lines: list[str], measures: np.ndarray) -> Call:
        spoken = as_listed(list(filter(None, lines)))
        if len(measures) == len(lines):
            return replace(spoken, measures=measures[list(map(bool, lines))])
        for rows in (measures, measures[~np.isnan(measures).all(1)]):
            if len(rows) == len(spoken.sentences):
                return replace(spoken, measures=rows)
        self._name(name, "Measures were set aside, as their rows are not as many as the sentences")
        return spoken

    @cached_property
    def _recordings(self) -> Any:
        if self.aligner is None and self.language != "en":
            raise InputError(f"Name a wav2vec2 CTC model for data.language={self.language}, with data.aligner=NAME.")
        return _voice().Recordings(self.aligner or ENGLISH_ALIGNER, self.language, self.accelerator)

    def _aligned(self, name: str, call: Call, files: CallFiles) -> Call:
        if not (files.audio and call.sentences):
            return call
        if len(files.audio) > 1:
            self._name(name, "Clips did not match the transcript's lines, so they were joined and aligned anew")
            if len(speakers := set(map(clip_speaker, files.audio))) == 1 and not any(call.speakers):
                call = replace(call, speakers=(*speakers,) * len(call.sentences))
        try:
            measures, spans = self._recordings.measures(files.audio, call.sentences)
        except _voice().Undecodable:
            self._name(name, "Audio was set aside, as it cannot be decoded")
            return call
        found = ~np.isnan(measures[:, LENGTH])
        if np.average(found, weights=list(map(len, call.sentences))) < 0.5:
            self._name(name, "Audio was set aside, as most of the transcript was not found in it")
            return call
        self.ledger.count("sentences", "aligned badly, so kept with no measures", (~found).sum())
        self._alignment += zip(repeat(name), count(1), *spans.T, found, call.sentences)
        return replace(call, measures=measures)


def _lines(files: CallFiles) -> list[str]:
    try:
        if files.transcript.suffix.lower() not in (".txt", ".text", ".md", ""):
            raise ValueError("save it as a .txt file")
        return read_lines(files.transcript)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"The transcript {files.transcript} cannot be read as plain text: {error}") from error


def _fit_together(sentences: list[str], measures: np.ndarray) -> bool:
    lengths = pd.DataFrame({"letters": map(len, sentences), "seconds": measures[:, LENGTH]})
    return not lengths.corr(min_periods=FEWEST_TO_CORRELATE).iloc[0, 1] < LEAST_CORRELATION

"""Audio files to one channel at 16 kHz, which is all that speech needs and six times quicker for Praat than 44.1."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import librosa
import numpy as np
import soundfile

from ..errors import InputError
from ..readers.limits import MOST_HOURS

RATE = 16_000
# Decoded whole, 90 minutes of stereo would take 2 GB before it was resampled.
SECONDS_AT_ONCE = 120


class Undecodable(InputError):
    """One file's fault, which need not end the reading of a thousand others."""


def decode(paths: Sequence[Path]) -> np.ndarray:
    """The files, end to end."""
    if (hours := sum(map(_seconds, paths)) / 3600) > MOST_HOURS:
        raise InputError(
            f"{paths[0]}: {hours:.1f} hours of audio is over the limit of {MOST_HOURS} for a call. Cut it."
        )
    return np.concatenate([np.zeros(0, np.float32), *(block for path in paths for block in _blocks(path))])


def _seconds(path: Path) -> float:
    with _opened(path) as file:
        # A file that was streamed to disk may not know its length, and then states the greatest there is.
        return float(file.frames / file.samplerate) if file.frames < 2**62 else 0.0


def _blocks(path: Path) -> Iterator[np.ndarray]:
    with _opened(path) as file:
        blocks = librosa.stream(file, sr=RATE, block_length=SECONDS_AT_ONCE, frame_length=RATE, hop_length=RATE)
        for count, block in enumerate(blocks):
            if count * SECONDS_AT_ONCE > MOST_HOURS * 3600:
                raise InputError(f"{path} is over the limit of {MOST_HOURS} hours for a call. Cut it.")
            yield block


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(path) as file:
            yield file
    except (soundfile.SoundFileError, librosa.ParameterError) as error:
        raise Undecodable(f"{path} cannot be decoded as wav, mp3, flac or ogg: {error}") from error

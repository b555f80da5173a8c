"""MAEC's 29 measures of a stretch of speech, in its units, from Praat's voice report."""

import re

import numpy as np
import parselmouth
from parselmouth.praat import call

from .audio import RATE

# Praat's own defaults, as the range of MAEC's pitches shows that it used.
PITCH_FLOOR, PITCH_CEILING = 75, 600
PERIOD_FACTOR, AMPLITUDE_FACTOR, SILENCE_THRESHOLD, VOICING_THRESHOLD = 1.3, 1.6, 0.03, 0.45
# Praat's intensity needs 6.4 periods of the lowest pitch.
SHORTEST = 0.1
SILENT_DB = -100

PITCH = ("Mean pitch", "Standard deviation", "Minimum pitch", "Maximum pitch")
VOICE = (
    "Number of pulses", "Number of periods", "Mean period", "Standard deviation of period",
    "Fraction of locally unvoiced frames", "Number of voice breaks", "Degree of voice breaks",
    "Jitter (local)", "Jitter (local, absolute)", "Jitter (rap)", "Jitter (ppq5)", "Jitter (ddp)",
    "Shimmer (local)", "Shimmer (local, dB)", "Shimmer (apq3)", "Shimmer (apq5)", "Shimmer (apq11)", "Shimmer (dda)",
    "Mean autocorrelation", "Mean noise-to-harmonics ratio", "Mean harmonics-to-noise ratio",
)  # fmt: skip
REPORTED = re.compile(r"^\s+([^:\n]+): (-?[\d.]+(?:[Ee][-+]?\d+)?)", re.MULTILINE)


def praat_measures(wave: np.ndarray) -> np.ndarray:
    """What Praat leaves undefined, as for a whisper or for silence, is NaN."""
    seconds = len(wave) / RATE
    report: dict[str, str] = {}
    intensity = [np.nan] * 3
    if seconds >= SHORTEST and np.ptp(wave) > 0:
        sound = parselmouth.Sound(wave.astype(float), RATE)
        pitch = sound.to_pitch_ac(pitch_floor=PITCH_FLOOR, pitch_ceiling=PITCH_CEILING)
        pulses = call([sound, pitch], "To PointProcess (cc)")
        factors = PERIOD_FACTOR, AMPLITUDE_FACTOR, SILENCE_THRESHOLD, VOICING_THRESHOLD
        report = dict(
            REPORTED.findall(call([sound, pitch, pulses], "Voice report", 0, 0, PITCH_FLOOR, PITCH_CEILING, *factors))
        )
        decibels = sound.to_intensity().values[0]
        if len(heard := decibels[decibels > SILENT_DB]):
            intensity = [heard.mean(), heard.min(), heard.max()]
    pitches, voice = ([float(report.get(name, "nan")) for name in names] for names in (PITCH, VOICE))
    return np.array([*pitches, *intensity, *voice, seconds], dtype=np.float32)

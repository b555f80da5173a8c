"""The steps between the products in low-precision scoring on a CPU, each as one pass over a row that stays in cache.

As torch operations they take as long as the products. They are exact to about a thousandth, which is less than bf16
or int8 rounds away.
"""

import numpy as np
from numpy import float32, int32

from ..stats.compiling import compiled

# GELU never falls below this, so its output needs no sign bit.
GELU_FLOOR = -0.171
# Keeps a token of all zeros from dividing by zero.
LEAST_PEAK = float32(1e-12)


@compiled
def _exp(value: float32) -> float32:
    """The series for a 256th of the value, squared eight times. Unlike the C library's, it vectorises."""
    part = min(max(value, float32(-30)), float32(30)) * float32(1 / 256)
    power = float32(1) + part * (float32(1) + part * float32(0.5))
    for _ in range(8):
        power *= power
    return power


@compiled
def _rank(value: float32) -> int32:
    """An integer that orders as the float does: only among integers does a search for the largest vectorise."""
    bits = float32(value).view(int32)
    return int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@compiled
def _ranked(rank: int32) -> float32:
    return int32(_rank(int32(rank).view(float32))).view(float32)


@compiled
def quantise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as bytes, of which 128 is zero and 255 its largest size; and those sizes."""
    levels, peaks = np.empty(values.shape, np.uint8), np.empty((len(values), 1), float32)
    for row in range(len(values)):
        peak = _rank(LEAST_PEAK)
        for column in range(values.shape[1]):
            peak = max(peak, _rank(abs(values[row, column])))
        peaks[row, 0], factor = _ranked(peak), float32(127) / _ranked(peak)
        for column in range(values.shape[1]):
            levels[row, column] = int32(values[row, column] * factor + float32(128.5))
    return levels, peaks


@compiled
def quantise_gelu(product: np.ndarray, sizes: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The like for the GELU of `product * sizes + bias`, in its tanh form. Bytes and sizes count from its floor."""
    levels, peaks = np.empty(product.shape, np.uint8), np.empty_like(sizes)
    raised = np.empty(len(bias), float32)
    for row in range(len(product)):
        size, peak = sizes[row, 0], _rank(LEAST_PEAK)
        for column in range(len(bias)):
            value = product[row, column] * size + bias[column]
            odds_against = _exp(value * (float32(-1.5957691) - float32(0.0713548) * value * value))
            raised[column] = own = value / (float32(1) + odds_against) - float32(GELU_FLOOR)
            peak = max(peak, _rank(own))
        peaks[row, 0], factor = _ranked(peak), float32(255) / _ranked(peak)
        for column in range(len(bias)):
            levels[row, column] = int32(raised[column] * factor + float32(0.5))
    return levels, peaks


@compiled
def softmax_bf16(scores: np.ndarray, mask: np.ndarray, scale: float32) -> None:
    """In place, on (windows, rows, keys). NumPy has no bf16, so they come as the upper halves of float32s' bits."""
    keys = scores.shape[2]
    values = np.empty(keys, float32)
    for window in range(len(scores)):
        for row in range(scores.shape[1]):
            highest, total = _rank(float32(-np.inf)), float32(0)
            for key in range(keys):
                values[key] = own = np.uint32(scores[window, row, key] << 16).view(float32) + mask[window, key]
                highest = max(highest, _rank(own))
            for key in range(keys):
                values[key] = own = _exp((values[key] - _ranked(highest)) * scale)
                total += own
            for key in range(keys):
                scores[window, row, key] = (float32(values[key] / total).view(np.uint32) + np.uint32(0x8000)) >> 16

"""int8 matrix products for scoring on a CPU, through oneDNN.

Each token is scaled by its own largest value. That needs no calibration data, and a text's score does not depend on
the texts that share its pack.
"""

from typing import Any

import numpy as np
import torch
from torch import nn

from .kernels import GELU_FLOOR, quantise, quantise_gelu
from .packed import Products, joined, projections

# Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which 7-bit weights cannot overflow. The same weights
# everywhere give the same scores everywhere.
LARGEST_WEIGHT = 63


class Int8Linear:
    """Several linear layers on one input, as one product."""

    def __init__(self, *layers: nn.Linear, after_gelu: bool = False) -> None:
        weight, bias = (each.detach() for each in joined(*layers))
        steps = weight.abs().amax(1).clamp_min(1e-12) / LARGEST_WEIGHT
        rounded = (weight / steps[:, None]).round()
        self.weight = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        # Named in full, which spares each call a search among the overloads.
        self._qlinear = torch.ops.onednn.qlinear_pointwise.default
        floor, zero, levels = (GELU_FLOOR, 0, 255) if after_gelu else (0, 128, 127)
        self.scales, self.zeros = steps / levels, torch.zeros(len(weight), dtype=torch.int64)
        # Told of the inputs' zero, oneDNN would work this out anew in every call.
        self.offset = -zero * self.scales * rounded.sum(1)
        self.bias = bias + floor * steps * rounded.sum(1)

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        return self._finished(*quantise(values.float().numpy()))

    def after_gelu(self, widen: Int8Linear, values: torch.Tensor) -> torch.Tensor:
        """Of the GELU of `widen`, which is never written out in floats."""
        levels, peaks = quantise(values.numpy())
        return self._finished(*quantise_gelu(widen._product(levels).numpy(), peaks, widen.bias.numpy()))

    def _product(self, levels: np.ndarray) -> torch.Tensor:
        product: torch.Tensor = self._qlinear(
            torch.from_numpy(levels), 1.0, 0, self.weight, self.scales, self.zeros, self.offset,
            1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        return product

    def _finished(self, levels: np.ndarray, peaks: np.ndarray) -> torch.Tensor:
        product = self._product(levels)
        return torch.addcmul(self.bias, product, torch.from_numpy(peaks), out=product)


def int8_products(layer: Any, dtype: torch.dtype) -> Products:
    """`dtype` is what attention computes in."""
    query_key_value = Int8Linear(*projections(layer))
    widen, narrow = Int8Linear(layer.intermediate.dense), Int8Linear(layer.output.dense, after_gelu=True)
    return Products(
        lambda hidden: query_key_value(hidden).to(dtype),
        Int8Linear(layer.attention.output.dense),
        lambda hidden: narrow.after_gelu(widen, hidden),
    )

"""fp32 or bf16 matrix products for scoring on a CPU, with the weights laid out once as oneDNN reads them.

An ordinary product lays them out anew in every call, which for one headline is half of its time.
"""

from functools import partial
from typing import Any

import torch
from torch import nn

from .packed import Products, joined, projections


class PrepackedLinear:
    """Several linear layers on one input, as one product. It can end in a GELU, with no second pass."""

    def __init__(self, *layers: nn.Linear, dtype: torch.dtype, gelu: bool = False) -> None:
        weight, self.bias = (each.detach().to(dtype) for each in joined(*layers))
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight, None)
        # The second `none` asks for the exact GELU, not the approximation by tanh.
        self._then: tuple[str, list[float], str] = ("gelu", [], "none") if gelu else ("none", [], "")
        self._linear = torch.ops.mkldnn._linear_pointwise.default

    def __call__(self, values: torch.Tensor) -> torch.Tensor:
        product: torch.Tensor = self._linear(values.to(self.bias.dtype), self.weight, self.bias, *self._then)
        return product


def prepacked_products(layer: Any, dtype: torch.dtype) -> Products:
    prepacked = partial(PrepackedLinear, dtype=dtype)
    widen, narrow = prepacked(layer.intermediate.dense, gelu=True), prepacked(layer.output.dense)
    return Products(
        prepacked(*projections(layer)), prepacked(layer.attention.output.dense), lambda hidden: narrow(widen(hidden))
    )

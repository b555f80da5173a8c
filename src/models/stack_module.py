"""The stack as Lightning trains it: logistic heads and a logistic meta head, each solved by Newton's method."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch

from ..stats.logistic import Penalty, Problem

# A step that gains less than this share of a head's objective is its last.
CONVERGED = 1e-11


class WholeBatch:
    """Every row, for each head that is to be trained. Not a dict, which Lightning would walk in search of tensors."""

    def __init__(self, designs: Mapping[str, Any], positive: np.ndarray) -> None:
        self._designs, self._positive = designs, positive
        self._places: list[int] = []
        self.problems: dict[str, Problem] = {}

    def __call__(self, places: list[int]) -> WholeBatch:
        """The rows' order changes no solution, so they are gathered only once."""
        if (ordered := sorted(places)) != self._places:
            self._places = ordered
            self.problems = {
                name: Problem.of(design[ordered], self._positive[ordered]) for name, design in self._designs.items()
            }
        return self


class Newton(torch.optim.Optimizer):
    """A group of parameters for each head. An L1 penalty has no gradient at zero, so autograd would not serve."""

    def step(self, closure: Callable[[], Any] | None = None, batch: WholeBatch | None = None) -> None:  # type: ignore[override]
        assert closure is not None and batch is not None
        closure()
        for group in self.param_groups:
            if group["name"] in batch.problems and not group["converged"]:
                weights = group["params"][0].detach().numpy()
                before, fall = batch.problems[group["name"]].step(weights, group["penalty"], group["cost"])
                group |= {"objective": before - fall, "converged": fall <= CONVERGED * before}


class StackModule(pl.LightningModule):
    def __init__(self, widths: Mapping[str, int]) -> None:
        super().__init__()
        self.automatic_optimization = False
        # Each head's coefficients, and then its intercept.
        self.heads = torch.nn.ParameterDict({name: torch.zeros(width + 1).double() for name, width in widths.items()})
        self.penalties: dict[str, tuple[Penalty, float]] = {}

    def weights(self, name: str) -> np.ndarray:
        return np.asarray(self.heads[name].detach().numpy())

    def configure_optimizers(self) -> Newton:
        groups = [
            {"params": [self.heads[name]], "name": name, "penalty": penalty, "cost": cost}
            for name, (penalty, cost) in self.penalties.items()
        ]
        return Newton(groups, {"converged": False})

    def training_step(self, batch: WholeBatch, index: int) -> None:
        newton: Any = self.optimizers()
        newton.step(batch=batch)
        trained = [group for group in newton.param_groups if group["name"] in batch.problems]
        for group in trained:
            rows = len(batch.problems[group["name"]].positive)
            self.log(f"train/loss_{group['name']}", group["objective"] / rows, batch_size=rows)
        self.trainer.should_stop = all(group["converged"] for group in trained)

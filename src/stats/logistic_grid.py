"""Choosing a logistic regression's penalty and strength by cross-validation."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np

from .logistic import Penalty, Problem

Criterion = Literal["accuracy", "log_loss"]

# Enough to rank the strengths: about one held-out label in a thousand differs from the exact solution's.
TOLERANCE = 0.01


@dataclass(frozen=True)
class Choice:
    penalty: Penalty
    cost: float
    # Each row's logit, from the fold that held it out.
    held_out: np.ndarray


@dataclass(frozen=True)
class Grid:
    penalties: Sequence[Penalty]
    # scikit-learn's C, rising.
    costs: np.ndarray
    criterion: Criterion
    threads: int

    def search(self, designs: Mapping[str, Any], positive: np.ndarray, folds: np.ndarray) -> dict[str, Choice]:
        """For each design. `folds` numbers the rows. A tie goes to the strongest penalty."""
        logits = {name: np.empty((len(positive), len(self.costs), len(self.penalties))) for name in designs}

        def hold_out(name: str, fold: int) -> None:
            design, held = designs[name], folds == fold
            problem = Problem.of(design[~held], positive[~held])
            for place, penalty in enumerate(self.penalties):
                path = problem.path(penalty, self.costs, TOLERANCE)
                logits[name][held, :, place] = design[held] @ path[:, :-1].T + path[:, -1]

        # The solver lets go of Python's lock.
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(lambda job: hold_out(*job), product(designs, np.unique(folds))))
        return {name: self._best(own, positive) for name, own in logits.items()}

    def _best(self, logits: np.ndarray, positive: np.ndarray) -> Choice:
        truth = positive[:, None, None]
        losses = (logits > 0) != truth if self.criterion == "accuracy" else np.logaddexp(0, logits * (1 - 2 * truth))
        cost, penalty = divmod(int(losses.mean(0).argmin()), len(self.penalties))
        return Choice(self.penalties[penalty], float(self.costs[cost]), logits[:, cost, penalty])

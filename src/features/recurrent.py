"""A small LSTM that forecasts a series from a window of its past."""

import copy
import math

import numpy as np
import pytorch_lightning as pl
import torch
from torch.nn.functional import mse_loss

from .lightning import fit_here

WIDTH, RATE, STEPS = 32, 0.01, 150
# The latest rows choose the step whose weights are kept.
CHOOSING_SHARE = 0.15


class Forecaster(pl.LightningModule):
    def __init__(self, series: int) -> None:
        super().__init__()
        self.lstm, self.head = torch.nn.LSTM(series, WIDTH, batch_first=True), torch.nn.Linear(WIDTH, 1)
        self._least, self._best = math.inf, self.state_dict()

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        forecasts: torch.Tensor = self.head(self.lstm(windows)[0][:, -1])[:, 0]
        return forecasts

    def training_step(self, batch: tuple[torch.Tensor, torch.Tensor], index: int) -> torch.Tensor:
        errors, cut = mse_loss(self(batch[0]), batch[1], reduction="none"), int(len(batch[1]) * (1 - CHOOSING_SHARE))
        if (loss := errors[cut:].mean().item()) < self._least:
            self._least, self._best = loss, copy.deepcopy(self.state_dict())
        return errors[:cut].mean()

    def on_train_end(self) -> None:
        self.load_state_dict(self._best)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), RATE)


def lstm_forecasts(known: np.ndarray, targets: np.ndarray, asked: np.ndarray, seed: int) -> np.ndarray:
    """`known` and `asked` are rows by periods by series."""
    torch.manual_seed(seed)
    network, batch = Forecaster(known.shape[2]), (torch.tensor(known).float(), torch.tensor(targets).float())
    fit_here(network, iter([batch] * STEPS), epochs=1)
    with torch.no_grad():
        return np.asarray(network(torch.tensor(asked).float()), float)

"""The LightningModule of any classifier of texts: its loss, its validation and its calibration."""

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch.nn.functional import cross_entropy

from ..stats.calibration import fit_temperature
from .module import MONITOR, SharedModule, Sized
from .schedule import Schedule


class ClassifierModule[Example: Sized](SharedModule[Example]):
    def __init__(self, network: torch.nn.Module, schedule: Schedule) -> None:
        super().__init__(schedule.gradient_clip)
        self.network, self._schedule = network.train(), schedule

    @property
    def head(self) -> torch.nn.Linear:
        return [module for module in self.network.modules() if isinstance(module, torch.nn.Linear)][-1]

    def summed_loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return cross_entropy(outputs, targets, reduction="sum")

    def judge(self, outputs: torch.Tensor, targets: torch.Tensor) -> dict[str, float]:
        # Raw log loss rises with overconfidence while the labels still improve. After calibration it does not.
        temperature, loss = fit_temperature(outputs.numpy(), targets.numpy())
        accuracy = float((outputs.argmax(1) == targets).float().mean())
        return {MONITOR: loss, "val/accuracy": accuracy, "temperature": temperature}

    def on_train_end(self) -> None:
        """The best weights' temperature goes into the head, so any loader gets calibrated outputs."""
        super().on_train_end()
        for parameter in self.head.parameters():
            parameter.data /= self.best.get("temperature", 1)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return self._schedule.optimizers(self)

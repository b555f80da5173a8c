"""The LightningModule that trains one MDRM network."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler

from .mdrm_network import CallExample, MdrmNetwork, like_lengths
from .module import MONITOR, SharedModule


class MdrmModule(SharedModule[CallExample]):
    def __init__(self, network: MdrmNetwork, learning_rate: float, weight_decay: float, gradient_clip: float) -> None:
        super().__init__(gradient_clip)
        self.network, self.learning_rate, self.weight_decay = network, learning_rate, weight_decay

    def forward(self, examples: Sequence[CallExample]) -> tuple[torch.Tensor, torch.Tensor]:
        targets = np.array([example.targets for example in examples], dtype=np.float32)
        # Low precision is for the encoder. These LSTMs are too small to gain by it, and their outputs are small too.
        with torch.autocast(self.device.type, enabled=False):
            return self.network(examples), torch.from_numpy(targets).to(self.device)

    def passes(self, examples: Sequence[CallExample]) -> Iterable[slice]:
        return like_lengths(examples)

    def summed_loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Squared error, over the horizons that each call has a label for."""
        return ((outputs - targets.nan_to_num()) * targets.isfinite()).square().mean(1).sum()

    def judge(self, outputs: torch.Tensor, targets: torch.Tensor) -> dict[str, float]:
        return {MONITOR: float((outputs - targets).square().nanmean(0).mean())}

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return torch.optim.AdamW(self.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True)

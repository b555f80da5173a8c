"""How a network's weights are stepped: AdamW, at a rate that rises and then falls to zero."""

from dataclasses import dataclass

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler


def usual_rate(width: int) -> float:
    """Wider encoders need gentler steps: this gives 1e-4 at 384, 3.5e-5 at 768 and 2.3e-5 at 1024."""
    return float(1e-4 * (384 / width) ** 1.5)


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    # With none, this is plain Adam.
    weight_decay: float
    # The share of the steps over which the rate rises. None holds the rate constant.
    warmup: float | None
    gradient_clip: float

    def optimizers(self, module: pl.LightningModule) -> OptimizerLRScheduler:
        matrices = [each.weight for each in module.modules() if isinstance(each, torch.nn.Linear)]
        decayed = set(map(id, matrices))
        groups = [
            {"params": matrices, "weight_decay": self.weight_decay},
            {"params": [each for each in module.parameters() if id(each) not in decayed], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, lr=self.learning_rate, fused=True)
        if self.warmup is None:
            return optimizer
        steps = module.trainer.estimated_stepping_batches
        rise = max(self.warmup * steps, 1)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / rise, (steps - step) / max(steps - rise, 1), 1)
        )
        return [optimizer], [schedule]

"""TensorBoard event files, in the run folder."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from torch.utils.tensorboard import SummaryWriter

from .protocol import Results

PUBLISHED = "tensorboard/published"


@dataclass(frozen=True)
class TensorBoard:
    def has(self, logs: Path) -> bool:
        return (logs / PUBLISHED).exists()

    @contextmanager
    def open(self, logs: Path, name: str, config: Mapping[str, Any]) -> Iterator[Events]:
        with SummaryWriter(str(logs / "tensorboard"), flush_secs=10) as writer:
            writer.add_text("config", f"```\n{OmegaConf.to_yaml(config)}```")
            yield Events(writer)
        (logs / PUBLISHED).touch()


@dataclass(frozen=True)
class Events:
    writer: SummaryWriter

    def log(self, fit: str, step: int, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            self.writer.add_scalar(f"{fit}/{name}", value, step)

    def publish(self, results: Callable[[bool], Results]) -> None:
        for name, value in results(False).metrics.items():
            self.writer.add_scalar(name, value, 0)

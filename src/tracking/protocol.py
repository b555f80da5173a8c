"""What the runner asks of a tracker, and gives it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd


@dataclass(frozen=True)
class Results:
    """A finished run, as a tracker sees it."""

    metrics: Mapping[str, float]
    report: str
    figures: Sequence[Path]
    # The tables and the figures, as files.
    files: Sequence[Path]
    tables: Mapping[str, pd.DataFrame]
    model: Path | None


class Tracking(Protocol):
    def log(self, fit: str, step: int, values: Mapping[str, float]) -> None:
        """A point on the curves of one model on one fold."""

    def publish(self, results: Callable[[bool], Results]) -> None:
        """`results` takes whether the user's texts may be in them."""


class Tracker(Protocol):
    """The `logger` section. `logs` is where it may keep files in the run folder."""

    def has(self, logs: Path) -> bool:
        """Whether it has been given this run's results already."""

    def open(self, logs: Path, name: str, config: Mapping[str, Any]) -> AbstractContextManager[Tracking]:
        """An exception that passes through it marks the run as failed."""

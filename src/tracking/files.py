"""The default logger, which adds nothing to the CSV files of the run folder."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .protocol import Results


@dataclass(frozen=True)
class FilesOnly:
    def has(self, logs: Path) -> bool:
        return True

    def open(self, logs: Path, name: str, config: Mapping[str, Any]) -> AbstractContextManager[Self]:
        return nullcontext(self)

    def log(self, fit: str, step: int, values: Mapping[str, float]) -> None:
        """The curves are in the folder already."""

    def publish(self, results: Callable[[bool], Results]) -> None:
        """So are the results."""

"""The record of what happened to a run's inputs, so that no row vanishes silently."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(content: Any) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:12]


def folder_digest(folder: Path) -> str:
    """Of the files directly in a folder, wherever it lies. Hidden ones are left by tools, and say nothing."""
    return digest({path.name: checksum(path) for path in sorted(folder.glob("[!.]*")) if path.is_file()})


@dataclass
class Ledger:
    checksums: dict[str, str] = field(default_factory=dict)
    # By the option that named them, each file's name and checksum. The name counts, since it may be the ticker.
    inputs: dict[str, dict[str, str]] = field(default_factory=dict)
    dropped: dict[str, Counter[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def read(self, path: Path, option: str, name: str) -> None:
        self.checksums[str(path)] = self.inputs.setdefault(option, {})[name] = checksum(path)

    def count(self, source: str, reason: str, rows: int) -> None:
        if rows:
            self.dropped.setdefault(source, Counter())[reason] += int(rows)

    def drop(self, table: pd.DataFrame, unwanted: pd.Series, source: str, reason: str) -> pd.DataFrame:
        """The table less its unwanted rows, which are counted."""
        self.count(source, reason, unwanted.sum())
        return table[~unwanted]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def lines(self) -> list[str]:
        counts = (
            f"{source}, {rows:,} {'row' if rows == 1 else 'rows'}: {reason}."
            for source, reasons in self.dropped.items()
            for reason, rows in reasons.items()
        )
        return [*self.notes, *counts]

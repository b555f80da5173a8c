"""SHA-256 checksums of a saved model's files, which its tonecast.json records."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..contracts import FITTED_ON
from ..errors import InputError
from ..ledger import checksum

CHECKSUMS = "checksums"


def compute_checksums(model_directory: Path) -> dict[str, str]:
    """Return the checksum of each file under `model_directory`, by its relative POSIX path."""
    paths = sorted(path for path in model_directory.rglob("*") if path.is_file())
    return {path.relative_to(model_directory).as_posix(): checksum(path) for path in paths}


def verify_checksums(model_directory: Path, metadata: Mapping[str, Any], include_json: bool = True) -> None:
    """Raise InputError if a file under `model_directory` differs from its checksum in `metadata`.

    Files without a recorded checksum are not checked, nor are .json files unless `include_json`.
    Prediction does not read FITTED_ON, so it may be absent.
    """
    for name, expected in metadata.get(CHECKSUMS, {}).items():
        path = model_directory / name
        if path.suffix == ".json" and not include_json:
            continue
        if path.is_file() and checksum(path) != expected:
            raise InputError(
                f"{path} is damaged: its SHA-256 checksum differs from the one recorded when the model was saved. "
                "Restore the file from a copy, or repeat the training command with fresh=true."
            )
        if not path.is_file() and name != FITTED_ON:
            raise InputError(f"{path} is missing, so the saved model is incomplete. Copy all of {model_directory}.")

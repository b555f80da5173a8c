"""Arrays that are costly to work out, kept by their content so that no run or sweep works them out twice."""

import hashlib
import io
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from .atomic import replacing
from .errors import InputError
from .locks import acquire_lock


def cache_folder(kind: str) -> Path:
    folder = Path(os.environ.get("TONECAST_CACHE", "~/.cache/tonecast/features")).expanduser() / kind
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The cache cannot be made ({error}). Name another folder in TONECAST_CACHE.") from error
    return folder


def content_key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def cached(kind: str, keys: Sequence[str], make: Callable[[list[int]], Iterable[np.ndarray]]) -> list[np.ndarray]:
    """An array for each key. `make` gets the places of those that are missing, and each is kept as it comes."""
    folder = cache_folder(kind)
    found = {key: _read(folder / f"{key}.npy") for key in keys}
    if any(array is None for array in found.values()):
        # Trials that start together wait for the first, and then find its work.
        with acquire_lock(folder / ".lock"):
            found |= {key: _read(folder / f"{key}.npy") for key, array in found.items() if array is None}
            missing = list({key: place for place, key in enumerate(keys) if found[key] is None}.values())
            for place, array in zip(missing, make(missing) if missing else (), strict=True):
                _write(folder / f"{keys[place]}.npy", array)
                found[keys[place]] = array
    return [np.asarray(found[key]) for key in keys]


def _write(path: Path, array: np.ndarray) -> None:
    np.save(content := io.BytesIO(), array)
    with replacing(path, synced=False) as partial:
        partial.write_bytes(content.getvalue() + zlib.crc32(content.getvalue()).to_bytes(4))


def _read(path: Path) -> np.ndarray | None:
    """A damaged entry counts as a missing one."""
    try:
        content = path.read_bytes()
        sound = zlib.crc32(content[:-4]).to_bytes(4) == content[-4:]
        return np.asarray(np.load(io.BytesIO(content))) if sound else None
    except OSError, ValueError, EOFError:
        return None

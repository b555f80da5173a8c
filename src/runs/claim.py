"""Taking a run folder: for one run only, and one process at a time."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout

from ..atomic import PARTIAL, write_json
from ..console import console
from ..errors import InputError
from ..locks import acquire_lock
from . import folder
from .identity import Identity, difference

LOCK = ".lock"
IDENTITY = "identity.json"


def check_usable(path: Path) -> None:
    """Before the inputs are read: the folder is new, empty or a run's."""
    if path.exists() and not (path / IDENTITY).is_file() and (not path.is_dir() or any(_contents(path))):
        raise InputError(f"{path} is not an empty folder, and a run overwrites nothing. Name a new run_dir.")


def _contents(path: Path) -> Iterator[Path]:
    return (entry for entry in path.iterdir() if not entry.name.startswith(LOCK) and entry.suffix != PARTIAL)


def check_same(path: Path, identity: Identity) -> None:
    check_usable(path)
    if (path / IDENTITY).is_file() and (found := difference(folder.read_json(path / IDENTITY), _as_saved(identity))):
        raise InputError(
            f"{path} holds another run or sweep, which differs in {found}. Name a new run_dir, or delete that one."
        )


def _as_saved(identity: Identity) -> Identity:
    return dict(json.loads(json.dumps(identity)))


@contextmanager
def _locked(path: Path, wait: bool) -> Iterator[None]:
    with ExitStack() as held:
        try:
            path.mkdir(parents=True, exist_ok=True)
            held.enter_context(acquire_lock(path / LOCK, blocking=False))
        except Timeout as error:
            if not wait:
                raise InputError(f"{path} is held by a process that is still running. Wait, or stop it.") from error
            console.print(f"Waiting for the process that holds {path}.")
            held.enter_context(acquire_lock(path / LOCK))
        except OSError as error:
            raise InputError(f"The folder cannot be made ({error}). Name another with run_dir=.") from error
        yield


@contextmanager
def claimed(path: Path, identity: Identity, fresh: bool, wait: bool) -> Iterator[None]:
    with _locked(path, wait):
        check_same(path, identity)
        job = os.environ.get("SLURM_JOB_ID")
        started = (path / IDENTITY).is_file()
        # A requeued job repeats its command, fresh=true and all, and must not lose its own work to that.
        requeued = started and "SLURM_RESTART_COUNT" in os.environ and folder.read_json(path / IDENTITY)["job"] == job
        # Not in every subfolder: a sweep's folder holds runs that may be live.
        for within in (".", *(f"{name}/**" for name in folder.CONTENTS)):
            for partial in list(path.glob(f"{within}/.*{PARTIAL}")):
                _remove_path(partial)
        if not started or (fresh and not requeued):
            _clear(path)
            write_json(path / IDENTITY, identity | {"job": job})
        yield


def _clear(path: Path) -> None:
    """Files that the user put there stay."""
    for name in folder.CONTENTS:
        _remove_path(path / name)


def _remove_path(path: Path) -> None:
    if path.is_dir(follow_symlinks=False):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

"""How a process ends when a scheduler, a user or its parent's death asks it to."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import Any


class Stopped(SystemExit):
    """SIGTERM came. The exit code is the one that a shell gives a process which the signal ended."""

    def __init__(self) -> None:
        super().__init__(128 + signal.SIGTERM)


@contextmanager
def handling(**handlers: Any) -> Iterator[None]:
    """Handlers by the signal's name. Only the main thread can set one, and Windows lacks some of the signals."""
    names = handlers if threading.current_thread() is threading.main_thread() else {}
    numbers = {name: getattr(signal, name) for name in names if hasattr(signal, name)}
    before = {number: signal.signal(number, handlers[name]) for name, number in numbers.items()}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def stop(*_: Any) -> None:
    # Schedulers repeat the signal, which must not cut short the closing of records.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped


def requeue(*_: Any) -> None:
    """The answer to SLURM's warning of the time limit. SLURM then sends SIGTERM, and later starts the job again."""
    if job := os.environ.get("SLURM_JOB_ID"):
        array = os.environ.get("SLURM_ARRAY_JOB_ID")
        # The last task of an array has the id of the whole array.
        subprocess.Popen(["scontrol", "requeue", f"{array}_{os.environ['SLURM_ARRAY_TASK_ID']}" if array else job])


def end_with_parent(pipe: int) -> None:
    """`pipe` closes when the parent dies, even by SIGKILL. An orphan would hold its GPU and the run folder's lock."""

    def watch() -> None:
        wait([pipe])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

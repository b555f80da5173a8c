"""Locks on a file system without flock."""

import errno
import fcntl
import os
import signal
import sys

import pytest
from filelock import Timeout
from helpers import ended, started

from tonecast import locks

LEASE_SECONDS = 0.6
# A job on another node, whose process ID cannot be checked from this one.
KILLED_HOLDER = f"""
import errno, fcntl, os, pathlib, signal, socket
def fail_flock(*_):
    raise OSError(errno.ENOSYS, "")
fcntl.flock, socket.gethostname = fail_flock, lambda: "other-node"
from tonecast import locks
locks.LEASE_SECONDS = {LEASE_SECONDS}
with locks.acquire_lock(pathlib.Path("lock")):
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def disable_flock(monkeypatch):
    def patch_flock(error_number):
        def fail_flock(*_):
            raise OSError(error_number, os.strerror(error_number))

        monkeypatch.setattr(fcntl, "flock", fail_flock)

    monkeypatch.setattr(locks, "LEASE_SECONDS", LEASE_SECONDS)
    return patch_flock


def test_lock_of_a_process_killed_on_another_host_expires(tmp_path, disable_flock):
    with started([sys.executable, "-c", KILLED_HOLDER], tmp_path) as process:
        assert ended(process).returncode == -signal.SIGKILL
    assert "other-node" in (tmp_path / "lock.lease").read_text()
    disable_flock(errno.ENOSYS)
    with locks.acquire_lock(tmp_path / "lock"):
        assert "other-node" not in (tmp_path / "lock.lease").read_text()


def test_lease_of_a_live_holder_is_renewed(tmp_path, disable_flock, monkeypatch):
    disable_flock(errno.ENOLCK)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2.0)
    path = tmp_path / "lock"
    with locks.acquire_lock(path), pytest.raises(Timeout), locks.acquire_lock(path, blocking=False):
        pass

"""Inter-process locks that a killed process does not keep."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLease

LEASE_SECONDS = 60.0
LEASE_POLL_SECONDS = 0.25
# What flock reports on Lustre without its flock option, NFS without a lock daemon, and some FUSE file systems.
FLOCK_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def acquire_lock(path: Path, blocking: bool = True) -> Iterator[None]:
    """Hold an exclusive lock on `path`. Unless `blocking`, raise filelock.Timeout if a live process holds it.

    Without flock, the lock is a lease on PATH.lease, which expires LEASE_SECONDS after its holder last renewed it.
    filelock's default fallback never expires if the holder ran on another host.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path, fallback_to_soft=False, blocking=blocking))
        except OSError as error:
            if error.errno not in FLOCK_UNSUPPORTED:
                raise
            # A live holder on another host is distinguishable from a dead one only after a full lease period.
            timeout = -1 if blocking else LEASE_SECONDS + 4 * LEASE_POLL_SECONDS
            lease = SoftFileLease(f"{path}.lease", lease_duration=LEASE_SECONDS)
            stack.enter_context(lease.acquire(timeout, poll_interval=LEASE_POLL_SECONDS))
        yield

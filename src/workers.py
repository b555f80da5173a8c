"""Work that holds Python's lock, on all cores."""

import os
from collections.abc import Callable, Generator, Sequence

import loky

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def in_workers[Job, Done](
    work: Callable[[Job], Done], jobs: Sequence[Job], each: int, chunk: int = 1
) -> Generator[Done]:
    """A `map`. A process is worth starting for `each` jobs. loky's do not run the user's script again."""
    if (count := min(loky.cpu_count(), len(jobs) // each)) < 2:
        yield from map(work, jobs)
        return
    # Each worker's libraries would otherwise take every core, and crawl.
    threads = os.environ.get("OMP_NUM_THREADS", str(loky.cpu_count() // count))
    pool = loky.ProcessPoolExecutor(count, env={name: os.environ.get(name, threads) for name in THREAD_LIMITS})
    try:
        yield from pool.map(work, jobs, chunksize=chunk)
    finally:
        # Workers left idle would keep a sweep's trial from ending.
        pool.shutdown(kill_workers=True)

import loky
import pytest
from threadpoolctl import threadpool_info

from tonecast.workers import in_workers


def test_workers_do_not_each_take_every_core(monkeypatch):
    def threads(_):
        import numpy  # noqa: F401

        return {library["num_threads"] for library in threadpool_info()}

    if (cores := loky.cpu_count()) < 2:
        pytest.skip("one core has no workers")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert list(in_workers(threads, range(cores), each=1)) == [{1}] * cores

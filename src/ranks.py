"""Sharing work among the processes of a run.

Rank 0 alone reads the inputs, runs the experiment and writes the folder. The other ranks wait for the jobs that it
sends them. runs/team.py starts and joins them; with no team, all of this runs in the one process.
"""

import heapq
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from .signals import Stopped


@dataclass(frozen=True)
class Team:
    # A gloo group that waits for as long as rank 0 is busy alone. It fails at once if a member dies.
    group: Any
    threads: int
    # torch, which a run on one rank may never need.
    torch: Any


@dataclass(frozen=True)
class Dismissal:
    result: Any


team: Team | None = None


def size() -> int:
    return team.group.size() if team else 1


def rank() -> int:
    return team.group.rank() if team else 0


def broadcast[Result](value: Result) -> Result:
    """Rank 0's value, on every rank."""
    box = [value]
    if team:
        team.torch.distributed.broadcast_object_list(box, 0, team.group)
    return box[0]


def gather[Result](value: Result) -> list[Result]:
    """Every rank's value, on every rank."""
    values = [value] * size()
    if team:
        team.torch.distributed.all_gather_object(values, value, team.group)
    return values


def deal(sizes: Sequence[int]) -> list[list[int]]:
    """Each rank's places, in rising order. The largest item left goes to the rank that has the least so far."""
    if size() == 1:
        return [list(range(len(sizes)))]
    hands: list[list[int]] = [[] for _ in range(size())]
    loads = [(0, owner) for owner in range(size())]
    for place in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        load, owner = loads[0]
        hands[owner].append(place)
        heapq.heapreplace(loads, (load + sizes[place], owner))
    return list(map(sorted, hands))


def on_every_rank[Share, Result](job: Callable[[Share], Result], shares: Sequence[Share]) -> list[Result]:
    """Call the job with each rank's share. Rank 0 works on the very objects given, and the others on copies."""
    if team is None:
        return [job(shares[0])]
    return _perform(team, broadcast(job), shares)


def serve() -> Any:
    """What the other ranks do: perform jobs until dismissed, then give the run's result."""
    assert team is not None
    order: Any = None
    while not isinstance(order := broadcast(order), Dismissal):
        # Rank 0 has records to close, and a rank that left first would have the launcher kill it.
        with suppress(Stopped):
            _perform(team, order, None)
        order = None
    return order.result


def _perform(team: Team, job: Callable[[Any], Any], shares: Sequence[Any] | None) -> list[Any]:
    received: list[Any] = [None]
    team.torch.distributed.scatter_object_list(received, shares and [None, *shares[1:]], 0, team.group)
    with _threads(team.torch, team.threads):
        own = job(shares[0] if shares else received[0])
    results: list[Any] = [None] * size()
    team.torch.distributed.gather_object(None if shares else own, results if shares else None, 0, team.group)
    return [own, *results[1:]]


@contextmanager
def _threads(torch: Any, count: int) -> Iterator[None]:
    """Ranks that each took all of a machine's cores would crawl. Lightning does that unless the variable is set."""
    before, given = torch.get_num_threads(), "OMP_NUM_THREADS" in os.environ
    torch.set_num_threads(count)
    os.environ.setdefault("OMP_NUM_THREADS", str(count))
    try:
        yield
    finally:
        torch.set_num_threads(before)
        if not given:
            del os.environ["OMP_NUM_THREADS"]

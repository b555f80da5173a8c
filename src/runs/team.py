"""Starting the ranks of a run, joining them, and seeing that none outlives it.

Lightning's own launcher would type the whole command again for each rank. That repeats a sweep in every rank, and
cannot work from Python. So the ranks are started here, and Lightning's DDP finds them already joined.
"""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

from ..console import console
from ..errors import InputError
from ..signals import end_with_parent, handling
from .placement import outside_launch, place

# For the ranks to meet, and for one exchange of gradients.
TIMEOUT = timedelta(minutes=10)
# For a job from rank 0, which may be fitting classical models or analysing meanwhile.
PATIENCE = timedelta(days=14)
_teams = itertools.count()


@dataclass(frozen=True)
class Seat:
    rank: int
    gpu: int
    size: int
    accelerator: str
    url: str
    # torchrun's store outlives a team, so each team keeps its keys apart.
    prefix: str
    command: str


def lead[Result](trainer: Mapping[str, Any], command: str, work: Callable[[], Result]) -> Result:
    """Do the work on rank 0, with the other ranks at its service. `command` must be the same on all of them."""
    placement = place(trainer)
    if placement.size == 1:
        _use_gpu(trainer["accelerator"], placement.seats[0][1])
        return work()
    with tempfile.TemporaryDirectory() as scratch:
        alone = len(placement.seats) == placement.size
        url = f"file://{scratch}/store" if alone else f"tcp://{placement.address}"
        if not alone and placement.seats[0][0] == 0:
            console.print(f"Waiting for {placement.size} ranks to meet at {placement.address}.")
        prefix = f"tonecast/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{next(_teams)}"
        own = Seat(*placement.seats[0], placement.size, trainer["accelerator"], url, prefix, command)
        with _started([replace(own, rank=rank, gpu=gpu) for rank, gpu in placement.seats[1:]]), _joined(own):
            from .. import ranks

            result: Result = ranks.broadcast(ranks.Dismissal(work())).result if own.rank == 0 else _serve()
            return result


def _use_gpu(accelerator: str, index: int) -> None:
    if index and accelerator != "cpu":
        import torch

        # A scheduler that binds one GPU to each task shows it as the only one.
        if count := torch.cuda.device_count():
            torch.cuda.set_device(index % count)


@contextmanager
def _started(seats: list[Seat]) -> Iterator[None]:
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    processes = {
        seat.rank: subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(asdict(seat))], stdin=subprocess.PIPE, env=env
        )
        for seat in seats
    }
    try:
        yield
        for process in processes.values():
            process.wait()
    except RuntimeError as error:
        # All that torch knows is that a connection closed.
        time.sleep(0.2)
        for rank, process in processes.items():
            if (code := process.poll()) and code < 0:
                raise InputError(
                    f"Rank {rank} was killed by {signal.Signals(-code).name}, as happens when memory runs out. "
                    "The same command goes on from the last checkpoint."
                ) from error
        raise
    finally:
        for process in processes.values():
            process.kill()
            process.communicate()


@contextmanager
def _joined(seat: Seat) -> Iterator[None]:
    import torch
    import torch.distributed as dist

    from .. import ranks
    from ..features.hardware import pick_device

    backend = "nccl" if pick_device(seat.accelerator).type == "cuda" else "gloo"
    _use_gpu(seat.accelerator, seat.gpu)
    try:
        store, _, _ = next(dist.rendezvous(seat.url, seat.rank, seat.size, timeout=TIMEOUT))  # type: ignore[attr-defined]
        store = dist.PrefixStore(seat.prefix, store)  # type: ignore[attr-defined]
        dist.init_process_group(backend, store=store, rank=seat.rank, world_size=seat.size, timeout=TIMEOUT)
    except dist.DistError as error:
        raise InputError(f"The {seat.size} ranks did not meet at {seat.url}: {str(error).splitlines()[0]}") from error
    try:
        ranks.team = ranks.Team(dist.new_group(backend="gloo", timeout=PATIENCE), torch.get_num_threads(), torch)
        hosts, commands = zip(*ranks.gather((socket.gethostname(), seat.command)), strict=True)
        if len(set(commands)) > 1:
            raise InputError("The ranks of one run were given different options. Start them all with one command.")
        ranks.team = replace(ranks.team, threads=_own_threads(ranks.team.threads, hosts.count(hosts[seat.rank])))
        yield
    finally:
        ranks.team = None
        dist.destroy_process_group()


def _own_threads(cores: int, ranks_on_host: int) -> int:
    if "OMP_NUM_THREADS" in os.environ:
        return cores
    launch = outside_launch()
    # srun has divided the cores among a node's tasks already.
    if launch.by == "srun" and launch.size > launch.nodes:
        return min(cores, int(os.environ.get("SLURM_CPUS_PER_TASK", 1)))
    return max(cores // ranks_on_host, 1)


def _serve() -> Any:
    from .. import ranks

    quiet, console.quiet = console.quiet, True
    try:
        # Rank 0 decides when to stop, so that a last checkpoint can be written.
        with handling(SIGINT=signal.SIG_IGN, SIGTERM=signal.SIG_IGN, SIGUSR1=signal.SIG_IGN, SIGUSR2=signal.SIG_IGN):
            return ranks.serve()
    except InputError:
        # Rank 0 has most likely found the same fault. It should be the one to tell.
        time.sleep(3)
        raise
    except RuntimeError as error:
        if "by peer" not in str(error):
            raise
        time.sleep(1)
        raise InputError(f"Rank {ranks.rank()} stops, because another has. Rank 0's output has the cause.") from error
    finally:
        console.quiet = quiet


if __name__ == "__main__":
    from .. import collector  # noqa: F401

    end_with_parent(sys.stdin.fileno())
    with handling(SIGINT=signal.SIG_IGN):
        try:
            with _joined(Seat(**json.loads(sys.argv[1]))):
                _serve()
        except InputError as error:
            time.sleep(3)
            sys.exit(f"Error: {error}")
    # Unloading torch would keep the run waiting for another second.
    os._exit(0)

"""Which ranks a run has and which of them this process starts, from the options and the launcher's variables."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError


@dataclass(frozen=True)
class Launch:
    """The processes that were started from outside, and this one's place among them."""

    by: str
    rank: int = 0
    size: int = 1
    nodes: int = 1
    local_rank: int = 0
    # Where rank 0 is met, as MASTER_ADDR:MASTER_PORT.
    address: str | None = None


@dataclass(frozen=True)
class Placement:
    size: int
    # This process is the first of these ranks, and starts the rest. Each comes with its GPU's index on the node.
    seats: list[tuple[int, int]]
    address: str | None


def outside_launch(num_nodes: int = 1) -> Launch:
    env = os.environ
    address = f"{env['MASTER_ADDR']}:{env['MASTER_PORT']}" if {"MASTER_ADDR", "MASTER_PORT"} <= env.keys() else None
    if "RANK" in env and (size := int(env.get("WORLD_SIZE", 1))) > 1:
        nodes = size // int(env.get("LOCAL_WORLD_SIZE", 1))
        return Launch("torchrun", int(env["RANK"]), size, nodes, int(env.get("LOCAL_RANK", 0)), address)
    # SLURM_NTASKS would mislead: it is set in a batch script too, where there is only one process. So there is in the
    # shell that `srun --pty` gives, unless that has called srun again, whose step then has no terminal of its own.
    shell = "SLURM_PTY_PORT" in env and any(map(os.isatty, range(3)))
    if not shell and (size := int(env.get("SLURM_STEP_NUM_TASKS", 1))) > 1:
        rank, nodes, local = (int(env[f"SLURM_{name}"]) for name in ("PROCID", "STEP_NUM_NODES", "LOCALID"))
        return Launch("srun", rank, size, nodes, local, _slurm_address(env))
    if num_nodes == 1:
        return Launch("hand")
    if address is None or env.get("NODE_RANK", "") not in map(str, range(num_nodes)):
        raise InputError(
            f"trainer.num_nodes={num_nodes} needs this command on each node: start it with srun or torchrun, or set "
            f"MASTER_ADDR, MASTER_PORT and NODE_RANK (0 to {num_nodes - 1}) on each."
        )
    return Launch("hand", int(env["NODE_RANK"]), num_nodes, num_nodes, 0, address)


def _slurm_address(env: Mapping[str, str]) -> str:
    # gpu[03-06,09],big1 begins with gpu03.
    first = re.sub(r"\[(\d+)[^\]]*\]", r"\1", env["SLURM_STEP_NODELIST"]).split(",")[0]
    # Jobs and steps that share a node must not share a port.
    port = 15000 + (int(env["SLURM_JOB_ID"]) + 1009 * int(env["SLURM_STEP_ID"])) % 15000
    return f"{env.get('MASTER_ADDR', first)}:{env.get('MASTER_PORT', port)}"


def place(trainer: Mapping[str, Any]) -> Placement:
    devices, nodes = trainer["devices"], trainer["num_nodes"]
    if not _is_whole(nodes, 1):
        raise InputError(f"trainer.num_nodes must be a whole number from 1 up, not {nodes}.")
    launch = outside_launch(nodes)
    if nodes not in (1, launch.nodes):
        raise InputError(f"trainer.num_nodes={nodes}, but {launch.by} started this on {launch.nodes}.")
    if launch.size == launch.nodes:
        gpus = _indices(devices, trainer["accelerator"])
        return Placement(launch.size * len(gpus), list(enumerate(gpus, launch.rank * len(gpus))), launch.address)

    # The launcher has started a process for each device.
    gpus = list(range(launch.size)) if devices in (1, "auto", -1) else _indices(devices, "cpu")
    if devices not in (1, "auto", -1) and len(gpus) * launch.nodes != launch.size:
        raise InputError(
            f"trainer.devices={devices}, but {launch.by} started {launch.size // launch.nodes} processes a node."
        )
    return Placement(launch.size, [(launch.rank, gpus[launch.local_rank % len(gpus)])], launch.address)


def _is_whole(value: Any, least: int) -> bool:
    return type(value) is int and value >= least


def _indices(devices: Any, accelerator: str) -> list[int]:
    if devices == 1:
        return [0]
    listed = isinstance(devices, list) and all(_is_whole(index, 0) for index in devices)
    if not (_is_whole(devices, 1) or devices in ("auto", -1) or (listed and 0 < len(set(devices)) == len(devices))):
        raise InputError(f"trainer.devices is a count, auto or a list of GPUs such as [0,2], not {devices}.")
    import torch

    from ..features.hardware import pick_device

    kind = pick_device(accelerator).type
    present = {"cuda": torch.cuda.device_count(), "mps": 1}.get(kind)
    indices = list(devices if listed else range(devices if _is_whole(devices, 1) else present or 1))
    if present is not None and max(indices) >= present:
        raise InputError(f"trainer.devices={devices}, but this machine has {present} {kind} device(s).")
    return indices

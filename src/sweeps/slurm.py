"""What a trial asks of SLURM, where the user has not said: resolvers for conf/hydra/cluster/submitit_slurm.yaml."""

import shutil
import subprocess
from typing import Any

from ..errors import InputError

CPUS_A_DEVICE = 4


def slurm_gpus(accelerator: str, devices: Any, partition: str | None) -> int | None:
    """`auto` means GPUs if the partition has any. The login node's own hardware says nothing about that."""
    wanted = any("gpu" in gres for gres in _sinfo("%G", partition)) if accelerator == "auto" else accelerator != "cpu"
    return _count(devices) if wanted else None


def slurm_cpus(devices: Any, partition: str | None) -> int:
    """SLURM's default is one core, however many GPUs it has to feed."""
    on_a_node = max((int(cores.rstrip("+")) for cores in _sinfo("%c", partition)), default=1)
    return min(CPUS_A_DEVICE * _count(devices), on_a_node)


def _count(devices: Any) -> int:
    if type(devices) is not int or devices < 1:
        raise InputError(f"SLURM must be told how many devices a node: give trainer.devices a count, not {devices}.")
    return devices


def _sinfo(field: str, partition: str | None) -> list[str]:
    """That field for each kind of node in the partition, or in the default one, which sinfo marks with a star."""
    if not shutil.which("sinfo"):
        return []
    command = ["sinfo", "--noheader", "--exact", f"--format=%P {field}", *(["-p", partition] if partition else [])]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    return [value for name, value in (line.split(maxsplit=1) for line in lines) if partition or name.endswith("*")]

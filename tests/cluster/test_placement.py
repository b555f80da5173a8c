import pytest

from tonecast import InputError
from tonecast.runs.placement import place

MASTER = {"MASTER_ADDR": "head", "MASTER_PORT": 29500}
TORCHRUN = MASTER | {"RANK": 5, "WORLD_SIZE": 8, "LOCAL_RANK": 1, "LOCAL_WORLD_SIZE": 4}


def srun(tasks, nodes, rank):
    step = {"NUM_TASKS": tasks, "NUM_NODES": nodes, "NODELIST": "gpu[03-06,09],big1", "ID": 0}
    own = {"SLURM_PROCID": rank, "SLURM_LOCALID": rank % (tasks // nodes), "SLURM_JOB_ID": 7}
    return own | {f"SLURM_STEP_{name}": value for name, value in step.items()}


def placed(monkeypatch, env, **trainer):
    monkeypatch.setattr("os.environ", {name: str(value) for name, value in env.items()})
    return place({"accelerator": "cpu", "devices": 1, "num_nodes": 1} | trainer)


@pytest.mark.parametrize(
    "env, trainer, size, seats, address",
    [
        ({}, {"devices": "auto"}, 1, [(0, 0)], None),
        ({}, {"devices": [1, 3]}, 2, [(0, 1), (1, 3)], None),
        (MASTER | {"NODE_RANK": 1}, {"devices": 2, "num_nodes": 3}, 6, [(2, 0), (3, 1)], "head:29500"),
        (TORCHRUN, {}, 8, [(5, 1)], "head:29500"),
        (TORCHRUN, {"devices": 4, "num_nodes": 2}, 8, [(5, 1)], "head:29500"),
        (srun(4, 2, 3), {}, 4, [(3, 1)], "gpu03:15007"),
        (srun(2, 2, 1), {"devices": 2}, 4, [(2, 0), (3, 1)], "gpu03:15007"),
        # A batch script with no srun is one process, whatever it was allotted.
        ({"SLURM_NTASKS": 4, "SLURM_PROCID": 0}, {"devices": 2}, 2, [(0, 0), (1, 1)], None),
    ],
)
def test_ranks_come_from_the_launcher_and_the_options(monkeypatch, env, trainer, size, seats, address):
    placement = placed(monkeypatch, env, **trainer)
    assert (placement.size, placement.seats, placement.address) == (size, seats, address)


def test_the_shell_of_an_interactive_job_is_one_process(monkeypatch):
    env = srun(4, 1, 0) | {"SLURM_PTY_PORT": 4000}
    assert placed(monkeypatch, env).size == 4
    monkeypatch.setattr("os.isatty", lambda _: True)
    assert placed(monkeypatch, env).size == 1


@pytest.mark.parametrize(
    "env, trainer, message",
    [
        ({}, {"num_nodes": 2}, "MASTER_ADDR, MASTER_PORT and NODE_RANK"),
        (MASTER | {"NODE_RANK": 2}, {"num_nodes": 2}, "0 to 1"),
        ({}, {"num_nodes": 0}, "whole number"),
        ({}, {"devices": 0}, "a count, auto or a list"),
        ({}, {"devices": [0, 0]}, "a count, auto or a list"),
        (TORCHRUN, {"devices": 2}, "torchrun started 4 processes a node"),
        (srun(2, 2, 0), {"num_nodes": 3}, "srun started this on 2"),
    ],
)
def test_what_would_wait_for_ever_is_refused(monkeypatch, env, trainer, message):
    with pytest.raises(InputError, match=message):
        placed(monkeypatch, env, **trainer)

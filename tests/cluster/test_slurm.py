"""Against a real one-node SLURM, which these tests start on loopback and stop again."""

import getpass
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from helpers import (
    ROOT,
    TRAIN,
    assert_same_predictions,
    command,
    ended,
    environment,
    free_port,
    launched,
    started,
    wait_for,
)
from wandb_files import sessions

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
PROGRAMS = {name: shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch")}
pytestmark = pytest.mark.skipif(not all(PROGRAMS.values()), reason="SLURM and munge are not installed")

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
# A requeued job waits for its credential to expire.
AuthInfo=socket={folder}/munge,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes={host} Default=YES State=UP
"""


class Slurm:
    def __init__(self, config):
        self.env = {"SLURM_CONF": str(config), "PATH": PATH}

    def __call__(self, *words, cwd=None):
        return subprocess.run(
            list(map(str, words)), env=environment(self.env), cwd=cwd, capture_output=True, text=True
        ).stdout.strip()

    def field(self, job, name):
        return re.search(rf"\b{name}=(\S+)", self("scontrol", "show", "job", job))[1]

    def wait_until_done(self, job):
        wait_for(lambda: self.field(job, "JobState") in ("COMPLETED", "FAILED", "CANCELLED"), pause=0.5)
        return self.field(job, "JobState")


@pytest.fixture(scope="module")
def slurm():
    # Not under pytest's folders, whose names are too long for a socket.
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as daemons:
        folder = Path(scratch)
        (key := folder / "key").write_bytes(os.urandom(128))
        key.chmod(0o600)
        values = {"host": socket.gethostname().split(".")[0], "user": getpass.getuser(), "folder": folder}
        (folder / "slurm.conf").write_text(CONFIG.format(ports=[free_port(), free_port()], **values))
        cluster = Slurm(folder / "slurm.conf")
        files = [f"--{kind}-file={folder / kind}" for kind in ("key", "pid", "seed", "log")]
        munged = daemons.enter_context(
            started([PROGRAMS["munged"], "-F", "-f", "-S", folder / "munge", *files], folder)
        )
        wait_for((folder / "munge").exists, munged)
        for name in ("slurmctld", "slurmd"):
            daemon = daemons.enter_context(started([PROGRAMS[name], "-D"], folder, cluster.env))
        wait_for(lambda: cluster("sinfo", "-h", "-o", "%T") == "idle", daemon, pause=0.3)
        yield cluster
        cluster("scancel", "--user", values["user"])
        wait_for(lambda: not cluster("squeue", "-h"), pause=0.3)


def training_in(folder):
    return list(folder.glob("runs/*/logs/bert-0/metrics.csv"))


def assert_went_on(run, log, whole):
    assert "Going on from the checkpoint" in log
    assert "Traceback" not in log
    assert_same_predictions(run, whole, 1e-4)
    first, second = sessions(run)
    assert first.run.run_id == second.run.run_id
    assert second.exit_code == 0
    assert second.series("bert-0/step")[0] > 10


def test_srun_starts_the_ranks(slurm, tmp_path, brief, unbroken_on_two):
    with started(
        ["srun", "--ntasks=2", *TRAIN, "experiment=bvanet", *brief, "logger=wandb"], tmp_path, slurm.env
    ) as process:
        done = ended(process)
    assert done.returncode == 0, done.stderr
    (run,) = (tmp_path / "runs").iterdir()
    assert_same_predictions(run, unbroken_on_two, 1e-4)
    assert len(sessions(run)) == 1


def test_the_sbatch_example_requeues_itself_at_the_time_limit(slurm, tmp_path, stoppable, unbroken_on_two):
    script = ["--cpus-per-task=2", ROOT / "scripts/train.sbatch", *stoppable, "logger=wandb"]
    job = slurm("sbatch", "--parsable", *script, "fresh=true", cwd=tmp_path)
    wait_for(lambda: training_in(tmp_path) or slurm.field(job, "JobState") == "FAILED")
    # What SLURM itself sends, two minutes before the limit.
    slurm("scancel", "--signal=USR1", job)
    state, log = slurm.wait_until_done(job), (tmp_path / f"slurm-{job}.out").read_text()
    assert (state, slurm.field(job, "Restarts")) == ("COMPLETED", "1"), log
    (run,) = (tmp_path / "runs").iterdir()
    assert_went_on(run, log, unbroken_on_two)


@pytest.mark.parametrize(
    "stop", [("scontrol", "requeue"), ("scancel", "--signal=USR2")], ids=["preempted", "timed-out"]
)
def test_a_submitit_job_goes_on_after_a_requeue(slurm, tmp_path, stoppable, unbroken_on_two, stop):
    words = ["-m", *stoppable, "hydra/launcher=submitit_slurm", "logger=wandb"]
    with launched("train.py", *words, cwd=tmp_path, env=slurm.env) as process:
        (curves,) = wait_for(lambda: training_in(tmp_path), process)
        job = slurm("squeue", "-h", "-o", "%i")
        assert slurm.field(job, "CPUs/Task") == "2"
        slurm(*stop, job)
        done = ended(process)
    assert done.returncode == 0, done.stderr
    assert (slurm.wait_until_done(job), slurm.field(job, "Restarts")) == ("COMPLETED", "1")
    (log,) = tmp_path.rglob("*_log.out")
    assert_went_on(curves.parents[2], log.read_text(), unbroken_on_two)


def test_a_search_runs_its_trials_as_jobs(slurm, tmp_path, own_files):
    words = ["-m", "hydra/launcher=submitit_slurm", "experiment=bvanet", "model=svm", "run_dir=sweep"]
    words += [f"data.labelled={own_files['labelled']}", "model.costs=[0.1],[1]", "hydra.sweeper.n_trials=2"]
    refused = command("train.py", *words, "hydra.launcher.partition=none", cwd=tmp_path, env=slurm.env)
    assert "could not be submitted" in refused.stderr
    done = command("train.py", *words, "hydra.launcher.cpus_per_task=1", cwd=tmp_path, env=slurm.env)
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "sweep/leaderboard.csv")["state"].tolist() == ["done", "done"]
    assert len(list(tmp_path.rglob("*_log.out"))) == 2

#!/usr/bin/env bash
# One run under SLURM, on every GPU that the job is given. With the environment activated:
#
#   sbatch --nodes=2 --gpus-per-node=4 --cpus-per-task=16 scripts/train.sbatch experiment=bvanet data=sentfin_cmin
#
#SBATCH --job-name=tonecast
#SBATCH --time=04:00:00
# One task a node, which starts a rank for each GPU.
#SBATCH --ntasks-per-node=1
# Two minutes before the time limit the run has itself requeued. It then goes on from its checkpoint.
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Some versions of srun do not inherit the count of cores.
srun --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" tonecast-train trainer.devices=auto "$@"

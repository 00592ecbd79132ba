#!/usr/bin/env bash
#SBATCH --job-name=servescope
#SBATCH --nodes=4
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00

# One load from every task of a Slurm job. The arguments are those of `servescope run`:
#
#     sbatch shards.sbatch --url http://gpu-node:8000 --isl 1000 --osl 1000 \
#         --concurrency 2000,4000 --duration 5m --warmup 1m
#
# The result is servescope-JOB.arrow in the working directory, which every node must share.

set -uo pipefail

shards=".servescope-$SLURM_JOB_ID"
# Time for every task to start and to try the server.
start_at=$(($(date +%s) + ${LEAD_SECONDS:-30}))

# Neither a task that fails nor one that ends first may end the others. The merge flags what is missing.
srun --kill-on-bad-exit=0 --wait=0 \
    servescope run "$@" --shard auto --start-at "$start_at" --out "$shards/{shard}.arrow"
servescope merge "$shards" --out "servescope-$SLURM_JOB_ID.arrow"

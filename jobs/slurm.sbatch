#!/usr/bin/env bash
# Runs one senseflow command on every node of a Slurm job. See docs/cluster.md.
#
#   sbatch --nodes 4 jobs/slurm.sbatch run /data/tweets --target jaguar --out /data/out
#
#SBATCH --job-name=senseflow
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
set -euo pipefail

if (($# == 0)) || [[ ! ${SLURM_JOB_ID:-} ]]; then
    echo "Usage: sbatch --nodes N slurm.sbatch COMMAND [ARGUMENT...]" >&2
    exit 2
fi

# A port of this job's own, below those that the system deals out to callers.
port=$((20000 + SLURM_JOB_ID % 10000))
addresses=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed "s/\$/:$port/")
SENSEFLOW_SECRET=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export SENSEFLOW_SECRET

# Task n runs on the nth node. The arguments are passed on as arguments, and no shell reads them.
# shellcheck disable=SC2016
exec srun --export=ALL --distribution=block --label bash -c '
    hosts=$(mktemp) || exit 1
    trap "rm -f \"\$hosts\"" EXIT
    printf "%s\n" "$1" >"$hosts"
    senseflow "$2" --hosts "$hosts" --process "$SLURM_PROCID" "${@:3}"
' senseflow "$addresses" "$@"

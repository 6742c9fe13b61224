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
# A node's name need not be a host name: NodeAddr is where Slurm itself reaches it.
nodes=$(scontrol show hostnames "$SLURM_JOB_NODELIST")
addresses=
count=0
while read -r node; do
    host=$(scontrol show node "$node" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')
    [[ $host != *:* ]] || host="[$host]"
    addresses+="${host:-$node}:$port"$'\n'
    count=$((count + 1))
done <<<"$nodes"
SENSEFLOW_SECRET=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export SENSEFLOW_SECRET

# Task n runs on the nth node, and is not bound, as some sites bind each task to one core.
# The arguments are passed on as arguments, and no shell reads them.
# shellcheck disable=SC2016
exec srun --nodes="$count" --ntasks="$count" --ntasks-per-node=1 --distribution=block --cpu-bind=none \
    --export=ALL --label bash -c '
    hosts=$(mktemp) || exit 1
    trap "rm -f \"\$hosts\"" EXIT
    printf "%s" "$1" >"$hosts"
    senseflow "$2" --hosts "$hosts" --process "$SLURM_PROCID" "${@:3}"
' senseflow "$addresses" "$@"

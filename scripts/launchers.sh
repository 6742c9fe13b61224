#!/usr/bin/env bash
# shellcheck disable=SC2016,SC2094
# Runs the launchers in jobs/ against real servers on this machine, and compares their labels with
# one process's. The servers live in namespaces of their own, and end with the script. Needs root, and:
#   ssh         Debian's openssh-server
#   slurm       Debian's slurmctld, slurmd, slurm-client, munge and jq
#   kubernetes  etcd, kube-apiserver, kube-controller-manager, kubectl, openssl and jq
#
# Usage: scripts/launchers.sh ssh|slurm|kubernetes [BINARY]
set -euo pipefail

if (($$ != 1)); then
    exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
launchers=$(realpath "$(dirname "$0")/../jobs")
binary=$(realpath "${2:-target/release/senseflow}")
trap 'exit 1' INT TERM
ip link set lo up
# Slurm resolves no name on a machine that has only loopback.
ip link add stub type bridge
ip address add 10.0.0.1/32 dev stub
ip link set stub up
mount -t tmpfs tmpfs /run
mkdir /run/bin /run/sshd /run/munge /run/work
cp "$binary" /run/bin/senseflow
export PATH=/run/bin:$PATH
cd /run/work
cat >etc-hosts <<END
127.0.0.1 localhost $(hostname)
127.0.0.2 node0 senseflow-0.senseflow
127.0.0.3 node1 senseflow-1.senseflow
END
mount --bind etc-hosts /etc/hosts

# Repeats a command until it succeeds, for up to a minute and a half.
await() {
    SECONDS=0
    while ((SECONDS < 90)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.5
    done
    tail -n 5 ./*.log >&2
    "$@"
}

try_ssh() {
    ssh-keygen -q -t ed25519 -N '' -f key
    /usr/sbin/sshd -f /dev/null -h "$PWD/key" -E "$PWD/sshd.log" -o "AuthorizedKeysFile $PWD/key.pub" -o 'StrictModes no'
    printf '%s\n' "IdentityFile $PWD/key" "UserKnownHostsFile $PWD/known" 'StrictHostKeyChecking accept-new' >config
    await ssh -F config node0 true
    local launch=("$launchers/ssh.sh" -b /run/bin/senseflow -F config hosts)
    printf '# two nodes\r\nnode0:2101\r\nnode1:2101\r\n' >hosts
    "${launch[@]}" "${job[@]}" --out "$out"

    echo "A host that cannot be reached must stop the others:"
    printf 'node0:2101\nnowhere.invalid:2101\n' >hosts
    local status=0
    timeout 30 "${launch[@]}" "${job[@]}" --out unreached || status=$?
    ((status == 1))
    await bash -c '! pgrep -x senseflow'
}

try_slurm() {
    mungekey --create --keyfile munge.key
    munged --force --key-file "$PWD/munge.key" --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
    export SLURM_CONF=$PWD/slurm.conf
    cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool-%n
SlurmdPidFile=$PWD/%n.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/%n.log
ProctrackType=proctrack/pgid
MpiDefault=none
# As at some sites, a task is bound to one core unless it asks, and the nodes' names are not host names.
TaskPlugin=task/affinity
TaskPluginParam=threads
NodeName=DEFAULT CPUs=$(nproc)
NodeName=alias0 NodeAddr=127.0.0.2 Port=7000
NodeName=alias1 NodeAddr=127.0.0.3 Port=7001
PartitionName=all Nodes=ALL Default=YES State=UP
END
    slurmctld
    slurmd -N alias0
    slurmd -N alias1
    await bash -c '[[ $(sinfo --noheader --format "%D %t") == "2 idle" ]]'
    timeout 120 sbatch --wait --nodes 2 --output job.log "$launchers/slurm.sbatch" "${job[@]}" --out "$out" ||
        { tail ./*.log && false; }
    (($(jq .timings.workers "$out/summary.json") == 2 * $(nproc)))
}

# The control plane is real, and makes the pods. With no node to run them, their commands are run here.
try_kubernetes() {
    openssl genrsa -out accounts.key 2048
    echo 'token,admin,1,system:masters' >tokens.csv
    etcd --data-dir etcd 2>etcd.log &
    kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certificates --token-auth-file tokens.csv \
        --advertise-address 127.0.0.1 --bind-address 127.0.0.1 --endpoint-reconciler-type none \
        --service-account-issuer test --service-account-key-file accounts.key \
        --service-account-signing-key-file accounts.key 2>apiserver.log &
    export KUBECONFIG=$PWD/kubeconfig KUBECACHEDIR=$PWD/cache
    {
        kubectl config set-cluster test --server https://127.0.0.1:6443 --insecure-skip-tls-verify
        kubectl config set-credentials admin --token token
        kubectl config set-context test --cluster test --user admin
        kubectl config use-context test
    } >/dev/null
    await kubectl get --raw /readyz
    kube-controller-manager --kubeconfig kubeconfig --controllers job,serviceaccount --leader-elect=false \
        --secure-port 0 2>controllers.log &
    await kubectl get serviceaccount default

    kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
    openssl rand -hex 32 | kubectl create secret generic senseflow --from-file=secret=/dev/stdin
    "$launchers/kubernetes.py" --image senseflow --claim data --cores 2 "${job[@]}" --workers 1 --out "$out" |
        kubectl create -f -
    await bash -c '(($(kubectl get pods --no-headers | wc -l) == 2))'
    kubectl get configmap senseflow -o 'jsonpath={.data.hosts}' >hosts
    kubectl get secret senseflow -o 'jsonpath={.data.secret}' | base64 --decode >secret
    local pids=() arguments
    for index in 0 1; do
        kubectl get pods -l "batch.kubernetes.io/job-completion-index=$index" -o json | jq '.items[0].spec' >pod.json
        [[ $(jq -r '"\(.hostname).\(.subdomain):2101"' pod.json) == "$(sed -n "$((index + 1))p" hosts)" ]]
        mapfile -d '' arguments < <(jq -j --arg index "$index" '.containers[0] | (.command + .args)[]
            | gsub("\\$(?<what>\\$|\\(PROCESS\\))"; if .what == "$" then "$" else $index end)
            | sub("=/etc/senseflow/"; "=") + "\u0000"' pod.json)
        "${arguments[@]}" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
}

senseflow generate --posts 20000 --out posts.jsonl --targets-file targets.txt
job=(run posts.jsonl --targets-file targets.txt)
# A name that no shell or scheduler on the way may interpret.
out=$'it\'s "$(touch expanded)" $(PROCESS) `touch expanded` $$ \\ & *;\nout'
senseflow "${job[@]}" --out alone >/dev/null
"try_$1"
cmp alone/labels.csv "$out/labels.csv"
[[ ! -e expanded ]]
echo "ok: $1"

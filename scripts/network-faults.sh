#!/usr/bin/env bash
# Runs a three-process cluster over a slow link and through partitions, between network namespaces
# of its own. Needs root, iproute2 and nftables, and takes about two minutes.
#
# Usage: scripts/network-faults.sh [BINARY]
set -euo pipefail

binary=$(realpath "${1:-target/release/senseflow}")
work=$(mktemp -d)
prefix=senseflow-$$
pids=()

clean_up() {
    kill "${pids[@]}" 2>/dev/null || true
    for name in 0 1 2 switch; do ip netns delete "$prefix-$name" 2>/dev/null || true; done
    rm -rf "$work"
}
trap clean_up EXIT

fail() {
    echo "FAILED: $1" >&2
    tail -n 5 log-? >&2
    exit 1
}

# Starts the three processes, with results going to $1.
start() {
    pids=()
    for host in 0 1 2; do
        ip netns exec "$prefix-$host" timeout 300 "$binary" "${job[@]}" --out "$1" --workers 1 \
            --hosts hosts --process "$host" --secret-file secret >/dev/null 2>"log-$host" &
        pids+=($!)
    done
}

# Waits for all three, which must exit with status $1.
expect_status() {
    for host in 0 1 2; do
        local status=0
        wait "${pids[host]}" || status=$?
        ((status == $1)) || fail "process $host exited with $status, not $1"
    done
    pids=()
}

# Drops the packets that match $2 as they reach host 2, in mid-job.
partition() {
    start "$1"
    sleep 5
    kill -0 "${pids[@]}" || fail "the job ended before the fault"
    ip netns exec "$prefix-2" nft "add table inet fault; add chain inet fault in { type filter hook input priority 0; };
        add rule inet fault in $2 drop"
    SECONDS=0
    expect_status 1
    ((SECONDS <= 30)) || fail "the processes took $SECONDS s to exit"
    for host in 0 1; do grep -qF 10.0.0.12:2101 "log-$host" || fail "process $host does not name process 2"; done
    [[ ! -e $1/labels.csv ]] || fail "a failed job left labels"
    ip netns exec "$prefix-2" nft delete table inet fault
    echo "ok: $1: all exit 1 after $SECONDS s; process 0 says: $(tail -n 1 log-0)"
}

cd "$work"
ip netns add "$prefix-switch"
ip -n "$prefix-switch" link add switch up type bridge
for host in 0 1 2; do
    ip netns add "$prefix-$host"
    ip -n "$prefix-switch" link add "port$host" type veth peer name wire netns "$prefix-$host"
    ip -n "$prefix-switch" link set "port$host" master switch up
    ip -n "$prefix-$host" address add "10.0.0.1$host/24" dev wire
    ip -n "$prefix-$host" link set wire up
    echo "10.0.0.1$host:2101" >>hosts
done
od -An -N16 -tx1 /dev/urandom >secret
"$binary" generate --posts 40000 --out posts.jsonl --targets-file targets.txt
job=(run posts.jsonl --targets-file targets.txt)
"$binary" "${job[@]}" --out alone >/dev/null

# Host 2's link carries 1 Mbit/s each way, and queues for up to half a second.
shaping=(root tbf rate 1mbit burst 16kb latency 500ms)
tc -n "$prefix-2" qdisc add dev wire "${shaping[@]}"
tc -n "$prefix-switch" qdisc add dev port2 "${shaping[@]}"

SECONDS=0
start slow
expect_status 0
cmp alone/labels.csv slow/labels.csv || fail "the labels differ from one process's"
((SECONDS > 15)) || fail "the job took $SECONDS s, less than --peer-timeout, so it shows nothing"
echo "ok: a slow link: the same labels after $SECONDS s"

partition cut-off "ip protocol tcp"
partition cut-from-one-peer "ip saddr 10.0.0.11"

#!/usr/bin/env bash
# Runs one senseflow command on every host in a host file, over SSH. See docs/cluster.md.
#
# A fresh secret, the hosts and the arguments reach each host on the standard input of `sh`, so the
# secret is on no command line and no login shell reads the arguments. That input then stays open,
# and a process is stopped when it closes: none outlives this script.
set -euo pipefail

usage() {
    cat >&2 <<'END'
Usage: ssh.sh [-b BINARY] [-d FOLDER] [-F SSH_CONFIG] HOST_FILE COMMAND [ARGUMENT...]
  -b  senseflow on the hosts [default: the one on their PATH]
  -d  the working folder on the hosts [default: the same path as here]
  -F  a configuration file for ssh
Example: jobs/ssh.sh configs/hosts-example.txt run /data/tweets --target jaguar --out /data/out
END
    exit 2
}

binary=senseflow folder=$PWD ssh=(ssh -T -o BatchMode=yes)
while getopts b:d:F: option; do
    case $option in
        b) binary=$OPTARG ;;
        d) folder=$OPTARG ;;
        F) ssh+=(-F "$OPTARG") ;;
        *) usage ;;
    esac
done
shift $((OPTIND - 1))
(($# >= 2)) || usage

addresses=$(LC_ALL=C tr '\r' '\n' <"$1" | LC_ALL=C sed $'s/^\xef\xbb\xbf//; s/#.*//; s/[[:space:]]//g; /^$/d')
[[ $addresses ]] || { echo "ssh.sh: $1 lists no hosts" >&2 && exit 2; }
command=$2
shift 2
secret=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')

# Prints its arguments as words that sh takes literally.
quote() {
    local word escaped_quote="'\\''"
    for word; do printf "'%s' " "${word//\'/$escaped_quote}"; done
}

# What the host of process $1 runs. The braces make sh read all of it before it starts.
script() {
    local process=$1
    shift
    printf '%s\n' "{" \
        "cd $(quote "$folder")&& hosts=\$(mktemp) || exit 1" \
        "printf '%s\\n' $(quote "$addresses")>\"\$hosts\"" \
        "export SENSEFLOW_SECRET=$secret; exec 3<&0" \
        "$(quote "$binary" "$command") --hosts \"\$hosts\" --process $process $(quote "$@")</dev/null & job=\$!" \
        "(while read -r _; do :; done <&3; kill \$job) >/dev/null 2>&1 & watcher=\$!" \
        "wait \$job 2>/dev/null; status=\$?; kill \$watcher 2>/dev/null; rm -f \"\$hosts\"; exit \$status" \
        "}"
}

# Descriptor 7 collects exit statuses. Reading 8 waits for as long as this script holds 9.
pipes=$(mktemp -d)
mkfifo "$pipes/statuses" "$pipes/lifeline"
# shellcheck disable=SC2094
exec 7<>"$pipes/statuses" 9<>"$pipes/lifeline" 8<"$pipes/lifeline"
rm -r "$pipes"

processes=0
while read -r address; do
    host=${address%:*} && host=${host#[} && host=${host%]}
    (
        exec 9>&-
        status=0
        "${ssh[@]}" -- "$host" sh -s < <(script "$processes" "$@" && exec cat <&8 2>&-) || status=$?
        echo "$status" >&7
    ) &
    processes=$((processes + 1))
done <<<"$addresses"

result=0
for ((; processes > 0; processes--)); do
    read -r status <&7
    if ((status == 0 || result == 1 || result == 2)); then
        continue
    elif ((status == 3)); then
        result=3
    else
        result=$((status == 2 ? 2 : 1))
        # The others would wait out --connect-timeout for a process that never started.
        sleep 3
        exec 9>&-
    fi
done
exit "$result"

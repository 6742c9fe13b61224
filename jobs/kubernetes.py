#!/usr/bin/env python3
"""Prints the Kubernetes objects that run one senseflow command on several pods. See docs/cluster.md.

Example:
  openssl rand -hex 32 | kubectl create secret generic senseflow --from-file=secret=/dev/stdin
  jobs/kubernetes.py --image IMAGE --claim tweets --pods 4 \\
      run /data/tweets --target jaguar --out /data/out | kubectl create -f -
"""

import argparse
import itertools
import json

PORT = 2101
# The user of jobs/Dockerfile.
USER = 65532

Object = dict[str, object]


def container(options: argparse.Namespace) -> Object:
    """The one container of each pod."""
    # Kubernetes expands $(NAME) in arguments, and reads $$ as a plain dollar sign.
    command, *arguments = (word.replace("$", "$$") for word in options.command)
    index = "metadata.annotations['batch.kubernetes.io/job-completion-index']"
    cluster = ["--hosts=/etc/senseflow/hosts", "--secret-file=/etc/senseflow/secret", "--process=$(PROCESS)"]
    given = itertools.takewhile(lambda word: word != "--", arguments)
    if not any(word.partition("=")[0] == "--workers" for word in given):
        cluster.append(f"--workers={options.cores}")
    resources = {"cpu": str(options.cores), "memory": options.memory}
    return {
        "name": "senseflow",
        "image": options.image,
        "command": ["senseflow"],
        "args": [command, *cluster, *arguments],
        "env": [{"name": "PROCESS", "valueFrom": {"fieldRef": {"fieldPath": index}}}],
        "ports": [{"containerPort": PORT}],
        "workingDir": "/data",
        "resources": {"requests": resources, "limits": resources},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [
            {"name": "data", "mountPath": "/data"},
            {"name": "cluster", "mountPath": "/etc/senseflow", "readOnly": True},
        ],
    }


def objects(options: argparse.Namespace) -> list[Object]:
    """The host file, the service that gives the pods their names, and the job."""
    name = options.name
    metadata = {"name": name, "labels": {"senseflow-job": name}}
    hosts = "".join(f"{name}-{pod}.{name}:{PORT}\n" for pod in range(options.pods))
    files = [{"configMap": {"name": name}}, {"secret": {"name": options.secret}}]
    pod = {
        "subdomain": name,
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        # There is no fsGroup, as that would open every file on the volume to the group.
        "securityContext": {
            "runAsNonRoot": options.user != 0,
            "runAsUser": options.user,
            "runAsGroup": options.user if options.group is None else options.group,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container(options)],
        "volumes": [
            {"name": "data", "persistentVolumeClaim": {"claimName": options.claim}},
            {"name": "cluster", "projected": {"sources": files}},
        ],
    }
    service = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": metadata["labels"]}
    job = {
        "completionMode": "Indexed",
        "completions": options.pods,
        "parallelism": options.pods,
        # The processes fail together, and one that is started again alone has nobody to join.
        "backoffLimit": 0,
        "template": {"metadata": {"labels": metadata["labels"]}, "spec": pod},
    }
    return [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"hosts": hosts}},
        {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service},
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job},
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--image", required=True, help="an image with senseflow on its PATH")
    parser.add_argument("--claim", required=True, help="a ReadWriteMany volume claim, mounted at /data")
    parser.add_argument("--pods", type=int, default=2, help="processes [default: 2]")
    parser.add_argument("--cores", type=int, default=4, help="cores and workers for each [default: 4]")
    parser.add_argument("--memory", default="16Gi", help="memory for each [default: 16Gi]")
    parser.add_argument("--user", type=int, default=USER, help=f"the pods' user id [default: {USER}]")
    parser.add_argument("--group", type=int, help="their group id [default: the same number]")
    parser.add_argument("--name", default="senseflow", help="the objects' name [default: senseflow]")
    parser.add_argument("--secret", default="senseflow", help="the Secret's name [default: senseflow]")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="what follows `senseflow`")
    options = parser.parse_args()
    if not options.command or min(options.pods, options.cores) < 1:
        parser.error("give a command, and at least one pod and one core")
    print(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects(options)}, indent=2))


if __name__ == "__main__":
    main()

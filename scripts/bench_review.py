#!/usr/bin/env python3
"""Times how soon the labels of `senseflow review` follow an answer, and prints a Markdown table.

It answers one target's questions as the page does. The other arguments go to `senseflow review`.
"""

import argparse
import http.client
import json
import subprocess
import tempfile
import time
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from timing import BINARY, header, row


def ask(address: str, path: str, body: object = None) -> dict[str, Any]:
    """The server's reply to one of the page's requests."""
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("POST", f"{path}?{url.query}", json.dumps(body))
    reply = connection.getresponse()
    if reply.status != 200:
        raise SystemExit(reply.read().decode())
    return json.load(reply) or {}


def answer_times(address: str, target: str, answers: int) -> list[float]:
    """For each answer, the seconds from sending it to having the page's new data."""
    data, times = ask(address, "/results"), []
    for turn in range(answers):
        [entry] = (entry for entry in data["targets"] if entry["target"] == target)
        post, sense = entry["review"]["questions"][0]["id"], {"name": f"sense {turn % 3}"}
        start = time.perf_counter()
        ask(address, "/edit", {"target": target, "action": "answer", "id": post, "sense": sense})
        data = ask(address, "/results")
        times.append(time.perf_counter() - start)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--teach", required=True, metavar="TARGET", help="the target whose questions are answered")
    parser.add_argument("--answers", type=int, default=20)
    parser.add_argument("--binary", default=BINARY)
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as out:
        command = [arguments.binary, "review", *options, "--out", out]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                address = server.stdout.readline().strip()
                if not address:
                    raise SystemExit("review did not start")
                times = answer_times(address, arguments.teach, arguments.answers)
            finally:
                server.terminate()
    header("Answers", "Median seconds", "Slowest")
    row(str(len(times)), f"{median(times):.2f}", f"{max(times):.2f}")


if __name__ == "__main__":
    main()

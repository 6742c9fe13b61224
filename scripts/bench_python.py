#!/usr/bin/env python3
"""Times the installed Python package beside the binary: the figures of docs/python.md.

Usage: scripts/bench_python.py POSTS.jsonl... --targets-file TARGETS.txt
"""

import argparse
import os
import signal
import statistics
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import timing

import senseflow


def seconds(call: Callable[[], object], repeats: int) -> float:
    """The median time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def interrupted(call: Callable[[], object], after: float) -> float:
    """How long a call goes on after Ctrl-C."""
    timer = threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT])
    started = time.perf_counter()
    try:
        timer.start()
        call()
        timer.join()
    except KeyboardInterrupt:
        pass
    return time.perf_counter() - started - after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="+", type=Path)
    parser.add_argument("--targets-file", required=True, type=Path)
    parser.add_argument("--binary", default=timing.BINARY, type=Path)
    parser.add_argument("--repeats", default=3, type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", senseflow.SenseflowWarning)
    run = partial(senseflow.run, targets_file=arguments.targets_file, progress=False)
    in_polars = pl.concat(pl.read_ndjson(path) for path in arguments.posts)
    frame: pd.DataFrame = in_polars.to_pandas()

    with tempfile.TemporaryDirectory() as out:
        command = [arguments.binary, "run", *arguments.posts, "--targets-file", arguments.targets_file, "--out", out]
        binary = timing.median(arguments.repeats, *command).seconds
    timing.header("`run` on", "Seconds", "Times the binary's")
    timing.row("The files, by the binary", f"{binary:.2f}", "1")
    for name, posts in [("A pandas frame", frame), ("A Polars frame", in_polars), ("A list", frame["text"].tolist())]:
        taken = seconds(partial(run, posts), arguments.repeats)
        timing.row(name, f"{taken:.2f}", f"{taken / binary:.2f}")

    found = run(frame)
    target = found.labels["target"].mode()[0]
    texts = frame["text"].loc[found.labels.index[found.labels["target"] == target][:1000]].tolist()
    timing.header("Call", "Milliseconds")
    calls: list[tuple[str, Callable[[], object], int]] = [
        ("`run` on 1,000 texts that all have its one target", partial(senseflow.run, texts, target), 21),
        ("`run` on the first 1,000 texts, with all targets", partial(run, frame["text"][:1000].tolist()), 21),
        ("`label` of 1,000 texts that all have a target", partial(found.label, texts), 21),
        ("`label` of one text", partial(found.label, texts[:1]), 1001),
    ]
    for name, call, repeats in calls:
        timing.row(name, f"{1000 * seconds(call, repeats):.2f}")
    waits = [interrupted(partial(run, frame), binary * tenths / 10) for tenths in range(1, 8)]
    timing.row("Ctrl-C during `run`, the longest of seven", f"{1000 * max(waits):.0f}")


if __name__ == "__main__":
    main()

"""Timing a command, for the benchmark scripts."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

Word = str | int | float | Path
BINARY = Path(__file__).resolve().parents[1] / "target/release/senseflow"


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def once(*command: Word, stdin: Path = Path(os.devnull)) -> Cost:
    """The wall time and peak memory of a command that must succeed."""
    started = time.perf_counter()
    with stdin.open("rb") as source, tempfile.TemporaryFile("w+") as errors:
        words = [str(word) for word in command]
        child = subprocess.Popen(words, stdin=source, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            errors.seek(0)
            sys.exit(f"{errors.read()}failed: {' '.join(words)}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def median(repeats: int, *command: Word, stdin: Path = Path(os.devnull)) -> Cost:
    costs = [once(*command, stdin=stdin) for _ in range(repeats)]
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")

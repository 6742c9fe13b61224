#!/usr/bin/env python3
"""Runs the worst inputs under `--memory 1GiB`, and fails unless each gives its result or a clear refusal in bounds."""

import argparse
import itertools
import os
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from timing import BINARY, header, row

MEBIBYTES, SECONDS, MILLION = 1024, 120, 1_000_000
Make = Callable[[Path], None]


def words(count: int) -> Iterable[str]:
    return map("q".join, itertools.islice(itertools.product(string.ascii_lowercase, repeat=5), count))


def lines(make: Callable[[], Iterable[str]]) -> Make:
    def write(path: Path) -> None:
        with path.open("w") as file:
            file.writelines(make())

    return write


def tiny_files(path: Path) -> None:
    for number, word in enumerate(words(MILLION)):
        folder = path / str(number // 1000)
        if number % 1000 == 0:
            folder.mkdir(parents=True)
        (folder / f"{number}.json").write_text(f'{{"id":{number},"text":"mars {word}"}}')


# Each case's input, its exit status, and the rows of its labels.
CASES: dict[str, tuple[Make, int, int]] = {
    "A million copies of one post": (
        lines(lambda: (f'{{"id":{n},"text":"mars bar"}}\n' for n in range(MILLION))),
        0,
        MILLION,
    ),
    "One record a million times": (lines(lambda: ['{"id":1,"text":"mars bar"}\n'] * MILLION), 0, 1),
    "A million posts with one id": (
        lines(lambda: (f'{{"id":1,"text":"mars {w}"}}\n' for w in words(MILLION))),
        0,
        MILLION,
    ),
    "A post of 100,000 different words": (lines(lambda: ["mars bar\n", "mars " + " ".join(words(100_000))]), 3, 1),
    "100 posts of 9,000 words": (lines(lambda: (f"mars {n} {' '.join(words(9000))}\n" for n in range(100))), 0, 100),
    "A target in each of 5M posts, with 5M different words": (
        lines(lambda: (f"mars {w}\n" for w in words(5 * MILLION))),
        0,
        5 * MILLION,
    ),
    "1 GB with no line end": (lines(lambda: ["mars bar " * 1000] * 111_112), 1, 0),
    "Empty input": (lines(list), 0, 0),
    "A million tiny files": (tiny_files, 0, MILLION),
}


def attempt(source: Path, out: Path, method: str) -> tuple[int, int, float, float, str]:
    options = ["--target", "mars", "--method", method, "--workers", "2", "--memory", f"{MEBIBYTES}MiB"]
    command = ["timeout", str(SECONDS), str(BINARY), "run", str(source), "--out", str(out), *options]
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    message = child.stderr.read() if child.stderr else ""
    _, status, usage = os.wait4(child.pid, 0)
    seconds, labels = time.perf_counter() - started, out / "labels.csv"
    rows = sum(1 for _ in labels.open()) - 1 if labels.exists() else 0
    return os.waitstatus_to_exitcode(status), rows, seconds, usage.ru_maxrss / 1024, message


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip", default="\n", help="leave out the cases whose name has this text")
    skip, failures = parser.parse_args().skip, []
    header("Input", "Method", "Exit status", "Labels", "Seconds", "MiB")
    for name, (make, status, rows) in CASES.items():
        if skip in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            make(Path(folder, "input"))
            for method in ("refined", "aggregative"):
                got_status, got_rows, seconds, peak, message = attempt(
                    Path(folder, "input"), Path(folder, method), method
                )
                row(name, method, got_status, got_rows, f"{seconds:.1f}", f"{peak:.0f}")
                if (got_status, got_rows) != (status, rows) or peak > MEBIBYTES or (status and not message):
                    failures.append(f"{name}, {method}: {message}")
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measures `senseflow watch` on top of a stored corpus: its rate, its latencies, and a sliding window's footprint.

New posts are those of --news under new ids, each with one more word. Prints a Markdown table.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from timing import BINARY, Word, header, once, row

PAPER = ["--method", "aggregative", "--no-pca", "--max-nodes", "1000"]


def news(path: Path) -> Iterator[bytes]:
    texts = [json.loads(line)["text"] for line in itertools.islice(path.open(encoding="utf-8"), 200_000)]
    for number, text in enumerate(itertools.cycle(texts)):
        yield json.dumps({"id": f"new{number}", "text": f"{text} again{number // len(texts)}"}).encode() + b"\n"


def watch(scratch: Path, batches: list[bytes], pause: float, warm_up: float, *options: Word) -> tuple[Any, float]:
    """The latencies that `watch` reports, and the seconds that it took to accept the batches."""
    command: list[Word] = [BINARY, "watch", "-", "--state", scratch / "state", "--out", scratch / "out", *options]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as child:
        assert child.stdin is not None
        time.sleep(warm_up)
        started = time.perf_counter()
        for number, batch in enumerate(batches):
            time.sleep(max(0, started + number * pause - time.perf_counter()))
            child.stdin.write(batch)
            child.stdin.flush()
        seconds = time.perf_counter() - started
    if child.returncode != 0:
        raise SystemExit("watch failed")
    return json.loads((scratch / "out/summary.json").read_text())["latencies"], seconds


def batched(posts: Iterator[bytes], count: int, size: int) -> list[bytes]:
    return [b"".join(itertools.islice(posts, size)) for _ in range(count)]


def latencies(files: list[Path], source: Path, targets: Path, scratch: Path) -> None:
    state: list[Word] = ["--state", scratch / "state", "--out", scratch / "out"]
    posts, ten = news(source), scratch / "ten.txt"
    ten.write_text("\n".join(targets.read_text().splitlines()[:10]))
    fresh = once(BINARY, "run", *files, "--targets-file", ten, *PAPER, "--out", scratch / "out").seconds
    once(BINARY, "update", *files, "--targets-file", ten, *PAPER, *state)
    medoids = watch(scratch, batched(posts, 100, 100), 0.05, 2 + fresh, "--refresh", "1ms")[0]["medoids"]["p50_ms"]
    row("100 posts to all distances and medoids, 10 targets, median", f"{medoids:.1f} ms")
    row("A fresh run of the same", f"{fresh * 1000:.0f} ms: {fresh * 1000 / medoids:.0f}x as long")

    once(BINARY, "update", "--targets-file", targets, "--method", "refined", *state)
    paced = watch(scratch, batched(posts, 10_000, 10), 0.001, 2 + fresh)[0]
    row("Arrival to label at 10,000 posts a second, p50 / p99", "{p50_ms} / {p99_ms} ms".format(**paced["label"]))
    row("A refresh of all targets, median", f"{paced['refresh']['p50_ms']:.0f} ms")
    seconds = watch(scratch, batched(posts, 3000, 1000), 0, 2 + fresh)[1]
    row("Posts a second, over 3 million at full speed", f"{3e6 / seconds:,.0f}")


def scaling(files: list[Path], targets: Path, scratch: Path) -> None:
    """Pipes all but the first file onto a state that has the first. The time runs from the start to the last commit."""
    seconds: dict[int, list[float]] = {1: [], 2: []}
    posts = sum(sum(1 for _ in file.open("rb")) for file in files[1:])
    for workers in [*seconds] * 5:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            state: list[Word] = ["--state", Path(folder, "state"), "--out", Path(folder, "out")]
            once(BINARY, "update", files[0], "--targets-file", targets, *state)
            with subprocess.Popen(["cat", *files[1:]], stdout=subprocess.PIPE) as source:
                assert source.stdout is not None
                pipe = Path(f"/dev/fd/{source.stdout.fileno()}")
                seconds[workers].append(once(BINARY, "watch", "-", "--workers", workers, *state, stdin=pipe).seconds)
    one, two = (posts / statistics.median(times) for times in seconds.values())
    row("Posts a second from start to last commit, one worker / two", f"{one:,.0f} / {two:,.0f}: {two / one:.2f}x")


def window(scratch: Path) -> None:
    """Fifty windows of 100,000 posts each, sampled after 10 windows and at the end."""
    targets, state = scratch / "targets.txt", scratch / "sliding"
    generate: list[Word] = [BINARY, "generate", "--total", 5_000_000, "--days", 50, "--deletions", 0.01]
    once(*generate, "--posts", 1, "--targets-file", targets)
    options: list[Word] = ["--window", "1d", "--refresh", "100ms", "--commit-every", "500ms", "--targets-file", targets]
    command: list[Word] = [BINARY, "watch", "-", "--state", state, "--out", scratch / "out", *options]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as child:
        for day in range(50):
            part = [*generate, "--first", day * 100_000, "--posts", 100_000]
            subprocess.run(list(map(str, part)), stdout=child.stdin, check=True)
            time.sleep(0.3)
            if day in (9, 49):
                time.sleep(2)
                status = Path(f"/proc/{child.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
                disk = sum(file.stat().st_size for file in state.rglob("*")) / 2**20
                row(f"After {day + 1} windows of 100,000 posts", f"peak memory {peak:.0f} MiB, disk {disk:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="*", type=Path, help="JSON lines with id and text; none for the window alone")
    parser.add_argument("--targets-file", type=Path)
    parser.add_argument("--news", type=Path, help="JSON lines that arrive [default: the first of the posts]")
    arguments = parser.parse_args()
    if bool(arguments.posts) != bool(arguments.targets_file):
        parser.error("posts and --targets-file go together")
    header("Measure", "Result")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.posts:
            latencies(arguments.posts, arguments.news or arguments.posts[0], arguments.targets_file, Path(folder))
            if len(arguments.posts) > 1:
                scaling(arguments.posts, arguments.targets_file, Path(folder))
        else:
            window(Path(folder))


if __name__ == "__main__":
    main()

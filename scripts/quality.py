#!/usr/bin/env python3
"""Scores a method on every labelled set in a folder, and prints Markdown tables.

A set is a file SET.jsonl or SET.jsonl.gz of records with `id`, `target`, `text` and `sense`.
Options after the folder go to `senseflow run`, such as `--senses 2` or `--method aggregative`.
"""

import argparse
import csv
import gzip
import json
import subprocess
import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from timing import BINARY, header, once, row

CONFIDENCES = [0.0, 0.6, 0.8, 0.9, 0.97]
Record = dict[str, str]


def read_set(path: Path) -> list[Record]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def label(binary: Path, gold: list[Record], options: list[str], scratch: Path) -> Path:
    """Runs the binary on the posts without their senses."""
    posts = scratch / "posts.jsonl"
    lines = (json.dumps({key: post[key] for key in ("id", "target", "text")}) + "\n" for post in gold)
    posts.write_text("".join(lines), encoding="utf-8")
    once(
        binary,
        "run",
        posts,
        *options,
        "--target-column",
        "target",
        "--out",
        scratch / "out",
    )
    return scratch / "out/labels.csv"


def ami_cells(binary: Path, gold: Path, labels: Path) -> list[float]:
    """The mean AMI over all targets, and over every other target from the first and from the second."""
    report = json.loads(subprocess.check_output([binary, "eval", "--gold", gold, "--labels", labels, "--json"]))
    scores = [figures["ami"] for _, figures in sorted(report["targets"].items())]
    return [mean(scores), mean(scores[::2]), mean(scores[1::2] or scores)]


def accuracy_cells(gold: list[Record], labels: Path) -> list[str]:
    """For each band of confidence, the share of labels whose sense is mostly the post's gold sense."""
    truth = {(str(post["id"]), post["target"]): post["sense"] for post in gold}
    with labels.open(encoding="utf-8", newline="") as lines:
        found = [found for found in csv.DictReader(lines) if found["sense"]]
    members: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for post in found:
        members[post["target"], post["sense"]][truth[post["id"], post["target"]]] += 1
    bands: list[list[bool]] = [[] for _ in CONFIDENCES]
    for post in found:
        [(commonest, _)] = members[post["target"], post["sense"]].most_common(1)
        band = bisect_right(CONFIDENCES, float(post["confidence"])) - 1
        bands[band].append(commonest == truth[post["id"], post["target"]])
    return [f"{mean(band):.2f} ({len(band) / len(found):.0%})" if band else "" for band in bands]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", help="only these sets")
    parser.add_argument("--background", nargs="+", default=[], help="more input, with no targets")
    parser.add_argument("--binary", type=Path, default=BINARY)
    arguments, options = parser.parse_known_args()
    paths = {path.name.split(".")[0]: path for path in sorted(arguments.folder.glob("*.jsonl*"))}
    names = arguments.sets or list(paths)
    if not names or not paths.keys() >= set(names):
        parser.error(f"the sets in {arguments.folder} are: {', '.join(paths) or 'none'}")
    scores, accuracies = {}, {}
    for name in names:
        gold = read_set(paths[name])
        with tempfile.TemporaryDirectory() as scratch:
            labels = label(arguments.binary, gold, arguments.background + options, Path(scratch))
            scores[name] = ami_cells(arguments.binary, paths[name], labels)
            accuracies[name] = accuracy_cells(gold, labels)
    scores["Mean"] = [mean(column) for column in zip(*scores.values(), strict=True)]
    header("Set", "AMI", "Odd targets", "Even targets")
    for name, cells in scores.items():
        row(name, *(f"{cell:.3f}" for cell in cells))
    header(
        "Accuracy (share of labels)",
        *(f"From {confidence}" for confidence in CONFIDENCES),
    )
    for name, texts in accuracies.items():
        row(name, *texts)


if __name__ == "__main__":
    main()

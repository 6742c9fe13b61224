#!/usr/bin/env python3
"""Scores a method on the labelled sets in a folder, and prints Markdown tables.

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

CONFIDENCES = [0.0, 0.5, 0.7, 0.8, 0.9]
Record = dict[str, str]


def read_set(path: Path) -> list[Record]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_labels(path: Path) -> list[Record]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def label_set(binary: Path, gold: list[Record], options: list[str], scratch: Path) -> Path:
    """Runs the binary on the posts without their senses."""
    posts = scratch / "posts.jsonl"
    lines = (json.dumps({key: post[key] for key in ("id", "target", "text")}) + "\n" for post in gold)
    posts.write_text("".join(lines), encoding="utf-8")
    once(binary, "run", posts, *options, "--target-column", "target", "--out", scratch / "out")
    return scratch / "out/labels.csv"


def label_archive(binary: Path, targets: list[str], arguments: list[str], scratch: Path) -> Path:
    """Runs the binary on an archive, for these targets."""
    (scratch / "targets.txt").write_text("\n".join(targets), encoding="utf-8")
    once(binary, "run", *arguments, "--targets-file", scratch / "targets.txt", "--out", scratch / "out")
    return scratch / "out/labels.csv"


def one_sense(gold: list[Record], scratch: Path) -> Path:
    """Labels that give every post the same sense."""
    with (scratch / "one.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "target", "sense"), *((post["id"], post["target"], 1) for post in gold)])
    return scratch / "one.csv"


def mean_scores(binary: Path, gold: Path, labels: Path) -> dict[str, float]:
    report = json.loads(subprocess.check_output([binary, "eval", "--gold", gold, "--labels", labels, "--json"]))
    return dict(report["mean"])


def accuracy_cells(gold: list[Record], labels: Path) -> list[str]:
    """For each band of confidence, the share of labels whose sense is mostly the post's gold sense."""
    truth = {(str(post["id"]), post["target"]): post["sense"] for post in gold}
    found = [post for post in read_labels(labels) if post["sense"] and (post["id"], post["target"]) in truth]
    members: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for post in found:
        members[post["target"], post["sense"]][truth[post["id"], post["target"]]] += 1
    bands: list[list[bool]] = [[] for _ in CONFIDENCES]
    for post in found:
        [(commonest, _)] = members[post["target"], post["sense"]].most_common(1)
        band = bisect_right(CONFIDENCES, float(post["confidence"])) - 1
        bands[band].append(commonest == truth[post["id"], post["target"]])
    return [f"{mean(band):.2f} ({len(band) / len(found):.0%})" if band else "" for band in bands]


def whole_words(labels: Path) -> int:
    """How many targets have nine posts in ten in one sense."""
    rows = read_labels(labels)
    posts = Counter(post["target"] for post in rows)
    senses = Counter((post["target"], post["sense"]) for post in rows if post["sense"])
    return sum(count >= 0.9 * posts[target] for (target, _), count in senses.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", help="only these sets")
    parser.add_argument("--background", nargs="+", default=[], help="more input, with no targets")
    parser.add_argument("--archive", nargs="+", help="find the senses in this archive, of which the sets are samples")
    parser.add_argument("--one-meaning", type=Path, help="with --archive, count the words of this list that stay whole")
    parser.add_argument("--binary", type=Path, default=BINARY)
    arguments, options = parser.parse_known_args()
    paths = {path.name.split(".")[0]: path for path in sorted(arguments.folder.glob("*.jsonl*"))}
    names = arguments.sets or list(paths)
    if not names or not paths.keys() >= set(names):
        parser.error(f"the sets in {arguments.folder} are: {', '.join(paths) or 'none'}")
    if arguments.one_meaning and not arguments.archive:
        parser.error("--one-meaning needs --archive")
    binary, scores, accuracies = arguments.binary, {}, {}
    for name in names:
        gold = read_set(paths[name])
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            if arguments.archive:
                targets = sorted({post["target"] for post in gold})
                labels = label_archive(binary, targets, arguments.archive + options, scratch)
            else:
                labels = label_set(binary, gold, arguments.background + options, scratch)
            found, baseline = (mean_scores(binary, paths[name], path) for path in (labels, one_sense(gold, scratch)))
            scores[name] = [found["ami"], found["b_cubed"], baseline["b_cubed"]]
            accuracies[name] = accuracy_cells(gold, labels)
    scores["Mean"] = [mean(column) for column in zip(*scores.values(), strict=True)]
    header("Set", "AMI", "B-cubed F", "B-cubed F of one sense")
    for name, cells in scores.items():
        row(name, *(f"{cell:.3f}" for cell in cells))
    header("Accuracy (share of labels)", *(f"From {confidence}" for confidence in CONFIDENCES))
    for name, texts in accuracies.items():
        row(name, *texts)
    if arguments.one_meaning:
        words = arguments.one_meaning.read_text(encoding="utf-8").split()
        with tempfile.TemporaryDirectory() as folder:
            whole = whole_words(label_archive(binary, words, arguments.archive + options, Path(folder)))
        print(f"\n{whole} of {len(words)} one-meaning words are whole.")


if __name__ == "__main__":
    main()

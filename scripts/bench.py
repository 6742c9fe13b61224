#!/usr/bin/env python3
"""Times every command, method and input format, beside a peer and the floor of only reading and tokenising.

Prints Markdown tables. Build with `cargo build --release`, and install scripts/requirements.txt for the peers.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars
from bench_inputs import formats
from timing import BINARY, Cost, Word, header, median, once, row

HERE = Path(__file__).resolve().parent
PAPER = ["--method", "aggregative", "--filter", "stopwords", "--no-pca", "--max-nodes", "1000"]
METHODS = ["aggregative", "hyperlex", "pagerank", "chinese-whispers", "maxmax"]
TABLES = ["commands", "sizes", "shapes", "formats"]
SIZES = [10_000, 500_000, 5_000_000]
SHAPES = {
    "1M posts": "--posts 1000000",
    "100k paragraphs of 150 words": "--posts 100000 --words 150",
    "1M Cyrillic posts": "--posts 1000000 --script cyrillic",
    "1M Japanese posts": "--posts 1000000 --script japanese",
    "1M posts, a target in 80%": "--posts 1000000 --share 0.8",
    "1M posts, half retweets": "--posts 1000000 --retweets 0.5 --deletions 0.02",
}


@dataclass
class Corpus:
    files: list[Path]
    targets: Path
    scratch: Path
    repeats: int

    def time(self, command: str, *options: Word) -> Cost:
        return median(self.repeats, BINARY, command, *self.files, *options)

    def run(self, *options: Word) -> Cost:
        return self.time("run", "--targets-file", self.targets, "--out", self.scratch / "out", *options)

    def floor(self) -> float:
        """The seconds that each worker of the last run spent reading and tokenising."""
        timings = json.loads((self.scratch / "out/summary.json").read_text())["timings"]
        seconds = sum(timings["processor_seconds"][stage] for stage in ("reading", "parsing", "tokenising"))
        return float(seconds / timings["workers"])

    def peer(self, script: str, *arguments: Word) -> Cost:
        command: list[Word] = [sys.executable, HERE / "peers" / script, *arguments, self.scratch / "peer.csv"]
        once(*command, self.files[0])  # Numba compiles on its first run.
        return median(self.repeats, *command, *self.files)


def generate(scratch: Path, name: str, options: str, seed: int) -> tuple[Path, Path]:
    posts, targets = scratch / f"{name}.jsonl", scratch / "targets.txt"
    files: list[Word] = ["--out", posts, "--gold", posts.with_suffix(".gold"), "--targets-file", targets]
    once(BINARY, "generate", "--seed", seed, "--targets", 100, *options.split(), *files)
    return posts, targets


def update(corpus: Corpus, options: str, seed: int) -> Cost:
    """Adds 1% to a corpus that was generated with `options`."""
    count = int(options.split()[1])
    more = options.replace(f"--posts {count}", f"--posts {count // 100} --first {count}")
    with tempfile.TemporaryDirectory(dir=corpus.scratch) as state:
        stored: list[Word] = ["--targets-file", corpus.targets, "--state", state, "--out", corpus.scratch / "out"]
        once(BINARY, "update", *corpus.files, *stored)
        return once(BINARY, "update", generate(corpus.scratch, "more", more, seed)[0], *stored)


def every_command(scratch: Path, count: int, seed: int, repeats: int) -> dict[str, float]:
    options, out = f"--posts {count}", scratch / "out"
    posts, targets = generate(scratch, "posts", options, seed)
    corpus, gold, texts = Corpus([posts], targets, scratch, repeats), posts.with_suffix(".gold"), scratch / "texts"
    with posts.open(encoding="utf-8") as lines, texts.open("w", encoding="utf-8") as plain:
        plain.writelines(json.loads(line)["text"] + "\n" for line in lines)
    costs = {"`run`": corpus.run()}
    floor = corpus.floor()
    costs["`label`"] = corpus.time("label", "--model", out)
    costs["`eval`"] = median(repeats, BINARY, "eval", "--gold", gold, "--labels", out / "labels.csv")
    costs |= {f"`run --method {method}`": corpus.run("--method", method) for method in METHODS}
    costs["`update`, 1% more"] = update(corpus, options, seed)
    with tempfile.TemporaryDirectory(dir=scratch) as state:
        stored: list[Word] = ["--targets-file", targets, "--state", state, "--out", out]
        costs["`watch -`, to the end of input"] = once(BINARY, "watch", "-", *stored, stdin=posts)
    costs["`graph --min-weight 5`"] = corpus.time("graph", "--min-weight", 5, "--out", scratch / "graph.csv")
    costs["`posts`"] = corpus.time("posts")
    costs["`tokens --json`"] = median(repeats, BINARY, "tokens", "--json", stdin=texts)
    costs["`generate`"] = median(repeats, BINARY, "generate", "--targets", 100, *options.split())
    tuning = ["--method", "aggregative", "--grid", "sigma=0.9,0.97", "--max-nodes", "1000"]
    costs["`tune`, two settings"] = median(repeats, BINARY, "tune", with_texts(gold, posts), *tuning)
    return {"The floor": floor} | {name: cost.seconds for name, cost in costs.items()}


def with_texts(gold: Path, posts: Path) -> Path:
    """The gold senses with their posts' texts, as `tune` wants them."""
    joined = gold.with_suffix(".tune.jsonl")
    texts = polars.scan_ndjson(posts).select("id", "text")
    polars.scan_ndjson(gold).join(texts, on="id", maintain_order="left").sink_ndjson(joined)
    return joined


def sizes(scratch: Path, seed: int, repeats: int) -> None:
    columns = [every_command(scratch, count, seed, repeats if count < max(SIZES) else 1) for count in SIZES]
    header("Command", *(f"{count:,} posts" for count in SIZES))
    for name in columns[0]:
        row(name, *(f"{column[name]:.2f}" for column in columns))


def commands(corpus: Corpus) -> None:
    def show(name: str, ours: Cost, peer: Cost | None = None, floor: float | None = None) -> None:
        against = f"{peer.seconds:.1f} s, {peer.mebibytes:.0f} MiB: {peer.seconds / ours.seconds:.1f}x" if peer else ""
        row(name, f"{ours.seconds:.2f}", f"{ours.mebibytes:.0f}", f"{floor:.2f}" if floor else "", against)

    header("Command", "Seconds", "MiB", "Floor, s", "Peer")
    paper = corpus.run(*PAPER)
    floor, scipy = corpus.floor(), corpus.peer("senses_scipy.py", corpus.targets)
    show(f"`run {' '.join(PAPER)}`", paper, scipy, floor)
    show("The same with `--workers 1`", corpus.run(*PAPER, "--workers", 1), floor=corpus.floor())
    for method in METHODS:
        show(f"`run --method {method}`", corpus.run("--method", method), floor=corpus.floor())
    show("`run --workers 1`", corpus.run("--workers", 1), floor=corpus.floor())
    show("`run --processes 2 --workers 1`", corpus.run("--processes", 2, "--workers", 1), floor=corpus.floor())
    show("`run`", corpus.run(), scipy, corpus.floor())
    show("`label`", corpus.time("label", "--model", corpus.scratch / "out"))
    graph = corpus.time("graph", "--min-weight", 5, "--out", corpus.scratch / "graph.csv")
    show("`graph --min-weight 5`", graph, corpus.peer("graph_duckdb.py", 5))
    show("`posts`", corpus.time("posts"))
    top = once(BINARY, "run", *corpus.files, "--top", 10_000, "--out", corpus.scratch / "out")
    show("`run --top 10000`", top, floor=corpus.floor())


def shapes(scratch: Path, seed: int, repeats: int) -> None:
    header("Generated input", "Floor, s", "`run`", "The paper's method", "`label`", "`graph`", "`update`, 1% more")
    for name, options in SHAPES.items():
        posts, targets = generate(scratch, "posts", options, seed)
        corpus = Corpus([posts], targets, scratch, repeats)
        paper, default = corpus.run(*PAPER), corpus.run()
        floor, label = corpus.floor(), corpus.time("label", "--model", scratch / "out")
        graph = corpus.time("graph", "--min-weight", 5, "--out", scratch / "graph.csv")
        step = update(corpus, options, seed)
        row(name, f"{floor:.2f}", *(f"{cost.seconds:.2f}" for cost in (default, paper, label, graph, step)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", nargs="*", type=Path, help="JSON lines with id and text [default: generated]")
    parser.add_argument("--targets-file", type=Path, help="the targets of those posts")
    parser.add_argument("--only", choices=TABLES, action="append", help="tables to make")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if bool(arguments.posts) != bool(arguments.targets_file):
        parser.error("posts and --targets-file go together")
    tables = arguments.only or TABLES
    with tempfile.TemporaryDirectory() as folder:
        scratch, files, targets = Path(folder), arguments.posts, arguments.targets_file
        if not files:
            posts, targets = generate(scratch, "archive", "--posts 1500000", arguments.seed)
            files = [posts]
        if "commands" in tables:
            commands(Corpus(files, targets, scratch, arguments.repeats))
        if "formats" in tables:
            with tempfile.TemporaryDirectory(dir=scratch) as packed:
                formats(files, targets, Path(packed), 3 * arguments.repeats)
        if "sizes" in tables:
            sizes(scratch, arguments.seed, arguments.repeats)
        if "shapes" in tables:
            shapes(scratch, arguments.seed, arguments.repeats)


if __name__ == "__main__":
    main()

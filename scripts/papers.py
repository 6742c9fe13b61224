#!/usr/bin/env python3
"""Redoes the experiments of Cecchini et al. 2015 and Agirre et al. 2006, and rewrites docs/papers.md's tables.

    scripts/papers.py DATA [TABLE ...]

docs/papers.md says which files DATA holds. Only the standard library is needed.
"""

import argparse
import functools
import json
import re
import statistics
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Json = dict[str, Any]
Rows = Iterator[list[object]]

# Table 3 of Cecchini et al.: AMI on their tweets and on the SemEval-2010 nouns.
PUBLISHED_AMI = {
    "0.91": (0.162, 0.048),
    "0.92": (0.161, 0.046),
    "0.93": (0.178, 0.043),
    "0.94": (0.175, 0.045),
    "0.95": (0.188, 0.040),
    "0.96": (0.193, 0.037),
    "0.97": (0.209, 0.037),
    "0.98": (0.192, 0.036),
    "0.99": (0.196, 0.032),
    "chinese-whispers": (0.116, 0.013),
}
# Their Table 2: the clusters of all eleven keywords together, and section 4.3's global accuracies.
PUBLISHED_CLUSTERS = {
    "0.9": 430,
    "0.91": 380,
    "0.92": 348,
    "0.93": 300,
    "0.94": 255,
    "0.95": 210,
    "0.96": 169,
    "0.97": 131,
    "0.98": 115,
    "0.99": 90,
    "chinese-whispers": 25,
}
PUBLISHED_ACCURACY = {"0.97": 0.696, "chinese-whispers": 0.601}

# Each criterion of `tune`, and its name in `eval`.
CRITERIA = {
    "recall": "supervised_recall",
    "entropy": "entropy",
    "purity": "purity",
    "f-score": "f_score",
}
VERONIS = ("--config", str(ROOT / "configs/veronis.toml"))
# The tuned variants of Agirre et al., by the options that choose their grid.
GRIDS = {
    "HyperLex": "--method=hyperlex",
    "PageRank, threshold": "--method=pagerank",
    "PageRank, fixed": f"--config={ROOT / 'configs/tune-pagerank-fixed.toml'}",
}
BASELINES = {
    "most frequent sense": "most_frequent_sense",
    "one cluster an instance": "one_cluster_per_post",
}
RIVALS = (
    "aggregative",
    "chinese-whispers",
    "maxmax",
    "hyperlex",
    "pagerank",
    "refined",
)


@dataclass(frozen=True)
class Lab:
    """The binary, the data and a scratch folder. Each run happens once, however many tables use it."""

    binary: Path
    data: Path
    scratch: Path

    def call(self, *arguments: str | Path) -> str:
        done = subprocess.run([self.binary, *arguments], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"senseflow {' '.join(map(str, arguments))} failed:\n{done.stderr}")
        return done.stdout

    def gold(self, name: str) -> Path:
        return self.data / "senses" / f"{name}.jsonl.gz"

    def score(self, gold: Path, labels: Path, *options: str | Path) -> Json:
        report: Json = json.loads(self.call("eval", "--gold", gold, "--labels", labels, "--json", *options))
        return report

    def trial(self, name: str, *options: str) -> Json:
        """Runs a method on a labelled set, whose gold senses it does not read, and scores it."""
        return self.score(self.gold(name), label(self, self.gold(name), *options))


@functools.cache
def label(lab: Lab, posts: Path, *options: str) -> Path:
    out = Path(tempfile.mkdtemp(dir=lab.scratch))
    lab.call("run", posts, "--target-column", "target", "--out", out, *options)
    return out / "labels.csv"


@functools.cache
def tune(lab: Lab, variant: str) -> Json:
    """Searches a variant's grid on Senseval-3's training split, and reports on its test split."""
    gold = lab.gold("senseval3")
    tuned: Json = json.loads(
        lab.call(
            "tune",
            gold,
            "--test",
            gold,
            GRIDS[variant],
            "--by",
            ",".join(CRITERIA),
            "--json",
        )
    )
    return tuned


def tuned_options(lab: Lab, variant: str) -> list[str]:
    return [f"--{name}={value}" for name, value in tune(lab, variant)["best"]["recall"]["options"].items()]


def mean_clusters(report: Json) -> str:
    return f"{statistics.mean(target['clusters'] for target in report['targets'].values()):.1f}"


def sweep(lab: Lab) -> Rows:
    """Tables 2 and 3 of Cecchini et al., over all words."""
    yield [
        "Method",
        "Tweets: AMI",
        "Global accuracy",
        "Clusters a word",
        "SemEval-2010 nouns: AMI",
    ]
    sigmas = [sigma for sigma in PUBLISHED_CLUSTERS if sigma[0].isdigit()]
    systems = {sigma: [f"sigma {sigma}", "--method=aggregative", f"--sigma={sigma}"] for sigma in sigmas}
    systems |= {method: [method, f"--method={method}"] for method in RIVALS[1:]}
    for key, (name, *options) in systems.items():
        tweets, nouns = (
            lab.trial("replab", *options),
            lab.trial("semeval2010", *options),
        )
        ami = PUBLISHED_AMI.get(key, (None, None))
        clusters = f" ({PUBLISHED_CLUSTERS[key] / 11:.1f})" if key in PUBLISHED_CLUSTERS else ""
        yield [
            name,
            beside(tweets["mean"]["ami"], ami[0]),
            beside(tweets["global_accuracy"], PUBLISHED_ACCURACY.get(key)),
            mean_clusters(tweets) + clusters,
            beside(nouns["mean"]["ami"], ami[1]),
        ]


def words(lab: Lab) -> Rows:
    """Table 2 of Cecchini et al., word by word."""
    systems = {f"sigma {sigma}": ["--method=aggregative", f"--sigma={sigma}"] for sigma in ("0.9", "0.97", "0.99")}
    systems |= {method: [f"--method={method}"] for method in ("chinese-whispers", "refined")}
    yield ["Word", *systems]
    reports = [lab.trial("replab", *options)["targets"] for options in systems.values()]
    for word in reports[0]:
        yield [
            word,
            *(f"{report[word]['local_accuracy']:.3f} / {report[word]['clusters']}" for report in reports),
        ]


def senseval(lab: Lab) -> Rows:
    """Table 2 of Agirre et al.: each column of a tuned row has the setting that was best by that criterion."""
    yield ["System", "Settings", "Recall", "Entropy", "Purity", "F-score"]
    veronis = lab.trial("senseval3", "--scores", *VERONIS)
    yield [
        "HyperLex, Véronis's values",
        1,
        *(veronis["weighted"][name] for name in CRITERIA.values()),
    ]
    for variant in GRIDS:
        tuned = tune(lab, variant)
        yield [
            f"{variant}, tuned",
            len(tuned["settings"]),
            *(tuned["best"][by]["held_out"][by] for by in CRITERIA),
        ]
    for options in [
        *([f"--method={method}"] for method in RIVALS),
        ["--granularity=fine"],
    ]:
        scores = lab.trial("senseval3", "--scores", *options)["weighted"]
        yield [
            f"`{options[0].replace('=', ' ')}`",
            1,
            *(scores[name] for name in CRITERIA.values()),
        ]
    for title, baseline in BASELINES.items():
        yield [
            title,
            "",
            *(veronis["baselines"][baseline]["weighted"][name] for name in CRITERIA.values()),
        ]


def criteria(lab: Lab) -> Rows:
    """Table 3 of Agirre et al.: tuned by one criterion, measured by all."""
    yield ["Variant", "Tuned by", "Recall", "Entropy", "Purity", "F-score"]
    for variant in GRIDS:
        for by, best in tune(lab, variant)["best"].items():
            yield [variant, by, *(best["held_out"][name] for name in CRITERIA)]


def compared(lab: Lab) -> dict[str, list[str]]:
    """The four variants of Agirre et al., tuned by recall, and the default method."""
    tuned = {name: tuned_options(lab, name) for name in GRIDS}
    return {"HyperLex, Véronis's values": list(VERONIS), **tuned, "refined": []}


def significance(lab: Lab) -> Rows:
    """McNemar's test of tuned HyperLex against the others, on Senseval-3's test split."""
    yield ["Against", "Only HyperLex right", "Only the other right", "p"]
    gold, systems = lab.gold("senseval3"), compared(lab)
    hyperlex = label(lab, gold, "--scores", *systems.pop("HyperLex"))
    for name, options in systems.items():
        test = lab.score(gold, hyperlex, "--compare", label(lab, gold, "--scores", *options))["mcnemar"]
        yield [
            name,
            test["only_labels_right"],
            test["only_other_right"],
            test["p_value"],
        ]


def all_words(lab: Lab) -> Rows:
    """Table 4 of Agirre et al.: the lexical sample's settings, mapped through SemCor."""
    yield ["System", "Recall"]
    for name, options in compared(lab).items():
        report = lab.trial("senseval3-allwords", "--scores", *options)
        yield [name, report["weighted"]["supervised_recall"]]
    yield [
        "most frequent sense",
        report["baselines"]["most_frequent_sense"]["weighted"]["supervised_recall"],
    ]


def semeval(lab: Lab) -> Rows:
    """The measures of SemEval-2010 task 14 on its nouns, with its five 80/20 splits."""
    yield [
        "System",
        "V-measure",
        "Paired F",
        "Supervised recall",
        "AMI",
        "Clusters a word",
    ]
    with tarfile.open(lab.data / "official/semeval2010.tar.gz") as bundle:
        bundle.extractall(lab.scratch, filter="data")
    task, gold = lab.scratch / "semeval2010", lab.scratch / "nouns.key"
    lines = (task / "gold.key").read_text(encoding="utf-8").splitlines(keepends=True)
    gold.write_text(
        "".join(line for line in lines if line.split(" ")[0].endswith(".n")),
        encoding="utf-8",
    )
    splits = [f"--mapping={path}" for path in sorted(task.glob("80_20/mapping.*.key"))]
    systems = {method: label(lab, task / "nouns", f"--method={method}") for method in RIVALS}
    systems |= {f"{path.stem} (participant)": path for path in sorted(task.glob("systems/*.key"))}
    measures = ("v_measure", "paired_f", "supervised_recall", "ami")
    for name, labels in systems.items():
        report = lab.score(gold, labels, *splits)
        yield [
            name,
            *(report["weighted"][measure] for measure in measures),
            mean_clusters(report),
        ]
    baseline = report["baselines"]["most_frequent_sense"]["weighted"]
    yield ["most frequent sense", *(baseline[measure] for measure in measures), "1.0"]


TABLES: dict[str, Callable[[Lab], Rows]] = {
    table.__name__.replace("_", "-"): table
    for table in (sweep, words, senseval, criteria, significance, all_words, semeval)
}


def beside(ours: float, published: float | None) -> str:
    return f"{ours:.3f}" if published is None else f"{ours:.3f} ({published:.3f})"


def markdown(rows: Rows) -> str:
    head, *body = ([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with senses/ and official/")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/senseflow")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/papers.md", help="the page to rewrite")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table is called {', '.join(sorted(unknown))}")
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} is missing; run `cargo build --release`, or give --binary")
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(arguments.binary.resolve(), arguments.data, Path(scratch))
        for name in arguments.tables or TABLES:
            table = markdown(TABLES[name](lab))
            print(f"{name}\n\n{table}", flush=True)
            page = arguments.page.read_text(encoding="utf-8")
            place = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
            if place is None:
                raise SystemExit(f"{arguments.page} has no `<!-- {name} -->` line followed by `<!-- end -->`")
            arguments.page.write_text(page[: place.start(1)] + table + page[place.end(1) :], encoding="utf-8")


if __name__ == "__main__":
    main()

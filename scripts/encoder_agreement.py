#!/usr/bin/env python3
"""Compares the encoder's pieces and vectors with those of transformers and PyTorch, which it needs installed.

Usage: encoder_agreement.py POSTS.jsonl MODEL...
Each post has `target` and `text`. Build the other side first: cargo build --release --example vectors.
Fails if a cosine is under 0.99 before quantising.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

Row = dict[str, Any]
VIEWS = ("target", "post")


def split(post: Row) -> list[str]:
    """The text before the first word that starts with the target, that word, and the rest."""
    text = post["text"]
    found = re.search(rf"(?<![\w@/]){re.escape(post['target'])}\w*", text, re.IGNORECASE)
    return [text[: found.start()], found[0], text[found.end() :]] if found else ["", "", text]


def ours(program: Path, model: str, precision: str, posts: list[Row]) -> list[Row]:
    lines = "".join(json.dumps(split(post)) + "\n" for post in posts)
    done = subprocess.run([program, model, precision], input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def reference(tokenizer: transformers.PreTrainedTokenizerBase, network: torch.nn.Module, row: Row) -> Row:
    """The same fields as `row`, from the reference's own pieces, offsets and network."""
    text = row["text"]
    start, end = (len(text.encode()[:offset].decode()) for offset in row["bytes"])
    cut = tokenizer(text, return_offsets_mapping=True, split_special_tokens=True)
    pieces = cut["input_ids"][1:-1]
    inside = [n for n, (a, b) in enumerate(cut["offset_mapping"][1:-1]) if start < end and a < end and b > start]

    size = min(len(pieces), 62)
    first = min(max(inside[0] - (size - len(inside)) // 2, 0), len(pieces) - size) if inside else 0
    window = [cut["input_ids"][0], *pieces[first : first + size], cut["input_ids"][-1]]
    span = [inside[0] - first + 1, inside[-1] - first + 2] if inside else [0, len(window)]
    with torch.no_grad():
        states = network(torch.tensor([window])).last_hidden_state[0].numpy()
    return {"pieces": window, "target_pieces": span, "target": states[slice(*span)].mean(0), "post": states.mean(0)}


def cosines(found: list[Row], expected: list[Row], view: str) -> NDArray[np.float64]:
    a, b = (np.array([row[view] for row in rows], dtype=np.float64) for rows in (found, expected))
    return np.asarray((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))


def agrees(program: Path, model: str, posts: list[Row]) -> bool:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModel.from_pretrained(model, dtype=torch.float32).eval()
    results = {precision: ours(program, model, precision, posts) for precision in ("float", "int8")}
    expected = [reference(tokenizer, network, row) for row in results["float"]]
    pairs = zip(results["float"], expected, strict=True)
    same = sum(all(a[key] == b[key] for key in ("pieces", "target_pieces")) for a, b in pairs)
    print(f"{model}: {same} of {len(posts)} posts have the same pieces and target")
    for precision, found in results.items():
        for view in VIEWS:
            values = cosines(found, expected, view)
            print(f"  {precision}, {view}: mean cosine {values.mean():.6f}, least {values.min():.6f}")
    return all(cosines(results["float"], expected, view).min() >= 0.99 for view in VIEWS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--program", type=Path, default=Path("target/release/examples/vectors"))
    arguments = parser.parse_args()
    with arguments.posts.open(encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    verdicts = [agrees(arguments.program, model, posts) for model in arguments.models]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()

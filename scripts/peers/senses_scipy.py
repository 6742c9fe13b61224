"""The method of Cecchini et al. on Polars, SciPy and Numba: senses_scipy.py TARGETS.txt OUT.csv POSTS.jsonl...

It matches `senseflow run --method aggregative --filter stopwords --no-pca --max-nodes 1000`, but does
less: its tokeniser is one regular expression, it keeps duplicates, and it writes only the labels.
"""

import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

Array = np.ndarray[Any, Any]
MAX_NODES, SIGMA, MAXITER = 1000, 0.97, 50


def distances_of(graph: Array) -> Array:
    size, totals = len(graph), graph.sum(axis=1)
    result = np.zeros((size, size), np.float32)
    # A short row is paired with a long one, so that the threads get equal work.
    for short in numba.prange((size + 1) // 2):
        for row in (np.int64(short), np.int64(size - 1 - short)):
            for other in range(row):
                common = np.float32(0)
                for column in range(size):
                    common += min(graph[row, column], graph[other, column])
                result[row, other] = result[other, row] = 1 - common / (totals[row] + totals[other] - common)
    return result


def clusters_of(distances: Array, order: Array) -> Array:
    medoids, count = order.copy(), 1
    cluster = np.zeros(len(order), np.int64)
    for _ in range(MAXITER):
        for node in order:
            gaps = distances[node][medoids[:count]]
            cluster[node] = gaps.argmin() if gaps.min() < SIGMA else count
            if cluster[node] == count:
                medoids[count] = node
                count += 1
        spread = np.zeros(len(order), np.float32)
        for node in order:
            spread[node] = (distances[node] * (cluster == cluster[node])).sum()
        before = medoids[:count].copy()
        for node in order:
            if spread[node] < spread[medoids[cluster[node]]]:
                medoids[cluster[node]] = node
        if (before == medoids[:count]).all():
            break
    return cluster


def read(paths: list[str]) -> tuple[pl.Series, Any, dict[str, int]]:
    """The ids, a matrix of posts by words, and each word's column."""
    table = pl.read_ndjson(paths, schema={"id": pl.String, "text": pl.String})
    cleaned = pl.col("text").str.to_lowercase().str.replace_all(r"(@|https?://)\S+", "")
    uses = (
        table.lazy()
        .select(word=cleaned.str.extract_all(r"\p{L}\w+"))
        .with_row_index("row")
        .explode("word")
        .filter(pl.col("word").is_in(sorted(ENGLISH_STOP_WORDS)).not_())
        .cast({"word": pl.Categorical})
        .collect(engine="streaming")
    )
    cells = (uses["row"].to_numpy(), uses["word"].to_physical().to_numpy())
    matrix = sparse.csr_array((np.ones(len(uses), np.float32), cells)).sign()
    words = uses["word"].unique()
    return table["id"], matrix, dict(zip(words.cast(pl.String), words.to_physical(), strict=True))


def main(targets: str, out: str, *paths: str) -> None:
    measure = numba.njit(parallel=True, fastmath=True, cache=True)(distances_of)
    group = numba.njit(fastmath=True, cache=True)(clusters_of)
    ids, posts, column_of = read(list(paths))
    by_word = posts.T.tocsr()
    clouds = []
    for target in filter(column_of.__contains__, Path(targets).read_text().split()):
        rows = by_word[[column_of[target]]].indices
        counts = posts[rows].sum(axis=0)
        counts[column_of[target]] = 0
        commonest = np.argpartition(-counts, min(MAX_NODES, len(counts) - 1))[:MAX_NODES]
        clouds.append((target, rows, commonest[counts[commonest] > 0]))
    used = np.unique(np.concatenate([nodes for _, _, nodes in clouds]))
    shared = by_word[used] @ posts[:, used]
    frames = []
    for target, rows, nodes in filter(lambda cloud: len(cloud[2]), clouds):
        places = np.searchsorted(used, nodes)
        graph = shared[places][:, places].toarray()
        np.fill_diagonal(graph, 0)
        order = np.argsort(-np.count_nonzero(graph, axis=1))
        np.fill_diagonal(graph, graph.max(axis=1).clip(1))
        members = np.eye(len(nodes), dtype=np.float32)[group(measure(graph), order)]
        members, words = members[:, members.any(axis=0)], posts[rows][:, nodes]
        overlap = words @ members
        similarity = overlap / (words.sum(axis=1)[:, None] + members.sum(axis=0) - overlap)
        frames.append(pl.DataFrame({"id": ids.gather(rows), "target": target, "sense": similarity.argmax(axis=1)}))
    pl.concat(frames).write_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])

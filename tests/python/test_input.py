"""Every kind of input gives the command line's senses, on the right rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import DEMO, TARGETS, senses_by

import senseflow


def in_chunks(frame):
    table = pa.Table.from_pandas(frame)
    return pa.concat_tables([table.slice(0, 7), table.slice(7, 0), table.slice(7)])


KINDS = {
    "pandas": (lambda posts: posts, pd.DataFrame),
    "objects": (lambda posts: posts.astype(object), pd.DataFrame),
    "categories": (lambda posts: posts.astype("category"), pd.DataFrame),
    "arrow-backed": (lambda posts: posts.convert_dtypes(dtype_backend="pyarrow"), pd.DataFrame),
    "small ids": (lambda posts: posts.astype({"id": "int16"}), pd.DataFrame),
    "float ids": (lambda posts: posts.astype({"id": float}), pd.DataFrame),
    "series": (lambda posts: posts["text"].rename("anything"), pd.DataFrame),
    "list": (lambda posts: posts["text"].tolist(), pd.DataFrame),
    "generator": (lambda posts: iter(posts["text"].tolist()), pd.DataFrame),
    "numpy": (lambda posts: np.array(posts["text"].tolist()), pd.DataFrame),
    "records": (lambda posts: posts.to_dict("records"), pd.DataFrame),
    "dictionary": (lambda posts: posts.to_dict("list"), pd.DataFrame),
    "polars": (pl.from_pandas, pl.DataFrame),
    "lazy": (lambda posts: pl.from_pandas(posts).lazy(), pl.DataFrame),
    "polars categories": (lambda posts: pl.from_pandas(posts).cast({"text": pl.Categorical}), pl.DataFrame),
    "polars series": (lambda posts: pl.from_pandas(posts["text"]), pl.DataFrame),
    "arrow": (in_chunks, pa.Table),
    "stream": (lambda posts: in_chunks(posts).to_reader(), pa.Table),
    "bytes": (lambda posts: pa.array(posts["text"].tolist(), pa.binary()), pa.Table),
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_table_gets_the_command_lines_senses(kind, posts, expected):
    convert, result_type = KINDS[kind]
    found = senseflow.run(convert(posts), targets=TARGETS)
    for labels in [found.labels, found.label(convert(posts))]:
        assert type(labels) is type(found.senses) is type(found.questions) is result_type
        labels = labels if result_type is pd.DataFrame else labels.to_pandas().set_index("index")
        assert list(labels.columns) == ["target", "sense", "confidence", "topic"]
        assert senses_by(labels, labels.index) == expected


@pytest.mark.parametrize("paths", [DEMO, str(DEMO), [DEMO], [str(DEMO)], DEMO.parent])
def test_paths_give_labels_by_id(paths, posts, expected):
    found = senseflow.run(paths, targets=TARGETS)
    for labels in [found.labels, found.label(str(DEMO))]:
        assert senses_by(labels, pd.Index(posts["id"]).get_indexer(labels["id"])) == expected


INDEXES = {
    "shuffled": lambda rows: pd.Index(np.random.default_rng(1).permutation(rows) - 9, name="n"),
    "strings": lambda rows: pd.Index(["NA", " 1", "1", "1.0", "", *(f"p{row}" for row in range(5, rows))]),
    "floats": lambda rows: pd.Index(np.arange(rows) / 3),
    "texts": lambda rows: pd.Index([f"{row}" * 2000 for row in range(rows)]),
    "mixed": lambda rows: pd.Index([None, "\ud800", *range(2, rows)], dtype=object),
    "levels": lambda rows: pd.MultiIndex.from_arrays([np.arange(rows) % 7, np.arange(rows) // 7], names=["a", "b"]),
}


@pytest.mark.filterwarnings("ignore:.*share an id")
@pytest.mark.parametrize("kind", INDEXES)
def test_results_come_back_on_any_index(kind, posts, expected):
    frame = posts[["text"]].assign(position=range(len(posts))).set_index(INDEXES[kind](len(posts)))
    found = senseflow.run(frame, targets=TARGETS)
    joined = frame.join(found.labels, how="inner")
    assert senses_by(joined, joined["position"]) == expected
    assert list(frame.loc[found.questions.index, "text"]) == list(found.questions["text"])


def test_an_index_gives_ids_and_times(posts, command_out):
    senseflow.run(posts.set_index("id").rename_axis(None), targets=TARGETS).save("ids")
    assert Path("ids/labels.csv").read_text() == (command_out / "labels.csv").read_text()
    by_time = senseflow.run(posts.set_index("created_at").rename_axis(None), targets=TARGETS)
    pd.testing.assert_frame_equal(by_time.trends, senseflow.load(command_out).trends)


def test_rows_that_share_an_id_each_get_their_own_label(posts, expected):
    again = senseflow.run(pd.concat([posts, posts], ignore_index=True), targets=TARGETS)
    assert again.summary["posts"]["live"] == len(posts)
    twice = {(row + copy, target): sense for (row, target), sense in expected.items() for copy in (0, len(posts))}
    assert senses_by(again.labels, again.labels.index) == twice

    with pytest.warns(senseflow.SenseflowWarning, match="share an id.*`id_column`"):
        shared = senseflow.run(posts.assign(id=posts.index % 5), targets=TARGETS)
    assert senses_by(shared.labels, shared.labels.index) == expected
    assert list(posts.loc[shared.questions.index, "text"]) == list(shared.questions["text"])


def test_many_rows_are_shared_among_threads_in_order(posts, expected):
    frame = pd.concat([posts[["text"]]] * 40, ignore_index=True)
    found = senseflow.run(frame, targets=TARGETS, workers=3)
    pd.testing.assert_frame_equal(found.labels, found.label(frame, workers=3))
    assert found.labels.index.is_monotonic_increasing and len(found.labels) == 40 * len(expected)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_nested_tweets_are_read_as_their_json_is(convert):
    tweets = [
        {"text": "a jaguar", "extended_tweet": None, "user": {"name": "a", "protected": True}},
        {"text": "cut sh…", "extended_tweet": {"full_text": "my jaguar"}, "user": {"name": "b", "protected": False}},
    ]
    with pytest.warns(senseflow.SenseflowWarning, match="row 0: skipped: private"):
        labels = senseflow.run(convert(tweets), targets="jaguar", carry="user.name", with_text=True).labels
    assert [pa.table(labels)[column].to_pylist() for column in ["text", "user.name"]] == [["my jaguar"], ["b"]]


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_carried_columns_keep_their_types(convert, posts):
    frame = posts.assign(likes=posts.index * 2, name=posts["id"], party=np.where(posts.index % 2, "=a", "b"))
    found = senseflow.run(convert(frame), targets="mars", carry=["likes", "name"], group_column="party")
    labels = pa.table(found.labels).to_pydict()
    assert labels["likes"] == [2 * (int(post) - 1001) for post in labels["input_name"]]
    assert set(pa.table(found.table("groups"))["group"].to_pylist()) == {"=a", "b"}


def test_a_text_that_names_a_file_stays_a_text(found):
    with open("mars.txt", "w") as file:
        file.write("a jaguar\n")
    with pytest.warns(senseflow.SenseflowWarning, match="pathlib"):
        assert "jaguar" not in set(found.label(["mars.txt"])["target"])
    assert list(found.label("a jaguar")["target"]) == list(found.label("mars.txt")["target"]) == ["jaguar"]


def test_a_lone_surrogate_reads_as_in_a_json_file(found):
    texts = ["my jaguar \ud83d car", "a jaguar \ud83d\udc06"]
    with open("posts.jsonl", "w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    from_file = found.label("posts.jsonl", with_text=True).drop(columns="id")
    for data in [texts, pd.Series(texts, dtype=object)]:
        assert found.label(data, with_text=True).astype(str).to_dict("list") == from_file.astype(str).to_dict("list")

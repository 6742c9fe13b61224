"""Results as tables. They are made in Arrow, and converted to the caller's library last."""

import csv
import io
import json
from typing import Any, Literal, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

from . import _native
from ._errors import UsageError

Library: TypeAlias = Literal["pandas", "polars", "arrow"]

# The ids of senses and topics are the only 32-bit columns, and the only whole numbers that can be missing.
PANDAS_TYPES = {pa.int32(): pd.Int64Dtype()}
LABEL_TYPES = {"sense": pa.int32(), "topic": pa.int32(), "confidence": pa.float64(), "time": pa.timestamp("s", "UTC")}
FIGURE_TYPES = {
    **dict.fromkeys(["sense", "topic"], pa.int32()),
    **dict.fromkeys(["rank", "posts", "distinct", "senses", "posts_before", "posts_after"], pa.int64()),
    **dict.fromkeys(["share", "distinct_share", "share_before", "share_after"], pa.float64()),
    **dict.fromkeys(["low", "high", "change", "ambiguity"], pa.float64()),
    **dict.fromkeys(["period", "date", "earliest", "latest"], pa.date32()),
}
WORDS = pa.list_(pa.string())
TARGETS = pa.schema(
    {"target": pa.string(), "posts": pa.int64(), "distinct": pa.int64(), "unlabelled": pa.int64()}
    | {"senses": pa.int64(), "confidence": pa.float64(), "note": pa.string()}
)
SENSES = pa.schema(
    {"target": pa.string(), "sense": pa.int32(), "name": pa.string(), "share": pa.float64(), "words": WORDS}
    | {"posts": pa.int64(), "mixed": pa.bool_(), "proper": pa.bool_(), "examples": WORDS}
)
TOPICS = pa.schema(
    {"target": pa.string(), "sense": pa.int32(), "topic": pa.int32(), "name": pa.string()}
    | {"share": pa.float64(), "words": WORDS, "posts": pa.int64()}
)


def imported(batches: object) -> Any:
    """A table of the extension's, with no copy."""
    return pa.RecordBatchReader.from_stream(batches).read_all()


def converted(table: Any, library: Library) -> Any:
    """An Arrow table as one of `library`."""
    if library == "arrow":
        return table
    if library == "polars":
        import polars

        return polars.DataFrame(table)
    frame = table.to_pandas(types_mapper=PANDAS_TYPES.get, date_as_object=False, use_threads=False)
    for field in table.schema:
        if field.type == WORDS:
            frame[field.name] = pd.Series(table.column(field.name).to_pylist(), dtype=object)
    return frame


def targets_table(targets: list[dict[str, Any]]) -> Any:
    """A row for each target of senses.json."""
    return pa.Table.from_pylist([target | {"senses": len(target["senses"])} for target in targets], TARGETS)


def senses_table(targets: list[dict[str, Any]]) -> Any:
    """A row for each sense of senses.json."""
    rows = []
    for target in targets:
        for sense in target["senses"]:
            words, examples = [word for word, _ in sense["words"]], [post["text"] for post in sense["examples"]]
            own = {"target": target["target"], "sense": sense["id"], "words": words, "examples": examples}
            rows.append({"mixed": False, "proper": False} | sense | own)
    return pa.Table.from_pylist(rows, SENSES)


def topics_table(targets: list[dict[str, Any]]) -> Any:
    """A row for each topic of senses.json."""
    rows = [
        topic | {"target": target["target"], "sense": sense["id"]}
        for target in targets
        for sense in target["senses"]
        for topic in sense["clusters"]
    ]
    return pa.Table.from_pylist(rows, TOPICS)


def read_file(name: str, content: bytes) -> Any:
    """One of the tables in a folder of results."""
    stem, ending = name.rsplit(".", 1)
    if ending == "key":
        raise UsageError(f"{name} is for the SemEval scorers, and lacks columns; choose another --labels-format")
    if ending == "parquet":
        table = pyarrow.parquet.read_table(pa.BufferReader(content))
    elif ending == "jsonl":
        table = _read_json(content)
    else:
        table = _read_csv(content)
    types = LABEL_TYPES if stem.startswith(("labels", "changes")) else FIGURE_TYPES
    if stem in ("questions", "examples"):
        types = {}
    return table.cast(pa.schema({column: types.get(column, pa.large_string()) for column in table.column_names}))


def _read_csv(content: bytes) -> Any:
    header = next(csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(block_size=16 << 20),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(header, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    return pa.table([imported(_native.unescaped(column)).column(0) for column in table.columns], header)


def _read_json(content: bytes) -> Any:
    # Left to itself, the reader would take an id such as 2024-01-01 for a time.
    header = ["id", "target", "sense", "confidence"]
    if content:
        header = list(json.loads(io.BytesIO(content).readline()))
    types = LABEL_TYPES | {"time": pa.string()}
    schema = pa.schema({column: types.get(column, pa.string()) for column in header})
    if not content:
        return schema.empty_table()
    options = pyarrow.json.ReadOptions(block_size=16 << 20), pyarrow.json.ParseOptions(explicit_schema=schema)
    return pyarrow.json.read_json(pa.BufferReader(content), *options)

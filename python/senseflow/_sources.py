"""What a caller gives as posts, examples or gold senses: paths, or a table of any library."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from . import _native
from ._errors import UsageError, warn
from ._tables import Library, converted

# Longer labels of an index are no ids, but texts.
LONGEST_ID = 200
# The names that the ids have in a table of examples, gold senses or labels.
ID_COLUMNS = ("id_str", "id", "tweet_id", "post_id")
FILE_NAME = re.compile(r"(?!\w+://)\S+\.(jsonl?|ndjson|csv|tsv|txt|parquet|xlsx|gz|bz2|xz|zst|zip|tar)")


class Source:
    """A table in memory. The library asks for only the columns that it reads."""

    def __init__(self, library: Library, rows: int) -> None:
        self.library = library
        self.rows = rows
        self.names: list[str] = []
        # What gives each column, as Arrow, a pandas Series or a list of objects.
        self._columns: list[Callable[[], Any]] = []
        # The frame's index. Without one, rows go by their positions.
        self.index: pd.Index | None = None
        # The index as Arrow, if its labels can be the ids of posts.
        self._ids: Any = None

    @property
    def has_index(self) -> bool:
        """Whether the index follows the named columns, to give posts their ids if none of those does."""
        return self._ids is not None

    @property
    def has_id_column(self) -> bool:
        """Whether a column has one of the usual names of ids."""
        return any(name.lower() in ID_COLUMNS for name in self.names)

    @property
    def is_positional(self) -> bool:
        """Whether nothing but their positions tells its rows apart."""
        return not self.has_index and not self.has_id_column

    def add(self, name: str, values: Callable[[], Any]) -> None:
        """Adds a column."""
        self.names.append(name)
        self._columns.append(values)

    def column(self, place: int) -> Any:
        """A column as Arrow, in one of the types that the library reads, or as a list of objects."""
        values = self._columns[place]() if place < len(self.names) else self._ids
        if isinstance(values, pd.Series):
            if isinstance(values.dtype, pd.CategoricalDtype | pd.SparseDtype | pd.PeriodDtype | pd.IntervalDtype):
                values = values.astype(object)
            if values.dtype == object or getattr(values.dtype, "storage", None) == "python":
                return values.tolist()
            values = pa.array(values)
        return values if isinstance(values, list) else _simplified(values)

    def use_index(self, index: pd.Index, ids: Any) -> None:
        """Has results come back on this index, whose labels are these `ids` if they can be those of posts."""
        self.index, self._ids = index, ids

    def on_rows(self, table: Any) -> Any:
        """An Arrow table whose first column has the positions of rows, as the caller's kind of table on those rows."""
        if self.library != "pandas":
            kind = pa.uint32() if self.library == "polars" and self.rows < 2**32 else pa.int64()
            return converted(table.set_column(0, "index", table.column(0).cast(kind)), self.library)
        rows = table.column(0).to_numpy()
        frame = converted(table.remove_column(0), "pandas")
        frame.index = pd.Index(rows) if self.index is None else self.index.take(rows)
        return frame

    def labels(self, table: Any) -> Any:
        """As `on_rows`, for labels. The columns of `carry` get back the types that they have here."""
        first_carried = table.column_names.index("topic") + 1
        originals = {}
        for heading in table.column_names[first_carried:]:
            name = heading.removeprefix("input_") if heading.removeprefix("input_") in self.names else heading
            values = self._columns[self.names.index(name)]() if name in self.names else None
            if isinstance(values, pd.Series):
                originals[heading] = values.array.take(table.column(0).to_numpy())
            elif isinstance(values, pa.ChunkedArray) and not pa.types.is_string_view(values.type):
                table = table.set_column(table.column_names.index(heading), heading, values.take(table.column(0)))
        labels = self.on_rows(table)
        for heading, values in originals.items():
            labels[heading] = values
        return labels


def as_posts(data: Any) -> Source | list[str]:
    """The posts of `run`, `update` or `review`. Strings in a list are texts, unless all of them name files."""
    if data is None:
        return []
    if is_path(data):
        return [os.fsdecode(data)]
    data = _listed(data)
    if isinstance(data, list) and data and all(_names_a_file(item) for item in data):
        return [os.fsdecode(item) for item in data]
    return as_table(data, "text")


def as_new_posts(data: Any) -> Source | list[str]:
    """The posts of `label`, which may be anybody's: a string in a list is never taken for a path."""
    if isinstance(data, str) and not _looks_like_file(data):
        return as_table([data], "text")
    if is_path(data):
        return [os.fsdecode(data)]
    data = _listed(data)
    if isinstance(data, list) and data:
        if all(isinstance(item, os.PathLike) for item in data):
            return [os.fsdecode(item) for item in data]
        if all(isinstance(item, str) and FILE_NAME.fullmatch(item) for item in data):
            warn(["the strings in a list are labelled as texts; give files as `pathlib.Path`s"])
    return as_table(data, "text")


def is_path(value: object) -> bool:
    """Whether a value that stands alone names a file."""
    return isinstance(value, str | os.PathLike)


def as_table(data: Any, name: str, *, on_index: bool = True) -> Source:
    """Any table. One that is a single column has it under this `name`.

    `on_index` has results come back on a pandas index, which must then be unique.
    """
    data = _listed(data)
    if isinstance(data, list) and not (data and isinstance(data[0], Mapping)):
        source = Source("pandas", len(data))
        source.add(name, partial(list, data))
        return source
    if isinstance(data, list | Mapping):
        data = pd.DataFrame(data)
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        data = pd.Series(data)
    if isinstance(data, pd.Series):
        data = data.to_frame(name)
    if isinstance(data, pd.DataFrame):
        return _of_pandas(data.copy(deep=False), on_index)
    if _is_polars(data):
        return _of_polars(data, name)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return _of_arrow(pa.table({name: data}))
    if hasattr(data, "__arrow_c_stream__"):
        return _of_arrow(pa.table(data))
    raise TypeError(f"cannot read a {type(data).__name__}; give a data frame, an Arrow table, a list or a path")


def _listed(data: Any) -> Any:
    """A copy of any sequence or generator as a list; anything else as it is."""
    if isinstance(data, list | tuple):
        return list(data)
    if isinstance(data, np.ndarray):
        return data.reshape(-1).tolist() if data.shape[1:] in [(), (1,)] else pd.DataFrame(data)
    is_table = isinstance(data, pd.DataFrame | pd.Series | pd.Index | pa.Array | pa.ChunkedArray | Mapping)
    if is_table or _is_polars(data) or hasattr(data, "__arrow_c_stream__"):
        return data
    is_ordered = isinstance(data, Iterable) and not isinstance(data, str | bytes | set | frozenset)
    return list(data) if is_ordered else data


def _names_a_file(item: object) -> bool:
    if isinstance(item, str):
        return bool(FILE_NAME.fullmatch(item)) or (item.strip("./") != "" and os.path.exists(item))
    return isinstance(item, os.PathLike)


def _looks_like_file(text: str) -> bool:
    return bool(FILE_NAME.fullmatch(text)) or (os.sep in text and text != os.sep and os.path.exists(text))


def _is_polars(data: object) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(data, polars.DataFrame | polars.LazyFrame | polars.Series)


def _of_pandas(frame: pd.DataFrame, on_index: bool) -> Source:
    source = Source("pandas", len(frame))

    def series(place: int) -> Any:
        return frame.iloc[:, place]

    def field(place: int, path: list[str]) -> list[object]:
        return _native.field_values(series(place).tolist(), path)

    for place, (label, dtype) in enumerate(frame.dtypes.items()):
        name = ".".join(map(str, label)) if isinstance(label, tuple) else str(label)
        if isinstance(dtype, pd.ArrowDtype) and pa.types.is_struct(dtype.pyarrow_dtype):
            _add_arrow(source, name, dtype.pyarrow_dtype, partial(pa.array, series(place)))
            continue
        paths = _native.field_paths(series(place).to_numpy()) if dtype == np.dtype(object) else []
        for path in paths:
            source.add(".".join([name, *path]), partial(field, place, path))
        if not paths:
            source.add(name, partial(series, place))

    index = frame.index
    for level, label in enumerate(index.names):
        if label is not None and str(label) not in source.names:
            source.add(str(label), partial(_level, index, level))
    has_time = {"date", "time"} & {name.lower() for name in source.names}
    if isinstance(index, pd.DatetimeIndex) and not has_time:
        # The library knows this as the last of the names that a time may have.
        source.add("time", partial(_level, index, 0))
    if on_index:
        source.use_index(index, _unique_ids(index))
    return source


def _level(index: pd.Index, level: int) -> Any:
    return pd.Series(index.get_level_values(level))


def _unique_ids(index: pd.Index) -> Any:
    """The index as Arrow if it can give posts their ids, and otherwise None. Fails if a label repeats."""
    if isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1):
        return None
    ids = None
    if index.inferred_type in ("integer", "string"):
        try:
            ids = _simplified(pa.array(index))
        except (pa.ArrowException, UnicodeError, OverflowError):
            ids = None
    has_strings = ids is not None and index.inferred_type == "string"
    if (not has_strings or _native.may_repeat(ids)) and not index.is_unique:
        raise UsageError(
            f"the frame's index repeats {index[index.duplicated()].tolist()[0]!r:.80}, so a join would give labels "
            "to the wrong rows; call frame.reset_index() first, or pass ignore_index=True to pandas.concat"
        )
    if ids is None or ids.null_count > 0:
        return None
    if has_strings and (pc.max(pc.binary_length(ids)).as_py() or 0) > LONGEST_ID:
        return None
    return ids


def _of_polars(data: Any, name: str) -> Source:
    polars = sys.modules["polars"]
    frame = data.to_frame(name) if isinstance(data, polars.Series) else data.lazy().collect()
    source = Source("polars", frame.height)

    def add(name: str, series: Any) -> None:
        if series.dtype == polars.Struct:
            for field in series.struct.fields:
                add(f"{name}.{field}", series.struct.field(field))
        elif series.dtype == polars.Object:
            source.add(name, series.to_list)
        else:
            source.add(name, partial(pa.chunked_array, series))

    for series in frame.get_columns():
        add(series.name, series)
    return source


def _of_arrow(table: Any) -> Source:
    source = Source("arrow", table.num_rows)
    for place, field in enumerate(table.schema):
        _add_arrow(source, field.name, field.type, partial(table.column, place))
    return source


def _add_arrow(source: Source, name: str, kind: Any, values: Callable[[], Any]) -> None:
    """Adds a column, or the fields of a struct under names such as `user.name`."""

    def field_of(place: int) -> Any:
        return pc.struct_field(values(), [place])

    if not pa.types.is_struct(kind):
        source.add(name, values)
        return
    for place, field in enumerate(kind):
        _add_arrow(source, f"{name}.{field.name}", field.type, partial(field_of, place))


def _simplified(values: Any) -> Any:
    """An Arrow column in one of the types that the library reads, or else as a list of objects."""
    column = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    kind, types = column.type, pa.types
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.uint64(), pa.bool_()):
        return column
    if types.is_integer(kind):
        return column.cast(pa.int64())
    if types.is_floating(kind):
        return column.cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        return column.cast(pa.timestamp("s", getattr(kind, "tz", None)), safe=False)
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        return column.to_pylist()

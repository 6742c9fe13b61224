"""Scores against gold senses."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from . import _native
from ._errors import UsageError, in_python_terms, warn
from ._sources import ID_COLUMNS, Source, as_table, is_path


@dataclass(frozen=True, repr=False)
class Evaluation:
    """How well labels agree with gold senses. It prints as the table of `senseflow eval`."""

    scores: dict[str, Any]
    """All that `senseflow eval --json` prints, such as `scores["mean"]["ami"]`."""
    notes: list[str]
    """Which rows did not pair off."""
    _text: str

    @property
    def targets(self) -> pd.DataFrame:
        """A row for each target, with its counts and every measure."""
        frame = pd.DataFrame.from_dict(self.scores["targets"], orient="index")
        return frame.drop(columns="by_sense").rename_axis("target").reset_index()

    @property
    def senses(self) -> pd.DataFrame:
        """A row for each gold sense, with its precision and recall."""
        return pd.DataFrame(
            {"target": target, "sense": sense, **scores}
            for target, line in self.scores["targets"].items()
            for sense, scores in line["by_sense"].items()
        )

    def __repr__(self) -> str:
        return "\n".join([in_python_terms(self._text).rstrip(), *self.notes])


@dataclass
class ResultLabels:
    """A result's labels in the two ways that gold senses can be paired with them."""

    # The name and content of its labels file, or a table with ids.
    by_id: Any
    # If the posts came from a table: the labels on its index, its number of rows, and whether it had no ids.
    by_index: Any
    rows: int | None
    is_positional: bool


def eval(gold: Any, labels: Any, *, mapping: Any = None, compare: Any = None) -> Evaluation:
    """Scores labels against gold senses.

    >>> senseflow.eval(gold, found).scores["mean"]["ami"]

    Parameters
    ----------
    gold
        A table or a file with the columns id, target and sense. A table with no ids is paired with the labels by its
        index, and may be a single column of senses if there is one target.
    labels
        A result, its `labels`, or a file.
    mapping
        Gold instances to learn supervised recall's mapping from, or a list of such tables or files for several splits.
    compare
        Other labels, to test against the first with McNemar's test.
    """
    return evaluate(gold, labels, mapping, compare)


def evaluate(gold: Any, labels: Any, mapping: Any, compare: Any) -> Evaluation:
    """`eval`, under a name that hides no built-in."""
    gold = _opened(gold)
    systems = [_opened(system) for system in (labels, compare) if system is not None]
    by_index = _pairs_by_index(gold, systems)
    mappings = [] if mapping is None else mapping if isinstance(mapping, list | tuple) else [mapping]
    first, *other = [_keyed(system, by_index) for system in systems]
    keyed_mappings = [_keyed(_opened(split), by_index) for split in mappings]
    text, table, notes = _native.score(_keyed(gold, by_index), first, keyed_mappings, other[0] if other else None)
    scores = json.loads(text)
    if any(scores["counts"][count] for count in ("missing", "ambiguous", "shared_ids")):
        warn(notes)
    return Evaluation(scores, notes, table)


def _opened(senses: Any) -> str | Source | ResultLabels:
    if is_path(senses):
        return os.fsdecode(senses)
    if hasattr(senses, "_labels_for_eval"):
        labels: ResultLabels = senses._labels_for_eval()
        return labels
    source = as_table(senses, "sense", on_index=False)
    if isinstance(senses, pd.DataFrame | pd.Series):
        source.index = senses.index
    return source


def _pairs_by_index(gold: str | Source | ResultLabels, systems: list[str | Source | ResultLabels]) -> bool:
    """Whether rows are paired by their index, and not by the posts' ids."""
    if not isinstance(gold, Source):
        return False
    for system in systems:
        if isinstance(system, str) or (isinstance(system, ResultLabels) and system.by_index is None):
            return False
    if not gold.has_id_column:
        return True
    first = systems[0]
    if isinstance(first, ResultLabels):
        # A run on `frame["text"]` has not seen the ids of `frame`.
        return first.is_positional and first.rows == gold.rows and not _has_positions(gold)
    # The index of a frame's labels may be that of `gold`, or may hold the ids of its column.
    return isinstance(first, Source) and not first.has_id_column and _fits_index(set(_keys(first)), gold)


def _fits_index(keys: set[str], gold: Source) -> bool:
    ids, index = _ids(gold), _keys(gold)
    if ids != index and not keys.isdisjoint(ids) and not keys.isdisjoint(index):
        raise UsageError("the index of `labels` fits both the ids and the index of `gold`; give the result itself")
    return keys.isdisjoint(ids)


def _has_positions(gold: Source) -> bool:
    return set(_ids(gold)) == set(map(str, range(gold.rows)))


def _ids(source: Source) -> list[str]:
    place = next(place for place, name in enumerate(source.names) if name.lower() in ID_COLUMNS)
    return _strings(source.column(place))


def _keys(source: Source) -> list[str]:
    """What the rows are called on the frame's index."""
    if source.library != "pandas" and "index" in source.names:
        return _strings(source.column(source.names.index("index")))
    return _strings(range(source.rows) if source.index is None else source.index)


def _strings(values: Any) -> list[str]:
    return list(map(str, values.to_pylist() if hasattr(values, "to_pylist") else values))


def _keyed(senses: str | Source | ResultLabels, by_index: bool) -> str | tuple[str, bytes] | Source:
    """Senses with the ids that they are paired by."""
    if isinstance(senses, ResultLabels):
        if not by_index and isinstance(senses.by_id, tuple):
            return senses.by_id
        return _keyed(_opened(senses.by_index if by_index else senses.by_id), by_index)
    if isinstance(senses, Source) and (by_index or not senses.has_id_column):
        # Of the columns that may have ids, the library takes this one first.
        senses.add(ID_COLUMNS[0], partial(list, _keys(senses)))
    return senses

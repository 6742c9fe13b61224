"""Examples and names, as files or as objects."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ._errors import UsageError, warn
from ._options import is_list
from ._sources import Source, as_table, is_path


@dataclass
class Teaching:
    """What a call teaches by objects. The library writes it into examples.csv and names.toml."""

    examples: Source | None = None
    # Each name's target, the id of its sense, and the name.
    names: list[tuple[str, int, str]] = field(default_factory=list)
    # Each rule's target, the name of its sense, and the rule as JSON.
    rules: list[tuple[str, str, str]] = field(default_factory=list)
    # The texts of the questions that the examples may answer, which are not kept.
    questions: list[str] = field(default_factory=list)
    # The files of the results that are being taught, if those are in no folder.
    earlier: dict[str, bytes] | None = None


def divide(examples: Any, names: Any, options: Mapping[str, Any]) -> tuple[Teaching, dict[str, Any]]:
    """The teaching that is given as objects, and the `options` with that which is given as files."""
    teaching, options = Teaching(), dict(options)
    if is_path(examples):
        examples = [examples]
    if isinstance(examples, list | tuple) and all(is_path(item) for item in examples):
        options["examples"] = [*options.get("examples", []), *map(os.fspath, examples)] or None
    elif examples is not None:
        teaching.examples = _examples_table(examples)
    if is_path(names):
        options["names"] = names
    elif names is not None:
        _add_names(names, teaching)
    return teaching, {keyword: value for keyword, value in options.items() if value is not None}


def _examples_table(examples: Any) -> Source:
    if isinstance(examples, Mapping) and not any(map(is_list, examples.values())):
        examples = [examples]
    source = as_table(examples, "text", on_index=False)
    headings = [name.lower() for name in source.names]
    if "sense" not in headings:
        raise UsageError("`examples` has no column `sense`; it needs target, sense, and id or text")
    senses = source.column(headings.index("sense"))
    if pd.Series(senses if isinstance(senses, list) else senses.to_pylist(), dtype=object).isna().all():
        warn(["`examples` teaches nothing, as its column `sense` is empty"])
    return source


def _add_names(names: Any, teaching: Teaching) -> None:
    form = "`names` is a file, or such as {'jaguar': {1: 'car', 'cat': {'words': ['jungle']}}}"
    if not isinstance(names, Mapping) or not all(isinstance(senses, Mapping) for senses in names.values()):
        raise UsageError(form)
    for target, senses in names.items():
        for key, value in senses.items():
            if isinstance(value, Mapping):
                rule = {part: list(items) if is_list(items) else [items] for part, items in value.items()}
                teaching.rules.append((str(target), str(key), json.dumps(rule, default=int)))
            elif isinstance(value, str) and str(key).isdecimal() and 0 < int(key) < 2**32:
                teaching.names.append((str(target), int(key), value))
            else:
                raise UsageError(f"{key!r} under {target!r} names no sense; {form}")

"""`run`, `update` and `load`."""

import numbers
import os
from collections.abc import Iterable
from typing import Any

from . import _native
from ._job import Job
from ._options import is_list, settled, with_keywords
from ._result import Result
from ._sources import as_posts, is_path
from ._teaching import divide


@with_keywords("run")
def run(
    data: Any = None,
    targets: str | Iterable[str] | None = None,
    *,
    examples: Any = None,
    names: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Finds each target's senses, and labels every post that has it.

    >>> found = senseflow.run(frame, targets=["ford", "mars"])
    >>> frame.join(found.labels, how="inner")

    Parameters
    ----------
    data
        A pandas or Polars frame or series, an Arrow table, a list of texts, or a path or a list of paths.
        The columns of text, id and time are found by their usual names, or by `text_column` and the like.
    targets
        What to find the senses of: "jaguar", "new york", "apple|apples", "vaccin*", "covid-19", "#tag", "@name".
    examples
        Posts whose sense you know: a table or files with the columns target, sense, and id or text.
    names
        A names.toml, or the same as a dictionary: {"jaguar": {1: "car", "cat": {"words": ["jungle"]}}}.
    progress
        Whether to show a progress bar. By default, a long call shows one in a terminal or a notebook.
    """
    teaching, options = divide(examples, names, settled({"targets": targets, **options}))
    return Result._of_job(Job("run", as_posts(data), options), teaching, progress)


@with_keywords("update")
def update(
    data: Any = None,
    targets: str | Iterable[str] | None = None,
    *,
    state: str | os.PathLike[str],
    remove: Any = None,
    examples: Any = None,
    names: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Adds posts to a stored corpus, whose senses stay put, and brings its results up to date.

    >>> senseflow.update(last_year, targets=["ford"], state="corpus")
    >>> today.join(senseflow.update(today, state="corpus").labels, how="inner")

    The result's `labels` are those of the frame's own rows, and `table("labels")` has the whole corpus's.

    Parameters
    ----------
    data, targets, examples, names, progress
        As for `run`. Teaching by objects needs `out`, a folder to keep it in.
    state
        The folder that keeps the corpus, its senses and these options between calls.
    remove
        Posts to delete: a list of ids, or the path of a file with one id a line.
    """
    remove_ids = []
    if remove is not None and not is_path(remove):
        remove_ids, remove = _ids(remove if is_list(remove) else [remove]), None
    options = settled({"targets": targets, "state": state, "remove": remove, **options})
    teaching, options = divide(examples, names, options)
    return Result._of_job(Job("update", as_posts(data), options, remove_ids), teaching, progress)


def _ids(values: Iterable[Any]) -> list[str]:
    ids = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    for value in ids:
        if not isinstance(value, str | numbers.Integral) or isinstance(value, bool):
            raise TypeError(f"`remove` takes ids as strings or whole numbers, not {value!r:.80}")
    return [str(value) for value in ids]


def load(folder: str | os.PathLike[str]) -> Result:
    """The results in a folder that `save` or the command line wrote.

    Its tables are pandas frames, and its labels go by `id`. A names.toml in the folder is honoured by `label`.
    """
    return Result._of_files(_native.read_folder(folder))

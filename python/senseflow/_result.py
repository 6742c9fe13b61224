"""What a run found."""

from __future__ import annotations

import json
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from . import _display, _native, _tables
from ._errors import UsageError, warn
from ._evaluation import Evaluation, ResultLabels, evaluate
from ._job import Job
from ._options import spelled, with_keywords
from ._plot import plot_trend
from ._progress import Bar
from ._review import Review
from ._sources import Source, as_new_posts
from ._teaching import Teaching, divide

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The options that `label` takes over from the run, for a table that has the column that they name.
COLUMN_OPTIONS = ("text_column", "id_column", "time_column")
# The most targets that are warned of for being in no post.
MOST_ABSENT = 10


class Result:
    """The senses and labels of `run`, `update` or `load`. In a notebook it shows as the report.

    Its tables are Polars frames or Arrow tables if that went in, and otherwise pandas frames.
    It pickles with its tables and its senses, but without the input, so a copy cannot be taught.
    """

    def __init__(self, files: dict[str, bytes], library: _tables.Library = "pandas") -> None:
        # What the command line would have written into its folder.
        self._files = files
        self._library = library
        self._job: Job | None = None
        self._out: os.PathLike[str] | None = None
        self._column_options: dict[str, str] = {}
        # How many rows the table had, if the posts came from one, and whether their positions are their ids.
        self._rows: int | None = None
        self._is_positional = False

    @classmethod
    def _of_files(cls, files: dict[str, bytes]) -> Result:
        result = cls(files)
        # A damaged model fails here, and not at its first use.
        _ = result._model
        return result

    @classmethod
    def _of_job(cls, job: Job, teaching: Teaching, progress: bool | None) -> Result:
        outcome = job.carry_out(teaching, progress)
        labels, source = _tables.imported(outcome["labels"]), job.posts
        result = cls(outcome["files"], source.library if isinstance(source, Source) else "pandas")
        result._job, result._out = job, outcome["out"]
        result._column_options = {name: str(job.options[name]) for name in COLUMN_OPTIONS if name in job.options}
        if isinstance(source, Source):
            result._rows = source.rows
            result._is_positional = source.is_positional and "id_column" not in job.options
            result.labels = source.labels(labels)
            result.questions = result._questions_on(source, outcome["question_rows"])
        else:
            result.labels = _tables.converted(labels, "pandas")
        absent = [target for target in result._senses_file["targets"] if target["posts"] == 0]
        warn([*outcome["notes"], *(f"{target['target']}: {target['note']}" for target in absent[:MOST_ABSENT])])
        return result

    @cached_property
    def labels(self) -> Any:
        """A row for each post and target: `target`, `sense`, `confidence` and `topic`, and `name` once taught.

        They have the input frame's index, or a list's positions. Polars and Arrow have no index, so there the
        column `index` has the row's position. The labels of files have the column `id`.
        `sense` is missing where a post gives no evidence, or fits no sense.
        """
        return self.table("labels")

    @cached_property
    def senses(self) -> Any:
        """A row for each sense: `target`, `sense`, `name`, `share`, `words`, `posts`, `mixed`, `proper`, `examples`."""
        return _tables.converted(_tables.senses_table(self._senses_file["targets"]), self._library)

    @cached_property
    def topics(self) -> Any:
        """A row for each topic: `target`, `sense`, `topic`, `name`, `share` (of its sense), `words`, `posts`."""
        return _tables.converted(_tables.topics_table(self._senses_file["targets"]), self._library)

    @cached_property
    def targets(self) -> Any:
        """A row for each target, with its counts, and a `note` if it has one sense or something seems wrong."""
        return _tables.converted(_tables.targets_table(self._senses_file["targets"]), self._library)

    @cached_property
    def trends(self) -> Any:
        """Posts and shares by `target`, `sense` and `period`. The posts must have times."""
        return self.table("trends")

    @cached_property
    def questions(self) -> Any:
        """For each target, the ten posts whose answers would teach most. Fill in `sense`, and give it to `teach`."""
        return self.table("questions")

    @property
    def settings(self) -> dict[str, Any]:
        """The options that decided the senses, with their defaults filled in."""
        return {name.replace("-", "_"): value for name, value in self._senses_file["settings"].items()}

    @property
    def summary(self) -> dict[str, Any]:
        """What became of every record, and how long the job took: summary.json."""
        return dict(json.loads(self._file("summary.json")))

    def table(self, name: str) -> Any:
        """Any table of the results as its file has it, such as "shifts", "groups", "changes" or "ambiguity"."""
        return _tables.converted(self._arrow_table(name), self._library)

    @with_keywords("label")
    def label(self, data: Any, *, progress: bool | None = None, **options: Any) -> Any:
        """Labels new posts with these senses. Posts that have no target get no row.

        >>> found.label(["Bruno Mars wins a Grammy"], explain=True)

        Parameters
        ----------
        data
            As for `run`, or one text. The strings in a list are always texts, so give a list of files as
            `pathlib.Path`s. The labels come back in the same kind of table, on the same index.
        progress
            As for `run`.
        """
        posts = as_new_posts(data)
        if isinstance(posts, Source):
            return posts.labels(self._label_table(posts, options, progress))
        with Bar(progress, reads_files=True) as bar:
            content, notes = self._model.label_files(posts, spelled(options), bar)
        warn(notes)
        return _tables.converted(_tables.read_file("labels.csv", content), "pandas")

    def teach(self, examples: Any = None, *, names: Any = None, progress: bool | None = None) -> Result:
        """New results for the same posts, which have learned from these answers and from all earlier ones.

        >>> questions = found.questions
        >>> questions["sense"] = ["car", "animal", ...]
        >>> found = found.teach(questions)

        Parameters
        ----------
        examples
            Posts whose sense you know: a table or files with the columns target, sense, and id or text.
            Rows with no sense are passed over. A table's answer for a post replaces an earlier table's.
        names
            Names for senses by their ids, and words or topics for named senses:
            {"jaguar": {1: "car", "cat": {"words": ["jungle"], "not": ["tyre"], "topics": [3]}}}.
        progress
            As for `run`.
        """
        job = self._require_job("taught")
        teaching, options = divide(examples, names, job.options)
        teaching.questions = self._arrow_table("questions").column("text").drop_null().to_pylist()
        if self._out is None and job.command == "run":
            teaching.earlier = self._files
        return Result._of_job(job.again(options), teaching, progress)

    def review(self, out: str | os.PathLike[str] | None = None, *, port: int | None = None) -> Review:
        """Serves the report live, to read, answer and name in the browser. See `senseflow.review`.

        Any teaching in these results is first saved in `out`, and the review goes on from all that is there.
        """
        job = self._require_job("reviewed")
        folder = self._out if out is None else out
        if folder is None:
            raise UsageError("a review keeps your answers in a folder; name one, as in found.review('out')")
        is_taught = "examples.csv" in self._files or "names.toml" in self._files
        if is_taught and (self._out is None or os.path.realpath(folder) != os.path.realpath(self._out)):
            self.save(folder)
        return Review(job.again({**job.options, "out": folder}), Teaching(), port, None)

    def eval(self, gold: Any, *, mapping: Any = None, compare: Any = None) -> Evaluation:
        """Scores these labels against gold senses. See `senseflow.eval`."""
        return evaluate(gold, self, mapping, compare)

    def plot(
        self, target: str | None = None, *, share: bool = True, topics: bool = False, ax: Axes | None = None
    ) -> Axes:
        """Draws a target's senses over time with Matplotlib, and returns the axes.

        Parameters
        ----------
        target
            It may be left out if there is only one.
        share
            Whether the bars show each period's shares, or else its numbers of posts.
        topics
            Whether to divide the posts by topic, and not by sense.
        ax
            The axes to draw on, in place of a new figure.
        """
        known = [entry["target"] for entry in self._senses_file["targets"]]
        matches = [name for name in known if target is None or name.lower() == target.lower()]
        if len(matches) != 1:
            raise UsageError(f"`target` must be one of {', '.join(map(repr, known[:20]))}")
        trends = _tables.converted(self._arrow_table("topic_trends" if topics else "trends"), "pandas")
        return plot_trend(trends, matches[0], "topic" if topics else "sense", share, ax)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the folder that the command line writes and reads, with examples.csv and names.toml if taught.

        It replaces earlier results, and no other file. If the folder has answers or names that these results
        lack, it is refused, unless `overwrite` allows those to be lost.
        """
        _native.save_folder(self._files, folder, overwrite)

    def __repr__(self) -> str:
        return _display.as_text(self._senses_file["targets"])

    def _repr_html_(self) -> str:
        return _display.as_html(self._senses_file["targets"], self._files.get("report.html"))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"} | {"_job": None}

    @cached_property
    def _model(self) -> _native.Model:
        return _native.Model(self._file("model.bin"), self._files.get("names.toml"))

    @cached_property
    def _senses_file(self) -> dict[str, Any]:
        return dict(json.loads(self._file("senses.json")))

    def _file(self, name: str) -> bytes:
        if name not in self._files:
            raise UsageError(f"these results have no {name}")
        return self._files[name]

    def _files_of_table(self, name: str) -> list[str]:
        """The file of a table, or those of its parts if a cluster wrote them."""
        tables = [file for file in self._files if file.endswith((".csv", ".parquet", ".jsonl", ".key"))]
        tables = [file for file in tables if file != "events.jsonl"]
        files = [file for file in tables if name in (file, file.split(".")[0].split("-")[0])]
        if files:
            return files
        if name in ("trends", "shifts", "topic_trends", "topic_shifts") and "trends.csv" not in tables:
            raise UsageError("the posts have no times; name their column with `time_column`")
        raise UsageError(f"there is no table {name!r}; these results have {', '.join(tables)}")

    def _arrow_table(self, name: str) -> Any:
        return pa.concat_tables(_tables.read_file(file, self._files[file]) for file in self._files_of_table(name))

    def _label_table(self, source: Source, options: dict[str, Any], progress: bool | None) -> Any:
        """The labels as Arrow, with the rows' positions in the first column."""
        taken_over: dict[str, Any] = {
            name: column for name, column in self._column_options.items() if column in source.names
        }
        column = self._model.target_column
        if column is not None and column.lower() not in map(str.lower, source.names) and "target_column" not in options:
            # These posts do not name their targets, as those of the run did.
            taken_over["match_text"] = True
        with Bar(progress, reads_files=False) as bar:
            batches, notes = self._model.label_table(source, spelled(taken_over | options), bar)
        warn(notes)
        return _tables.imported(batches)

    def _questions_on(self, source: Source, rows: list[int | None]) -> Any:
        questions = self._arrow_table("questions")
        if source.library == "pandas" and None in rows:
            # A state asks about earlier posts too, which are on no row of this frame.
            return _tables.converted(questions, "pandas").set_index("id", drop=False).rename_axis(None)
        return source.on_rows(questions.add_column(0, "index", pa.array(rows, pa.int64())))

    def _target_options(self) -> dict[str, Any]:
        """The option that has a run take the same targets."""
        if self._model.target_column is not None:
            return {"target_column": self._model.target_column}
        if "top" in self.settings:
            return {"top": self.settings["top"]}
        return {"targets": [entry["target"] for entry in self._senses_file["targets"]]}

    def _require_job(self, verb: str) -> Job:
        if self._job is None:
            raise UsageError(
                f"results that were loaded or unpickled lack their posts, so they cannot be {verb}; "
                "call `run` or `review` on the posts, with their saved folder as `out`"
            )
        return self._job

    def _labels_for_eval(self) -> ResultLabels:
        files = self._files_of_table("labels")
        by_id = (files[0], self._files[files[0]]) if len(files) == 1 else self._arrow_table("labels")
        return ResultLabels(by_id, None if self._rows is None else self.labels, self._rows, self._is_positional)

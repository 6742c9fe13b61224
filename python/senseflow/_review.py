"""Reading and correcting senses in the browser."""

from __future__ import annotations

import atexit
import html
import os
from collections.abc import Iterable
from types import TracebackType
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import warn
from ._job import Job
from ._options import settled, spelled, with_keywords
from ._progress import Bar
from ._sources import as_posts
from ._teaching import Teaching, divide

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._result import Result

TARGET_OPTIONS = ("targets", "target", "targets_file", "target_column", "top", "config")


class Review:
    """A live report, served on 127.0.0.1 until `close`, the end of a `with` block or the end of Python."""

    def __init__(self, job: Job, teaching: Teaching, port: int | None, progress: bool | None) -> None:
        self._job = job
        with Bar(progress, reads_files=isinstance(job.posts, list)) as bar:
            self._server = _native.Server(job.posts, spelled({**job.options, "port": port}), teaching, bar)
        atexit.register(self._server.close)
        warn(self._server.notes)

    @property
    def url(self) -> str:
        """The page's address. Its token lets anyone on this machine read the posts while the review is open."""
        return self._server.address

    def close(self) -> None:
        """Stops serving. Every answer is in the folder by then."""
        atexit.unregister(self._server.close)
        self._server.close()

    def result(self) -> Result:
        """Closes the review, and returns the results with all that it has taught, on the frame's index."""
        from ._result import Result

        self.close()
        job, out = self._job.again(self._job.options), self._job.options.get("out")
        if job.command == "run" and not any(name in job.options for name in TARGET_OPTIONS) and out is not None:
            job = job.again(job.options | Result._of_files(_native.read_folder(out))._target_options())
        return Result._of_job(job, Teaching(), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<senseflow.Review at {self.url}>"

    def _repr_html_(self) -> str:
        link = f'<a href="{html.escape(self.url)}" target="_blank" rel="noreferrer">Open the review</a>'
        return f"<p>{link}. Every answer is saved at once. When you are done, call <code>result()</code>.</p>"


@with_keywords("review")
def review(
    data: Any = None,
    targets: str | Iterable[str] | None = None,
    *,
    out: str | os.PathLike[str],
    port: int | None = None,
    examples: Any = None,
    names: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Review:
    """Serves the report live, to read all posts, answer questions and name senses. It returns at once.

    >>> session = senseflow.review(frame, targets=["ford"], out="out")
    >>> session.url
    >>> found = session.result()

    Parameters
    ----------
    data, targets, examples, names, progress
        As for `run`. Without targets, it takes those of the results in `out`.
    out
        The folder for the results, and for your answers and names.
    port
        The port to listen at. By default it is any free one.
    """
    teaching, options = divide(examples, names, settled({"targets": targets, "out": out, **options}))
    return Review(Job("update" if "state" in options else "run", as_posts(data), options), teaching, port, progress)

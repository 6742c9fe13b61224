"""The progress bar."""

from __future__ import annotations

import sys
import time
from types import TracebackType
from typing import TYPE_CHECKING, NoReturn

from tqdm import tqdm

if TYPE_CHECKING:
    from typing_extensions import Self

# A call that ends sooner shows no bar, unless one was asked for.
DELAY_SECONDS = 0.5


class Bar:
    """Shows a job's stages on standard error: by default, only in a terminal or a notebook."""

    def __init__(self, progress: bool | None, reads_files: bool) -> None:
        self._progress = progress
        self._reading_unit = "B" if reads_files else " posts"
        self._started = time.monotonic()
        self._stage = ""
        self._bar: tqdm[NoReturn] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._close()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if not self._is_shown():
            return
        if self._bar is None or stage != self._stage:
            self._close()
            is_reading = stage == "reading"
            self._stage = stage
            self._bar = tqdm(
                desc=stage,
                total=total,
                initial=done,
                unit=self._reading_unit if is_reading else " targets",
                unit_scale=is_reading,
                bar_format=None if total or is_reading else "{desc} [{elapsed}]",
                miniters=0,
                leave=False,
            )
        self._bar.update(done - self._bar.n)

    def _is_shown(self) -> bool:
        if self._progress is not None:
            return self._progress
        is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        is_watched = is_notebook or (sys.stderr is not None and sys.stderr.isatty())
        return is_watched and time.monotonic() - self._started > DELAY_SECONDS

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

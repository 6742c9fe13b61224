"""Exceptions and warnings, which speak of Python's arguments where the library speaks of options."""

import inspect
import re
import warnings
from collections.abc import Iterable

# An option as the library or clap names it: `--top`, `--top N` or `'--top <N>'`.
OPTION = re.compile(r"""(?<![\w"-])(['`]?)--([a-z][a-z-]*[a-z])(?: <[A-Z=]+>| [A-Z]+\b|\[=<BOOL>\])?\1(?![\w"])""")
# A place in a table in memory, whose rows the library counts from 1.
PLACE = re.compile(r"(?<![\w/\"])(?:table|(`\w+`)):(\d+)")


def in_python_terms(message: str) -> str:
    """A message of the library, with keywords in place of options, and with rows counted from 0."""

    def keyword(match: re.Match[str]) -> str:
        return "`targets`" if match[2] == "target" else f"`{match[2].replace('-', '_')}`"

    def row(match: re.Match[str]) -> str:
        return f"row {int(match[2]) - 1}" + (f" of {match[1]}" if match[1] else "")

    if message.startswith("no column"):
        # No file is named, so this is about a frame, whose columns go only by their names.
        message = message.replace(", or its number from 1,", "")
    return PLACE.sub(row, OPTION.sub(keyword, message))


class SenseflowError(Exception):
    """Any error of senseflow's own. A file that cannot be read or written raises `OSError`."""

    def __init__(self, message: str) -> None:
        super().__init__(in_python_terms(message))


class UsageError(SenseflowError, ValueError):
    """The arguments ask for something impossible, or a table cannot be read."""


class JobError(SenseflowError, RuntimeError):
    """The posts or the state do not allow the job to finish. Earlier results and state are intact."""


class SenseflowWarning(UserWarning):
    """The call succeeded, but some input was left out or had no effect."""


def warn(notes: Iterable[str]) -> None:
    """Issues each note as a warning on the caller's own line."""
    for note in notes:
        frame, level = inspect.currentframe(), 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(in_python_terms(note), SenseflowWarning, stacklevel=level)

"""A call of `run` or `update`, kept so that it can be made again with more teaching."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from . import _native
from ._options import spelled
from ._progress import Bar
from ._sources import Source
from ._teaching import Teaching

# The options that do something once, and that a call is not made again with.
ONE_OFF = ("refit", "remove", "drop_target", "unset", "force")


@dataclass(frozen=True)
class Job:
    """The posts and options of a call."""

    command: Literal["run", "update"]
    posts: Source | list[str]
    options: dict[str, Any]
    remove_ids: list[str] = field(default_factory=list)
    is_repeat: bool = False

    def carry_out(self, teaching: Teaching, progress: bool | None) -> _native.Outcome:
        """Makes the call."""
        with Bar(progress, reads_files=isinstance(self.posts, list)) as bar:
            if self.command == "run":
                outcome = _native.run(self.posts, spelled(self.options), teaching, bar)
            else:
                outcome = _native.update(self.posts, spelled(self.options), teaching, self.remove_ids, bar)
        if self.is_repeat:
            # Teaching is meant to keep the named senses, so the advice on finding them afresh is no news.
            outcome["notes"] = [note for note in outcome["notes"] if "--refit" not in note]
        return outcome

    def again(self, options: dict[str, Any]) -> Job:
        """The same call with these options. A state has the posts of files already."""
        has_posts = self.command == "update" and isinstance(self.posts, list)
        options = {keyword: value for keyword, value in options.items() if keyword not in ONE_OFF}
        return Job(self.command, [] if has_posts else self.posts, options, is_repeat=True)

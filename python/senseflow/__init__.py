"""Finds the senses of words in posts, and labels every post.

    import senseflow

    found = senseflow.run(frame, targets=["ford", "mars"])
    found.senses                                # a row for each sense
    frame.join(found.labels)                    # a row for each post and target
    found.label(["Bruno Mars wins a Grammy"])   # new posts
    found.save("out")                           # the folder that the command line writes and reads

Keyword arguments are the command line's options: see `help(senseflow.run)`.
"""

import atexit

from . import _native
from ._calls import load, run, update
from ._errors import JobError, SenseflowError, SenseflowWarning, UsageError
from ._estimator import SenseInducer
from ._evaluation import Evaluation, eval
from ._result import Result
from ._review import Review, review

__version__ = _native.VERSION
__all__ = [
    "Evaluation",
    "JobError",
    "Result",
    "Review",
    "SenseInducer",
    "SenseflowError",
    "SenseflowWarning",
    "UsageError",
    "eval",
    "load",
    "review",
    "run",
    "update",
]

# A job that Ctrl-C stopped may still be removing its temporary files.
atexit.register(_native.wait_for_cancelled)

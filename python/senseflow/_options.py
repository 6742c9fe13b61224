"""Keyword arguments. The library defines, checks and describes them; this only spells their values."""

import datetime
import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

import numpy as np

from . import _native
from ._errors import in_python_terms

Function = TypeVar("Function", bound=Callable[..., Any])


def spelled(options: Mapping[str, Any]) -> dict[str, str | bool | list[str]]:
    """The options that are not None, as strings, flags and lists of strings."""
    keywords: dict[str, str | bool | list[str]] = {}
    for keyword, value in options.items():
        if value is None:
            continue
        name = "target" if keyword == "targets" else keyword
        if name in keywords:
            raise TypeError("give `targets` or `target`, not both")
        if isinstance(value, bool | np.bool_):
            keywords[name] = bool(value)
        elif is_list(value):
            items = [_spelled(keyword, item) for item in value]
            keywords[name] = sorted(items) if isinstance(value, set | frozenset) else items
        else:
            keywords[name] = _spelled(keyword, value)
    return keywords


def is_list(value: object) -> bool:
    """Whether a value is several values."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def settled(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options that can be kept for a later call: a generator is spent by then, and a list may have changed."""
    return {keyword: list(value) if is_list(value) else value for keyword, value in options.items()}


def _spelled(keyword: str, value: object) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, datetime.date):
        return value.isoformat()
    if value is None or isinstance(value, Iterable) or (isinstance(value, float) and np.isnan(value)):
        raise TypeError(f"`{keyword}` cannot take {value!r:.80}")
    return str(value)


def with_keywords(call: Literal["run", "update", "review", "label"]) -> Callable[[Function], Function]:
    """Adds the library's options to a function's docstring and signature, for `help` and for completion."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        options = [(name, text) for name, text in _native.keywords(call) if name not in signature.parameters]
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Other Parameters", "----------------"]
        for name, text in options:
            lines += [name, textwrap.indent(textwrap.fill(in_python_terms(text), 100), "    ")]
            own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None))
        function.__doc__ = "\n".join(lines)
        function.__dict__["__signature__"] = signature.replace(parameters=[*own, rest])
        return function

    return describe

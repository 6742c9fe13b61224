"""A target's senses over time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._errors import UsageError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Smaller senses than these are drawn as one.
MOST_SERIES = 8
# Okabe and Ito's colours, which the colour-blind can tell apart, with a wine red in place of their black.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#882255"]
OTHERS = "#bbbbbb"


def plot_trend(trends: pd.DataFrame, target: str, level: str, share: bool, ax: Axes | None) -> Axes:
    """Draws a stacked bar for each period of `trends`, divided by the `level` "sense" or "topic"."""
    try:
        from matplotlib import dates, pyplot, ticker
    except ImportError as error:
        raise ImportError("`plot` needs Matplotlib: pip install matplotlib") from error

    rows = trends[(trends["target"] == target) & trends[level].notna()]
    if rows.empty:
        raise UsageError(f"no post of {target!r} has both a time and a {level}")
    posts = rows.pivot_table(index="period", columns=level, values="posts", aggfunc="sum", fill_value=0)
    heights = posts.div(posts.sum(axis=1), axis=0) if share else posts
    by_size = list(posts.sum().sort_values(ascending=False, kind="stable").index)
    names = dict(zip(rows[level], rows["name"], strict=True))
    series: list[tuple[str, Any, str]] = [
        (f"{key}: {names[key]}", heights[key], colour) for key, colour in zip(by_size, COLOURS, strict=False)
    ]
    if len(by_size) > MOST_SERIES:
        series.append((f"{len(by_size) - MOST_SERIES} more", heights[by_size[MOST_SERIES:]].sum(axis=1), OTHERS))

    if ax is None:
        _, ax = pyplot.subplots(figsize=(9, 3.8), layout="constrained")
    starts = posts.index.to_numpy("datetime64[D]")
    all_starts = np.unique(trends["period"].to_numpy("datetime64[D]")).astype(int)
    days = np.diff(all_starts).min() if len(all_starts) > 1 else 1
    bottom = np.zeros(len(starts))
    for label, values, colour in series:
        values = values.to_numpy(float)
        ax.bar(starts, values, 0.92 * days, bottom, align="edge", color=colour, label=label)
        bottom = bottom + values

    locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    if share:
        ax.set_ylim(0, 1)
        ax.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    ax.set_ylabel("share of labelled posts" if share else "posts")
    ax.spines[["top", "right"]].set_visible(False)
    # Names are the posts' own words, in which a dollar sign starts no formula.
    ax.set_title(f"{level.capitalize()}s of “{target}”", loc="left", parse_math=False)
    for text in ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False).get_texts():
        text.set_parse_math(False)
    return ax

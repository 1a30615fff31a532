"""Estimates with their intervals, one to a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes


def draw_intervals(axes: Axes, value: Any, low: Any, high: Any, *, colour: Any) -> Any:
    """Gives a handle for a legend. An interval with no bound runs to the edge of the rest."""
    rows = np.arange(len(value))
    dots = axes.scatter(value, rows, s=22, color=colour, zorder=3)
    bounds = np.array([low, high], float)
    known = np.concatenate([np.asarray(value, float), *bounds])
    if len(known := known[np.isfinite(known)]):
        bounds = bounds.clip(known.min(), known.max())
    axes.hlines(rows, bounds[0], bounds[1], color=colour, linewidth=1.6)
    return dots


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """From the top down, with the names taken literally."""
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)

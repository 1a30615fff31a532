"""Learning curves: means with 95% bands over runs, or one run smoothed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import NDArray

from tdkit.experiments.intervals import mean_interval
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, MUTED, caption, legend
from tdkit.show.wording import label, number

_FEWEST_POINTS, _MOST_POINTS = 25, 1000
_CALM = 500  # returns behind a point
_LONG_RUN = 5000  # episodes; past this, the learning is over too early to see on a linear axis
_OPENING = 0.05  # the share of a curve that may run off the scale


def draw_bands(
    axes: Axes,
    positions: NDArray[Any],
    samples: Mapping[str, Floats],
    *,
    clipped: bool,
    pool: int = 1,
) -> None:
    """A line and a band for each name, from its (runs, bins) samples, `pool` bins a point."""
    starts = np.arange(0, len(positions), max(pool, -(-len(positions) // _MOST_POINTS)))
    x = positions[np.append(starts[1:], len(positions)) - 1]
    entries, means = [], []
    for colour, (name, runs) in zip(COLOURS, samples.items(), strict=False):
        mean, low, high = mean_interval(_pooled(runs, starts))
        known = ~np.isnan(mean)
        marker = "o" if known.sum() == 1 else ""
        axes.fill_between(x[known], low[known], high[known], color=colour, alpha=0.25, linewidth=0)
        (line,) = axes.plot(x[known], mean[known], color=colour, linewidth=1.2, marker=marker)
        entries.append((line, label(name) + ("" if known.any() else " (no data)")))
        means.append(mean[known])
    _count_along(axes, x[-1])
    if clipped:
        _clip_opening(axes, means)
    legend(axes, entries, loc="best")


def calming_pool(runs: int, bins: int) -> int:
    """How many bins of returns to a point, so that noise does not hide the curves."""
    return max(1, -(-bins // _MOST_POINTS), min(_CALM // runs, bins // _FEWEST_POINTS))


def draw_smoothed(axes: Axes, values: Floats, bin_size: int) -> None:
    """One run's moving mean, over its single episodes if they are few enough to see."""
    count = len(values)
    if not count:
        caption(axes, "No episode has ended")
        return
    if count * bin_size > _LONG_RUN:
        at = np.unique(np.geomspace(min(10, count), count, 400).astype(int)) - 1
        half = at // 4 + 2
        axes.set_xscale("log")
        caption(axes, "Moving mean, over a window that widens")
    else:
        at = np.arange(count)
        half = np.minimum(at, count // 40)
        axes.plot(at + 1, values, ".", color=COLOURS[0], alpha=0.3, markersize=5, markeredgewidth=0)
        _count_along(axes, count)
        window = 2 * (count // 40) + 1
        caption(axes, "Each episode" + (f", and a moving mean of {window}" if window > 1 else ""))
    first, last = np.maximum(at - half, 0), np.minimum(at + half + 1, count)
    sums = np.append(0.0, np.cumsum(values))
    smooth = (sums[last] - sums[first]) / (last - first)
    axes.plot((at + 1) * bin_size, smooth, color=COLOURS[0], linewidth=1.5)
    _clip_opening(axes, [smooth])


def all_alike(curves: Sequence[Floats]) -> bool:
    """Whether every episode had the same value, so that a curve of them would say nothing."""
    ends = np.array([f.reduce(c, None, initial=np.nan) for c in curves for f in (np.fmin, np.fmax)])
    return len(np.unique(ends[~np.isnan(ends)])) == 1


def _pooled(runs: Floats, starts: NDArray[Any]) -> Floats:
    """Each run's means over groups of bins, so that intervals are still over runs."""
    known = ~np.isnan(runs)
    sums = np.add.reduceat(np.where(known, runs, 0.0), starts, axis=1)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.add.reduceat(known, starts, axis=1, dtype=np.int64))


def _count_along(axes: Axes, end: float) -> None:
    axes.set_xlim(0, end * 1.02)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def _clip_opening(axes: Axes, curves: Sequence[Floats]) -> None:
    """Let the first episodes run off the scale, where they would flatten all the others."""
    whole = np.concatenate(curves)
    rest = np.concatenate([curve[int(_OPENING * len(curve)) :] for curve in curves])
    if not len(rest) or not 0 < 3 * np.ptp(rest) < np.ptp(whole):
        return
    span = np.ptp(rest)
    low = max(whole.min() - 0.1 * span, rest.min() - 0.25 * span)
    high = min(whole.max() + 0.1 * span, rest.max() + 0.25 * span)
    axes.set_ylim(low, high)
    furthest = whole.min() if low - whole.min() > whole.max() - high else whole.max()
    axes.annotate(
        f"Starts off the scale, reaching {number(furthest, 3)}".replace("-", "\N{MINUS SIGN}"),
        (1, 0),
        (0, -42),
        "axes fraction",
        "offset points",
        ha="right",
        fontsize=7,
        color=MUTED,
    )

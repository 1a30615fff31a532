"""The kinds of panel that the figures share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

import tdkit as td
from tdkit.experiments.intervals import mean_interval
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, caption, legend
from tdkit.show.plots.curves import draw_bands

PANEL = 6.6, 3.9  # inches
BESIDE = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
_LONGEST_ROUTE = 200


def draw_curves(axes: Axes, x: Any, samples: Mapping[str, Floats], **settings: Any) -> None:
    """Learning curves from (runs, points) samples. `settings` are those of the axes."""
    draw_bands(axes, np.asarray(x), samples, clipped=False)
    axes.set(**{"xlabel": "Episode"} | settings)
    caption_runs(axes, len(next(iter(samples.values()))))


def draw_band(axes: Axes, x: Any, runs: Floats, colour: Any, **style: Any) -> Any:
    """One mean and its band, in a style of the caller's. Gives a handle for a legend."""
    mean, low, high = mean_interval(runs)
    axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
    return axes.plot(x, mean, color=colour, linewidth=1.4, **style)[0]


def caption_runs(axes: Axes, runs: int) -> None:
    caption(axes, f"Mean of {runs:,} runs, with 95% bands")


def draw_routes(axes: Axes, task: str, policies: Mapping[str, Any]) -> None:
    """The way that each policy takes across a map whose moves are certain."""
    grid = td.solve(task).mdp.grid
    assert grid is not None
    fills = {"C": "#777777", "S": "#F7E7A6", "G": "#F7E7A6"}
    colours = [[to_rgb(fills.get(cell, "#F0F0F0")) for cell in row] for row in grid.cells]
    axes.pcolormesh(np.array(colours), edgecolors="white", linewidth=1)
    for (row, column), cell in np.ndenumerate([list(row) for row in grid.cells]):
        if cell in "SG":
            axes.text(column + 0.07, row + 0.93, cell, fontsize=9, fontweight="bold")
    entries = []
    for at, (name, policy) in enumerate(policies.items()):
        log = td.simulate(task, policy, episodes=1, limit=_LONGEST_ROUTE)
        states = np.append(log["state"], log["next_state"].iloc[-1])
        rows, columns = np.divmod(states, len(grid.cells[0]))
        centre = 0.5 + 0.12 * at  # routes that share a stretch stay apart
        (line,) = axes.plot(columns + centre, rows + centre, ".-", color=COLOURS[at], linewidth=2)
        outcome = f"{len(log)} steps" if log["terminated"].any() else "never arrives"
        entries.append((line, f"{name}: {outcome}"))
    axes.set(aspect="equal", ylim=(len(grid.cells), 0))
    axes.set_axis_off()
    legend(axes, entries, loc="upper center", bbox_to_anchor=(0.5, 0))

"""Values and greedy actions over continuous states of one or two dimensions."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from tdkit.experiments.run import Run
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, caption, legend
from tdkit.show.wording import label

_POINTS = 100  # along each dimension


def surface_sizes(run: Run) -> list[tuple[float, float]]:
    """A size for each panel that `draw_surface` fills. There are none without a bounded plane."""
    sides = _sides(run)
    return [(4.4, 3.6)] * (2 if len(sides) == 2 and not run.method.predicts else bool(sides))


def draw_surface(row: list[Axes], run: Run) -> None:
    sides = _sides(run)
    points = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, len(sides))
    # A line at a time, because every point may have thousands of features.
    parts: list[Any] = [run.surface(line) for line in np.split(points, len(points) // _POINTS)]
    v, values = np.array([part[0] for part in parts]), row[0]
    caption(values, "Learned value")
    if len(sides) == 1:
        values.plot(sides[0], v[0], color=COLOURS[0])
        values.set(xlabel="Observation", ylabel="Value")
        return
    values.figure.colorbar(values.pcolormesh(*sides, v, rasterized=True), ax=values)
    if len(row) > 1:
        _draw_actions(row[1], run, sides, points, np.array([part[1] for part in parts]))
    for axes in row:
        axes.set(xlabel="Observation[0]", ylabel="Observation[1]")


def _draw_actions(axes: Axes, run: Run, sides: list[Floats], points: Floats, actions: Any) -> None:
    caption(axes, "Greedy action, visited or not")
    taken, firsts, places = np.unique(actions, return_index=True, return_inverse=True)
    if len(taken) > len(COLOURS):
        mesh = axes.pcolormesh(*sides, actions, cmap=colormaps["turbo"], rasterized=True)
        axes.figure.colorbar(mesh, ax=axes)
        return
    colours = COLOURS[: len(taken)]
    places = places.reshape(actions.shape)
    axes.pcolormesh(*sides, places, cmap=ListedColormap(list(colours)), rasterized=True)
    names = [label(run.act(points[first])) for first in firsts]
    entries = [(Patch(color=colour), name) for colour, name in zip(colours, names, strict=True)]
    legend(axes, entries, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1)


def _sides(run: Run) -> list[Floats]:
    """The middles of equal cells along each dimension."""
    basis = run.setup.layout.basis
    assert basis is not None
    assert basis.low is not None
    assert basis.high is not None
    if len(basis.low) > 2 or not (np.abs([basis.low, basis.high]) < 1e30).all():
        return []
    shares = (np.arange(_POINTS) + 0.5) / _POINTS
    return [low + shares * (high - low) for low, high in zip(basis.low, basis.high, strict=True)]

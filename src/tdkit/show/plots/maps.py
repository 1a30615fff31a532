"""Values as colours on a grid, with the policy as arrows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import NDArray

from tdkit.show.plots.canvas import legend
from tdkit.show.values import LANDMARKS, Values
from tdkit.show.wording import number
from tdkit.tasks import Grid

_FILLS = {"G": "#F0C330", "H": "#1A1A1A", "C": "#B5482A", "#": "#8C8C8C"}
_START = "#CC2F8A"
_MOST_ARROWS = 32  # along a side
_MOST_NUMBERS = 14  # along a side
_MOST_MARKS = 100  # starts or goals


def map_size(grid: Grid) -> tuple[float, float]:
    """The inches that a map takes, with its scale and key."""
    rows, columns = len(grid.cells), len(grid.cells[0])
    cell = min(0.6, 6.0 / columns, 5.0 / rows)
    return max(cell * columns, 2.5) + 1.4, max(cell * rows, 1.2) + 1.0


def draw_map(axes: Axes, values: Values, grid: Grid) -> None:
    shape = len(grid.cells), len(grid.cells[0])
    letters = np.frombuffer("".join(grid.cells).encode(), "S1").reshape(shape)
    v = np.full(shape, np.nan)
    v.flat[values.shown] = values.v[values.shown]
    fills, key = np.zeros((*shape, 4), np.float32), []
    for letter, name in LANDMARKS.items():
        if (here := letters == letter.encode()).any():
            v[here], fills[here] = np.nan, to_rgba(_FILLS[letter])
            key.append((Patch(color=_FILLS[letter]), name))
    image = axes.imshow(v, cmap="GnBu", interpolation="nearest")
    axes.imshow(fills, interpolation="nearest")
    scale = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label="Value")
    scale.ax.tick_params(labelsize=8)
    ink = np.where(np.ma.filled(image.norm(np.nan_to_num(v)), 0) > 0.72, "white", "#1A1A1A")
    numbered = max(shape) <= _MOST_NUMBERS
    if numbered:
        _write_numbers(axes, v, ink, lowered=values.policy is not None)
    if values.policy is not None:
        moves = np.array(grid.moves)[values.policy.reshape(shape)]
        _draw_arrows(axes, moves, ~np.isnan(v), ink, raised=numbered)
    key += _mark_ends(axes, values, letters)
    _frame(axes, shape)
    under = axes.transAxes + ScaledTranslation(0, -0.2, axes.figure.dpi_scale_trans)
    placing = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": under}
    legend(axes, key, ncols=len(key) or 1, handlelength=1, columnspacing=1.2, **placing)


def _write_numbers(axes: Axes, v: NDArray[Any], ink: NDArray[Any], lowered: bool) -> None:
    for row, column in np.argwhere(~np.isnan(v)):
        text = number(v[row, column], 3 if abs(v[row, column]) >= 0.1 else 2)
        style: Any = {"ha": "center", "va": "center", "fontsize": 7, "color": ink[row, column]}
        axes.text(column, row + 0.29 * lowered, text, **style)


def _draw_arrows(
    axes: Axes, moves: NDArray[Any], acts: NDArray[Any], ink: NDArray[Any], raised: bool
) -> None:
    """An arrow in each cell or, on a large map, in an even sample of cells."""
    stride = -(-max(acts.shape) // _MOST_ARROWS)
    rows, columns = np.nonzero(acts[::stride, ::stride])
    rows, columns = rows * stride, columns * stride
    length = 0.45 if raised else 0.7 * stride
    axes.quiver(
        columns,
        rows - 0.12 * raised,
        moves[rows, columns, 1] * length,
        moves[rows, columns, 0] * length,
        color=ink[rows, columns].tolist(),
        angles="xy",
        scale_units="xy",
        units="xy",
        scale=1,
        width=length / 9,
        pivot="middle",
        headwidth=4,
        headlength=4,
        headaxislength=3.6,
    )
    if stride > 1:
        axes.set_title(f"An arrow every {stride} cells", fontsize=8, loc="right")


def _mark_ends(axes: Axes, values: Values, letters: NDArray[Any]) -> list[tuple[Any, str]]:
    """Outline the starts, and on a large map the goals, whose cells are too small to see."""
    assert values.model is not None
    starts = np.argwhere(values.model.start.reshape(letters.shape))
    goals = np.argwhere(letters == b"G")
    radius = max(0.47, max(letters.shape) / 100)
    corners = radius * np.array([[-1, -1, 1, 1, -1], [-1, 1, 1, -1, -1]])
    for cells, colour in (starts, _START), (goals if radius > 0.47 else goals[:0], _FILLS["G"]):
        for row, column in cells if len(cells) <= _MOST_MARKS else ():
            outline = column + corners[0], row + corners[1]
            axes.plot(*outline, color=colour, linewidth=1.8, clip_on=False, zorder=3)
    start = Patch(facecolor="none", edgecolor=_START, linewidth=1.8)
    return [(start, "start")] if len(starts) <= _MOST_MARKS else []


def _frame(axes: Axes, shape: tuple[int, int]) -> None:
    axes.grid(False)
    axes.set(xlim=(-0.5, shape[1] - 0.5), ylim=(shape[0] - 0.5, -0.5))
    axes.spines[:].set(visible=True, color="#BBBBBB")
    axes.tick_params(length=0, labelsize=8)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    if max(shape) <= _MOST_ARROWS:
        lines: Any = {"color": "white", "linewidth": 0.6}
        axes.hlines(np.arange(1, shape[0]) - 0.5, -0.5, shape[1] - 0.5, **lines)
        axes.vlines(np.arange(1, shape[1]) - 0.5, -0.5, shape[0] - 0.5, **lines)

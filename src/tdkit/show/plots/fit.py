"""The figure of a fit: each state's value, and how well each estimate predicts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from tdkit.logs.fits import Fit
from tdkit.show.frames import labels
from tdkit.show.plots.canvas import COLOURS, MUTED, caption, legend, panels
from tdkit.show.plots.intervals import draw_intervals, name_rows
from tdkit.show.summaries.fit import held_out_errors, most_visited, title
from tdkit.show.wording import label, number

_MOST_ROWS = 30


def plot(fit: Fit) -> Figure:
    keys = fit.state_keys.shape[1]
    rows = most_visited(fit.table, _MOST_ROWS).sort_values("value", ascending=False)
    parts = [labels(column) for _, column in rows.iloc[:, :keys].items()]
    names = [label(", ".join(key)) for key in zip(*parts, strict=True)]

    height = max(3.2, 1.8 + 0.2 * len(rows))
    sizes = [(5.6 + 0.07 * max(map(cell_len, names)), height)]
    figure, row = panels(title(fit), sizes + [(2.8, height)] * (fit.validation is not None))
    axes, at = row[0], np.arange(len(rows))
    value = draw_intervals(axes, rows["value"], rows["low"], rows["high"], colour=COLOURS[0])
    td = axes.scatter(rows["td"], at, s=110, marker="|", color=MUTED, linewidths=1)
    mc = axes.scatter(rows["mc"], at, s=24, marker="x", color=COLOURS[1], linewidths=1)
    entries = [(value, "value, with 95% interval"), (td, "TD"), (mc, "mean of complete returns")]
    name_rows(axes, names)
    axes.set_xlabel("Value")
    legend(axes, entries, loc="upper center", bbox_to_anchor=(0.5, -0.45 / (height - 1.2)), ncols=3)
    text = label(", ".join(map(str, fit.state_keys.columns)))
    if len(rows) < len(fit.table):
        text += f": the {len(rows)} most visited of {len(fit.table):,} states"
    caption(axes, text)
    if fit.validation is not None:
        _draw_errors(row[1], held_out_errors(fit.validation))
    return figure


def _draw_errors(axes: Axes, errors: dict[str, float]) -> None:
    colours = COLOURS[0], MUTED, COLOURS[1], "#BBBBBB"
    names = [name.replace(" ", "\n") for name in errors]
    bars = axes.bar(names, list(errors.values()), color=colours, width=0.65)
    axes.bar_label(bars, [number(error) for error in errors.values()], fontsize=8, padding=2)
    axes.grid(axis="x", visible=False)
    axes.tick_params(axis="x", labelsize=8)
    caption(axes, "RMS error on held-out returns")

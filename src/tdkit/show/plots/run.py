"""The figure of one run: its learning curve, and the values that it ended with."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tdkit.experiments.run import Run
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import panels
from tdkit.show.plots.curves import all_alike, draw_smoothed
from tdkit.show.plots.states import draw_values, values_size
from tdkit.show.plots.surface import draw_surface, surface_sizes
from tdkit.show.summaries.run import title
from tdkit.show.values import Values

_CURVE = 5.2, 3.6  # inches


def plot(run: Run) -> Figure:
    if run.continuous:
        figure, (curve, *row) = panels(title(run), [_CURVE, *surface_sizes(run)])
        if row:
            draw_surface(row, run)
    else:
        values = Values.of_run(run)
        figure, (curve, states) = panels(title(run), [_CURVE, values_size(values)])
        draw_values(states, values, None if values.grid else _exact(run))
    _draw_curve(curve, run)
    return figure


def _draw_curve(curve: Axes, run: Run) -> None:
    if run.method.predicts:
        measure, series = "RMS TD error", run.td_errors
    elif all_alike([run.returns]):
        measure, series = "Steps per episode", run.lengths
    else:
        measure, series = "Return per episode", run.returns
    draw_smoothed(curve, series, run.bin_size)
    curve.set(xlabel="Episode", ylabel=measure)


def _exact(run: Run) -> Floats | None:
    if run.answers is None:
        return None
    if run.method.predicts:
        return run.answers.policy_values
    return run.answers.optimum.v if run.answers.optimum else None

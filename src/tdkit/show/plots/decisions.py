"""The figure of a policy's estimated start value, beside the logging policy's."""

from matplotlib.figure import Figure

from tdkit.logs.decisions import Evaluation, Improvement
from tdkit.show.plots.canvas import COLOURS, MUTED, caption, panels
from tdkit.show.plots.intervals import draw_intervals, name_rows
from tdkit.show.summaries.decisions import title


def plot(result: Evaluation | Improvement) -> Figure:
    rows = [("as logged", result.logged_value, result.logged_low, result.logged_high)]
    if isinstance(result, Evaluation):
        rows += result.table[["estimator", "value", "low", "high"]].itertuples(index=False)
    else:
        rows.append(("new policy", result.value, result.low, result.high))
    names, *estimates = zip(*rows, strict=True)
    figure, (axes,) = panels(title(result), [(7.0, 1.2 + 0.4 * len(rows))])
    draw_intervals(axes, *estimates, colour=[MUTED, *[COLOURS[0]] * (len(rows) - 1)])
    name_rows(axes, names)
    axes.set_xlabel("Start value")
    caption(axes, "With 95% intervals")
    return figure

"""The figure of a TD fixed point and a best fit, beside the exact values."""

import numpy as np
from matplotlib.figure import Figure

from tdkit.experiments.projection import Projection
from tdkit.show.plots.canvas import COLOURS, MUTED, legend, panels
from tdkit.show.summaries.projection import title


def plot(projection: Projection) -> Figure:
    figure, (axes,) = panels(title(projection), [(6.6, 3.9)])
    states = np.flatnonzero(projection.visits)
    entries = [(axes.plot(states, projection.v[states], "o", color=MUTED, mfc="none")[0], "exact")]
    fits = {"best fit": projection.best, "fixed point": projection.fixed_point}
    for colour, style, (name, fit) in zip(COLOURS, ("-", "--"), fits.items(), strict=False):
        if fit is not None:
            entries.append((axes.plot(states, fit.v[states], style, color=colour)[0], name))
    axes.set(xlabel="State index", ylabel="Value")
    legend(axes, entries, loc="best")
    return figure

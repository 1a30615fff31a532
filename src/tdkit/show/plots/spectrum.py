"""Squared bias, variance and their sum, from one-step TD to Monte Carlo."""

import numpy as np
from matplotlib.figure import Figure

from tdkit.exact.spectrum import BiasVariance
from tdkit.show.plots.canvas import COLOURS, STAR, SYMBOLS, caption, legend, panels
from tdkit.show.summaries.spectrum import title
from tdkit.show.wording import number

_CURVES = {
    "bias_squared": ("Bias²", COLOURS[1], 1.4),
    "variance": ("Variance", COLOURS[0], 1.4),
    "mse": ("Mean squared error", COLOURS[6], 2.0),
}


def plot(result: BiasVariance) -> Figure:
    figure, (axes,) = panels(title(result), [(6.6, 3.9)])
    x, joined = result.values, len(result.values)
    if result.setting == "n":
        # Monte Carlo has no place on the scale, so it stands apart, at the end of a dotted line.
        x, joined = np.log2(result.values), joined - 1
        span = np.ptp(x[:-1]) if joined > 1 else 1.0
        x[-1] = x[:-1].max(initial=0) + 0.18 * span
        ticks: list[int] = []
        for at in range(joined):
            if not ticks or x[at] - x[ticks[-1]] > span / 14:
                ticks.append(at)
        names = [number(value) for value in result.values[ticks]]
        axes.set_xticks(x[[*ticks, -1]], [*names, "Monte\nCarlo"])
        axes.set_xlabel("n")
    else:
        axes.set_xlabel(f"{SYMBOLS['lam']} (0 is one-step TD, and 1 is Monte Carlo)")
    entries, marker = [], "o" if len(x) <= 25 else ""
    for column, (name, colour, width) in _CURVES.items():
        y = result.table[column].to_numpy()
        (line,) = axes.plot(x[:joined], y[:joined], color=colour, lw=width, marker=marker, ms=3.5)
        if joined < len(x):
            axes.plot(x[-2:], y[-2:], ":o", color=colour, lw=width, ms=3.5, markevery=[-1])
        entries.append((line, name))
    least = int(result.table["mse"].argmin())
    entries.append((axes.plot(x[least], result.table["mse"].min(), **STAR)[0], "Least error"))
    axes.set_ylabel("Squared error of the target")
    caption(
        axes, f"Exact, weighted by visits; the estimate's RMS error is {number(result.error, 3)}"
    )
    legend(axes, entries, loc="best")
    return figure

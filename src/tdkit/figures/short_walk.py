"""Sutton and Barto's Example 6.2: TD(0) and Monte Carlo on the five-state walk."""

import numpy as np
from matplotlib.axes import Axes

import tdkit as td
from tdkit.figures.drawing import BESIDE, PANEL, caption_runs, draw_band
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import COLOURS, caption, legend, panels

# The error after 100 episodes, by step size.
PUBLISHED = {
    td.TD: {0.05: 0.034, 0.1: 0.055, 0.15: 0.070},
    td.MonteCarlo: {0.01: 0.096, 0.02: 0.077, 0.03: 0.086, 0.04: 0.095},
}


def td_and_monte_carlo(runs: int = 2000) -> Reproduction:
    title = "Example 6.2: TD(0) and Monte Carlo on a random walk"
    picture, (values, curves) = panels(title, [(3.4, PANEL[1]), (5.6, PANEL[1])])
    findings, entries = [], []
    for colour, (kind, published) in zip(COLOURS, PUBLISHED.items(), strict=False):
        for dashes, (alpha, error) in zip(("-", "--", "-.", ":"), published.items(), strict=False):
            name = f"{'TD' if kind is td.TD else 'MC'}, alpha {alpha}"
            study = td.compare("random-walk", {name: kind(alpha)}, runs=runs, episodes=100)
            errors = study.errors[name]
            findings.append(Finding.mean(f"{name}: final RMS error", errors[:, -1], error))
            entries.append((draw_band(curves, study.positions, errors, colour, ls=dashes), name))
    curves.set(xlabel="Episode", ylabel="RMS error", xlim=(0, 100), ylim=(0, 0.25))
    caption_runs(curves, runs)
    legend(curves, entries, **BESIDE)
    _draw_estimates(values)
    note = (
        "The published curves are means of 100 runs, and are noisy: the Monte Carlo errors for "
        "alpha 0.02 and up lie below those measured here. They match every-visit updates, not "
        "first-visit."
    )
    return Reproduction(picture, f"gamma 1, {runs:,} runs of 100 episodes", findings, [note])


def _draw_estimates(axes: Axes) -> None:
    states = np.arange(5)
    entries = [(axes.plot(states, td.evaluate("random-walk", "uniform").v, "k--")[0], "true")]
    for colour, episodes in zip(("#B5D7EC", "#56B4E9", COLOURS[0]), (1, 10, 100), strict=True):
        v = td.train("random-walk", td.TD(0.1), episodes=episodes).v
        entries.append((axes.plot(states, v, "o-", color=colour)[0], f"episode {episodes}"))
    axes.set(xlabel="State", ylabel="Value", xticks=states, xticklabels="ABCDE", ylim=(0, 1))
    caption(axes, "One run of TD(0), alpha 0.1")
    legend(axes, entries, loc="upper left")

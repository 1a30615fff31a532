"""Sutton and Barto's Figure 6.3: three control methods on the cliff, at every step size."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import BESIDE, PANEL, draw_band
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, caption, legend, panels

ALPHAS = [tenths / 10 for tenths in range(1, 11)]
METHODS = {"SARSA": td.Sarsa, "Q-learning": td.QLearning, "Expected SARSA": td.ExpectedSarsa}
# The mean return by step size, in the order of METHODS.
PUBLISHED: dict[str, dict[float, tuple[float | str, ...]]] = {
    "asymptotic": {0.1: (-22, -51, -21), 0.5: (-27, -51, -21), 1: ("off the chart", -51, -21)},
    "interim": {0.1: (-139, -150, -134), 0.5: (-71, -81, -56), 1: (-72, -75, -44)},
}


def step_sizes(runs: int = 1000, long_runs: int = 4) -> Reproduction:
    budgets = {"asymptotic": (long_runs, 100_000, "o-"), "interim": (runs, 100, "o:")}
    picture, (axes,) = panels("Figure 6.3: step sizes on the cliff", [(8, PANEL[1] + 0.4)])
    findings, entries = [], []
    for stage, (count, episodes, marks) in budgets.items():
        for at, name in enumerate(METHODS):
            returns = np.column_stack([_returns(name, alpha, count, episodes) for alpha in ALPHAS])
            style = {"marker": marks[0], "linestyle": marks[1], "markersize": 3.5}
            line = draw_band(axes, ALPHAS, returns, COLOURS[at], **style)
            entries.append((line, f"{name}, {stage}"))
            findings += [
                Finding.mean(f"{name}, {stage}, alpha {a}", returns[:, ALPHAS.index(a)], row[at])
                for a, row in PUBLISHED[stage].items()
            ]
    axes.set(xlabel="Step size, alpha", ylabel="Return per episode", ylim=(-160, 0), xticks=ALPHAS)
    caption(axes, "Means over 100 episodes (interim) and 100,000 (asymptotic), with 95% bands")
    legend(axes, entries, **BESIDE)
    setup = (
        f"gamma 1, epsilon 0.1; the mean return of {runs:,} runs of 100 episodes (interim), and of "
        f"{long_runs} runs of 100,000 (asymptotic). The book has 50,000 runs and 10."
    )
    return Reproduction(picture, setup, findings)


def _returns(name: str, alpha: float, runs: int, episodes: int) -> Floats:
    # One setting at a time, so that only one's long curves are in memory.
    study = td.compare("cliff", {name: METHODS[name](alpha, 0.1)}, runs=runs, episodes=episodes)
    return np.asarray(study.returns[name].mean(axis=1))

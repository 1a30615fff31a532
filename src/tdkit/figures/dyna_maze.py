"""Sutton and Barto's Figure 8.2: planning speeds Dyna-Q through a maze."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves
from tdkit.figures.reproduction import TEXT, Finding, Reproduction
from tdkit.show.plots.canvas import panels

# By planning steps: the length of episode 2, and the episodes needed to be near optimal.
PUBLISHED = {0: (830, 25), 5: (180, 5), 50: (38, 3)}
NEAR_OPTIMAL = 25  # steps; the book does not define it


def planning_steps(runs: int = 500) -> Reproduction:
    methods = {f"{steps} planning steps": td.DynaQ(0.1, 0.1, steps) for steps in PUBLISHED}
    study = td.compare("maze", methods, runs=runs, episodes=50)

    picture, (axes,) = panels("Figure 8.2: Dyna-Q in a maze", [PANEL])
    draw_curves(axes, study.positions, study.lengths, ylabel="Steps per episode", yscale="log")
    axes.set_yticks(ticks := [14, 25, 50, 100, 200, 400, 800], map(str, ticks))
    axes.minorticks_off()
    findings = [
        Finding.mean("Steps in episode 1", study.lengths["0 planning steps"][:, 0], 1700, TEXT)
    ]
    for name, (second, needed) in zip(methods, PUBLISHED.values(), strict=True):
        lengths = study.lengths[name]
        first_near = study.positions[np.argmax(lengths.mean(axis=0) <= NEAR_OPTIMAL)]
        findings += [
            Finding.mean(f"{name}: steps in episode 2", lengths[:, 1], second),
            Finding(f"{name}: first near-optimal episode", float(first_near), needed, TEXT),
        ]
    notes = [
        "Does not reproduce: a first episode of about 1,700 steps. That episode is a uniform "
        "random walk, whose mean is about half as long. The book's 30 runs also put episode 2 "
        "higher with 0 and 5 planning steps.",
        f"Near-optimal here means a mean of at most {NEAR_OPTIMAL} steps; the shortest way is 14.",
    ]
    return Reproduction(
        picture, f"gamma 0.95, alpha 0.1, epsilon 0.1, {runs:,} runs", findings, notes
    )

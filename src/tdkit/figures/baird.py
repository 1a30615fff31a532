"""Sutton and Barto's Figures 11.2 and 11.5: off-policy TD diverges, and TDC does not."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import COLOURS, caption, legend, panels

STEPS, STRIDE = 1000, 10
METHODS = {"TD": td.TD(0.01), "TDC": td.GradientTD(0.005, beta=0.05)}


def counterexample(runs: int = 200) -> Reproduction:
    study = td.compare("baird", METHODS, runs=runs, steps=STEPS)
    last = [td.train("baird", METHODS["TD"], steps=STEPS, seed=seed) for seed in range(runs)]

    title = "Figures 11.2 and 11.5: Baird's counterexample"
    picture, (*row, errors) = panels(title, [(3.2, PANEL[1])] * 2 + [(3.8, PANEL[1])])
    for axes, (name, method) in zip(row, METHODS.items(), strict=True):
        path = [td.train("baird", method, steps=1)]
        for _ in range(STEPS // STRIDE):
            path.append(path[-1].resume(steps=STRIDE))
        lines = axes.plot([run.steps for run in path], np.array([run.weights for run in path]))
        for line, colour in zip(lines, [COLOURS[7]] * 6 + [COLOURS[2], COLOURS[3]], strict=True):
            line.set(color=colour, linewidth=1.2)
        axes.set(xlabel="Step", ylabel="Weight")
        caption(axes, f"One run of {name}")
    legend(row[0], list(zip(lines[5:], ["w1 to w6", "w7", "w8"], strict=True)), loc="upper left")
    draw_curves(errors, study.positions, study.errors, xlabel="Step", ylabel="RMS error")
    errors.set_yscale("log")
    weights = np.array([run.weights for run in last])
    findings = [
        Finding.mean("TD: w8 after 1,000 steps", weights[:, 7], 320),
        Finding.mean("TDC: RMS error after 1,000 steps", study.errors["TDC"][:, -1], "under 2"),
    ]
    note = (
        "The book plots one run of each. The true values are all 0: TDC stays bounded, but its "
        "error falls very slowly from here, as in the book."
    )
    setup = f"gamma 0.99; TD with alpha 0.01; TDC with alpha 0.005 and beta 0.05; {runs:,} runs"
    return Reproduction(picture, setup, findings, [note])

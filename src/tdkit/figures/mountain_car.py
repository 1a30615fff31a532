"""Sutton and Barto's Figure 12.10: SARSA(lambda) with tiles on Mountain Car."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import BESIDE, PANEL, caption_runs, draw_band
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import COLOURS, legend, panels

ALPHAS = [0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6]
# By lambda: the steps per episode at alpha 1, and the fewest at any alpha.
PUBLISHED = {
    0: (235, 229),
    0.68: (211, 204),
    0.84: (196, 192),
    0.92: (183, 180),
    0.96: (184, 178),
    0.98: (186, 184),
    0.99: (198, 194),
}
LIMIT = 5000


def sarsa_lambda(runs: int = 20) -> Reproduction:
    picture, (axes,) = panels("Figure 12.10: SARSA(lambda) on Mountain Car", [(7.4, PANEL[1])])
    findings, entries, tiles = [], [], td.TileCoding(8, 8)
    for colour, (lam, (at_one, least)) in zip(COLOURS, PUBLISHED.items(), strict=False):
        methods = {str(alpha): td.Sarsa(alpha, 0, lam=lam, trace="replacing") for alpha in ALPHAS}
        study = td.compare(
            "mountain-car", methods, features=tiles, runs=runs, episodes=50, limit=LIMIT
        )
        steps = np.column_stack([study.lengths[one].mean(axis=1) for one in methods])
        steps[:, np.isnan(steps).any(axis=0)] = np.nan  # the survivors' mean would flatter
        best, name = int(np.nanargmin(steps.mean(axis=0))), f"lambda = {lam}"
        findings += [
            Finding.mean(f"{name}: steps at alpha 1", steps[:, ALPHAS.index(1)], at_one),
            Finding.mean(f"{name}: fewest, at alpha {ALPHAS[best]:g}", steps[:, best], least),
        ]
        entries.append((draw_band(axes, ALPHAS, steps, colour, marker="."), name))
    axes.set(xlabel="Step size, alpha (the book's alpha times 8)", ylim=(160, 300))
    axes.set_ylabel("Steps per episode, over the first 50")
    caption_runs(axes, runs)
    legend(axes, entries, **BESIDE)
    setup = (
        f"gamma 1, epsilon 0, replacing traces, 8 tilings of 8 x 8, at most {LIMIT:,} steps an "
        f"episode; {len(ALPHAS)} step sizes and {runs:,} runs, where the book has 100 runs"
    )
    return Reproduction(picture, setup, findings)

"""Sutton and Barto's Example 6.5: SARSA on the windy grid."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves, draw_routes
from tdkit.figures.reproduction import TEXT, Finding, Reproduction
from tdkit.show.plots.canvas import caption, panels

STEPS = 8000


def windy_grid(runs: int = 1000) -> Reproduction:
    method = {"SARSA": td.Sarsa(alpha=0.5, epsilon=0.1)}
    gaps = td.compare("windy", method, runs=runs, steps=STEPS).gaps["SARSA"]
    lengths = td.compare("windy", method, runs=runs, episodes=1000).lengths["SARSA"]
    steps = np.arange(0, STEPS + 1, 50)
    ended = np.array([np.searchsorted(ends, steps, "right") for ends in lengths.cumsum(1)], float)
    best = td.solve("windy")

    picture, (curve, route) = panels("Example 6.5: the windy grid", [(5, PANEL[1]), (4, PANEL[1])])
    draw_curves(curve, steps, {"SARSA": ended}, xlabel="Step", ylabel="Episodes completed")
    draw_routes(route, "windy", {"Shortest route": best.policy})
    caption(route, "The wind blows upward in the middle columns")
    findings = [
        Finding.mean("Episodes in 8,000 steps", ended[:, -1], 170),
        Finding("Shortest route, exactly", -best.start_value, 15, TEXT),
        Finding.mean("Steps in episodes 501 to 1,000", lengths[:, 500:].mean(axis=1), 17, TEXT),
        Finding.mean(
            "At step 8,000: % of greedy routes optimal", 100 * (gaps == 0), "optimal", TEXT
        ),
        Finding.mean("At step 8,000: % that never arrive", 100 * np.isinf(gaps)),
    ]
    note = (
        "Does not reproduce: the book's greedy policy is optimal by step 8,000, and its episodes "
        "take about 17 steps. With a constant alpha of 0.5 the values keep moving, so episodes "
        "stay longer and few runs are optimal at any moment. The book plots a single curve."
    )
    return Reproduction(
        picture, f"gamma 1, alpha 0.5, epsilon 0.1, {runs:,} runs", findings, [note]
    )

"""Sutton and Barto's Example 6.6: SARSA and Q-learning on the cliff."""

from typing import Any

import numpy as np

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves, draw_routes
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import caption, panels

PUBLISHED = {"SARSA": -26, "Q-learning": -47}  # the return at the end of the curves


def cliff_walking(runs: int = 1000) -> Reproduction:
    methods = {"SARSA": td.Sarsa(0.5, 0.1), "Q-learning": td.QLearning(0.5, 0.1)}
    study = td.compare("cliff", methods, runs=runs, episodes=500)
    policies = {name: _typical_policy(method) for name, method in methods.items()}

    picture, (curves, routes) = panels("Example 6.6: cliff walking", [(5, PANEL[1]), (4, PANEL[1])])
    draw_curves(curves, study.positions, study.returns, ylabel="Return per episode", ylim=(-100, 0))
    draw_routes(routes, "cliff", policies)
    caption(routes, "Greedy routes of the median run, past the dark cliff")
    findings = []
    for name, published in PUBLISHED.items():
        late, gaps = study.returns[name][:, 400:].mean(axis=1), study.gaps[name]
        findings += [
            Finding.mean(f"{name}: return in episodes 401 to 500", late, published),
            Finding.mean(f"{name}: % of greedy routes optimal", 100 * (gaps == 0)),
            Finding.mean(f"{name}: % that never arrive", 100 * np.isinf(gaps)),
        ]
    note = (
        "The order reproduces, but both published curves lie a little higher, Q-learning's more "
        "so. The book gives neither alpha nor the number of runs; 0.5 is customary."
    )
    setup = f"gamma 1, alpha 0.5, epsilon 0.1, {runs:,} runs of 500 episodes"
    return Reproduction(picture, setup, findings, [note])


def _typical_policy(method: td.Method) -> Any:
    runs = [td.train("cliff", method, episodes=500, seed=seed) for seed in range(15)]
    return sorted(runs, key=lambda run: run.gap or 0)[len(runs) // 2].policy

"""Sutton and Barto's Figure 6.2: what TD(0) and Monte Carlo converge to on a fixed batch."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import panels

SIZES = [1, 2, 3, 5, 7, 10, 15, 20, 25, 35, 50, 65, 80, 100]
# The error by the number of episodes in the batch.
PUBLISHED = {
    "TD": {10: 0.115, 25: 0.075, 50: 0.048, 100: 0.035},
    "MC": {10: 0.17, 25: 0.11, 50: 0.078, 100: 0.052},
}
_UNVISITED = 0.5  # the book's initial value


def batch_updating(runs: int = 500) -> Reproduction:
    truth = td.evaluate("random-walk", "uniform").v
    log = td.simulate("random-walk", episodes=runs * SIZES[-1])
    log["run"], log["place"] = log["episode"] % runs, log["episode"] // runs
    # Each run has states of its own, so that one fit solves every run's batch separately.
    estimates = {name: np.full((runs, len(SIZES), len(truth)), _UNVISITED) for name in PUBLISHED}
    for at, size in enumerate(SIZES):
        batch = log.loc[log["place"] < size, ["run", "episode", "state", "reward", "terminated"]]
        table = td.fit(batch, state=["run", "state"], lam=0).table
        for name, values in estimates.items():
            values[table["run"], at, table["state"]] = table[name.lower()]
    errors = {name: np.sqrt(((v - truth) ** 2).mean(axis=2)) for name, v in estimates.items()}

    picture, (axes,) = panels("Figure 6.2: batch updating on a random walk", [PANEL])
    draw_curves(axes, SIZES, errors, xlabel="Episodes in the batch", ylabel="RMS error")
    axes.set_ylim(bottom=0)
    findings = [
        Finding.mean(f"{name}, {size} episodes: RMS error", errors[name][:, SIZES.index(size)], one)
        for name, published in PUBLISHED.items()
        for size, one in published.items()
    ]
    setup = f"gamma 1, {runs:,} runs; td.fit solves for the values that repeated updates reach"
    return Reproduction(picture, setup, findings)

"""Boyan (2002): LSTD gets more from each episode than TD with a step size."""

import numpy as np

import tdkit as td
from tdkit.figures.drawing import PANEL, draw_curves
from tdkit.figures.reproduction import SECOND_HAND, Finding, Reproduction
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import panels

EPISODES = [3, 10, 30, 100, 300, 1000]
PUBLISHED = {12: -24, 8: -16, 4: -8, 0: 0}  # the weight of the feature that peaks at each state
METHODS = {
    "LSTD": td.LSTD(lam=0.4),
    "TD": td.TD(td.PerVisit(delay=101, start=0.1), lam=0.4, trace="accumulating", offline=True),
}


def chain(runs: int = 500) -> Reproduction:
    truth = td.evaluate("boyan", "uniform").v
    features = np.asarray(td.train("boyan", METHODS["LSTD"], episodes=1).features)
    weights = {
        name: np.array([_weights(method, seed) for seed in range(runs)])
        for name, method in METHODS.items()
    }
    # Boyan's error takes in the terminal state, which `Run.error` leaves out.
    errors = {
        name: np.sqrt(((w @ features.T - truth) ** 2).mean(axis=2)) for name, w in weights.items()
    }

    picture, (axes,) = panels("Boyan's chain: LSTD and TD", [PANEL])
    draw_curves(axes, EPISODES, errors, ylabel="RMS error", xlim=(EPISODES[0], EPISODES[-1]))
    axes.set(xscale="log", yscale="log")
    findings = [
        Finding.mean(f"LSTD: weight at state {peak}", weights["LSTD"][:, -1, at], one, SECOND_HAND)
        for at, (peak, one) in enumerate(PUBLISHED.items())
    ]
    findings += [
        Finding.mean(f"{name}: RMS error, {count:,} episodes", runs[:, EPISODES.index(count)])
        for name, runs in errors.items()
        for count in (10, 100, 1000)
    ]
    note = (
        "The paper was not consulted, so no error has a published value. TD updates after each "
        "episode with alpha 0.1 * 101 / (100 + n), where n counts visits; Boyan's counts episodes."
    )
    setup = f"gamma 1, lambda 0.4, {runs:,} runs of {EPISODES[-1]:,} episodes"
    return Reproduction(picture, setup, findings, [note])


def _weights(method: td.Method, seed: int) -> Floats:
    path = [td.train("boyan", method, episodes=EPISODES[0], seed=seed)]
    for more in np.diff(EPISODES).tolist():
        path.append(path[-1].resume(more))
    return np.array([run.weights for run in path])

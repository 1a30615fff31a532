"""Sutton and Barto's Figures 7.2, 12.3, 12.6 and 12.8: error against alpha on the 19-state walk."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import tdkit as td
from tdkit.figures.drawing import BESIDE, PANEL, draw_band
from tdkit.figures.reproduction import Finding, Reproduction
from tdkit.show.plots.canvas import COLOURS, caption, legend, panels

# Closer together at small step sizes, where long returns have their narrow best.
ALPHAS = (np.r_[1:11, 12:71:2, 73:101:3] / 100).tolist()
NS = 1, 2, 4, 8, 16, 32, 64, 128, 256, 512
LAMS = 0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1
# Each curve's least error, in the order of NS or LAMS.
PUBLISHED = {
    "7.2": (0.347, 0.280, 0.267, 0.279, 0.313, 0.361, 0.413, 0.459, 0.485, 0.491),
    "12.3": (0.347, 0.276, 0.262, 0.285, 0.324, 0.368, 0.421, 0.491),
    "12.6": (0.347, 0.276, 0.265, 0.292, 0.332, 0.377, 0.433, 0.502),
    "12.8": (0.347, 0.276, 0.258, 0.279, 0.316, 0.360, 0.414, 0.491),
}
_TOP = 0.55  # of the picture: about the error before any learning
_SHARED = (
    "Every setting sees the same walks, here as in the book, so chance moves all the errors "
    "together: their order is surer than their intervals suggest."
)


def n_step(runs: int = 100) -> Reproduction:
    lines = {f"n = {n}": {"n": n} for n in NS}
    return _sweep("7.2", "n-step TD", td.TD, lines, runs)


def lambda_return(runs: int = 100) -> Reproduction:
    note = (
        "The published curves match only if each return is taken from the values as they change "
        "during the sweep at the episode's end. Summed updates, offline=True, give larger errors."
    )
    return _sweep("12.3", "the offline lambda-return", td.LambdaReturn, _lams(), runs, note)


def td_lambda(runs: int = 100) -> Reproduction:
    note = (
        "Accumulating traces blow up at large alpha. "
        "A step size at which any run diverged is left out."
    )
    return _sweep("12.6", "TD(lambda)", td.TD, _lams(trace="accumulating"), runs, note)


def true_online(runs: int = 100) -> Reproduction:
    return _sweep("12.8", "true online TD(lambda)", td.TD, _lams(trace="dutch"), runs)


def _lams(**settings: str) -> dict[str, dict[str, Any]]:
    return {f"lambda = {lam}": {"lam": lam, **settings} for lam in LAMS}


def _sweep(
    figure: str,
    subject: str,
    kind: Callable[..., td.Method],
    lines: Mapping[str, Mapping[str, Any]],
    runs: int,
    *notes: str,
) -> Reproduction:
    picture, (axes,) = panels(f"Figure {figure}: {subject} on the 19-state walk", [(7.4, PANEL[1])])
    colours = (*COLOURS, "#6A3D9A", "#8C510A")[: len(lines)]
    findings, entries = [], []
    for (name, settings), colour, published in zip(
        lines.items(), colours, PUBLISHED[figure], strict=True
    ):
        methods = {str(alpha): kind(alpha, **settings) for alpha in ALPHAS}
        study = td.compare("random-walk-19", methods, runs=runs, episodes=10)
        errors = np.column_stack([study.errors[one].mean(axis=1) for one in methods])
        errors[:, np.isnan(errors).any(axis=0)] = np.nan  # the survivors' mean would flatter
        best = int(np.nanargmin(errors.mean(axis=0)))
        found = Finding.mean(
            f"{name}: least error, at alpha {ALPHAS[best]}", errors[:, best], published
        )
        findings.append(found)
        # Past the top, rare huge errors widen a band until it would cover the whole picture.
        errors[:, 1:][:, errors.mean(axis=0)[:-1] > _TOP] = np.nan
        entries.append((draw_band(axes, ALPHAS, errors, colour), name))
        axes.plot(ALPHAS[best], found.value, "o", color=colour, markersize=4)
    axes.set(xlabel="Step size, alpha", xlim=(0, 1), ylim=(0.23, _TOP))
    axes.set_ylabel("RMS error over the first 10 episodes")
    caption(axes, f"Mean of {runs:,} runs, with 95% bands; a dot marks each least error")
    legend(axes, entries, **BESIDE)
    setup = f"gamma 1, {len(ALPHAS)} step sizes, {runs:,} runs of 10 episodes"
    return Reproduction(picture, setup, findings, [*notes, _SHARED])

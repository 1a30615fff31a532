"""Published experiments, run again through the public API.

A figure is a function that gives a `Reproduction`, and a line in `GALLERY`.
"""

import warnings
from collections.abc import Callable

from tdkit import checks
from tdkit.errors import InputError, Interrupted
from tdkit.figures import (
    baird,
    batch,
    boyan,
    cliff,
    conditioning,
    dyna_maze,
    expected_sarsa,
    long_walk,
    max_bias,
    mountain_car,
    short_walk,
    windy,
)
from tdkit.figures.reproduction import Reproduction

GALLERY: dict[str, Callable[[], Reproduction]] = {
    "example-6.2": short_walk.td_and_monte_carlo,
    "figure-6.2": batch.batch_updating,
    "example-6.5": windy.windy_grid,
    "example-6.6": cliff.cliff_walking,
    "figure-6.3": expected_sarsa.step_sizes,
    "figure-6.5": max_bias.maximisation_bias,
    "figure-7.2": long_walk.n_step,
    "figure-8.2": dyna_maze.planning_steps,
    "baird": baird.counterexample,
    "figure-12.3": long_walk.lambda_return,
    "figure-12.6": long_walk.td_lambda,
    "figure-12.8": long_walk.true_online,
    "figure-12.10": mountain_car.sarsa_lambda,
    "boyan": boyan.chain,
    "conditioning": conditioning.dopamine,
}


def full_name(name: str) -> str:
    """The name in `GALLERY` that is meant. A number will do, if only one figure has it.

    >>> full_name("7.2"), full_name("Example 6.2")
    ('figure-7.2', 'example-6.2')
    """
    typed = "-".join(name.lower().replace("_", " ").split())
    meant = [known for known in GALLERY if typed == known.partition("-")[2] != ""]
    if len(meant) > 1:
        raise InputError(f"figure {name!r} could be {' or '.join(meant)}")
    return meant[0] if meant else checks.choice("figure", typed, GALLERY)


def reproduce(name: str) -> Reproduction:
    """Run one figure's experiment. Ctrl-C abandons it, since part of a figure would mislead."""
    experiment = GALLERY[full_name(name)]
    with warnings.catch_warnings():
        warnings.simplefilter("error", Interrupted)
        try:
            return experiment()
        except Interrupted:
            raise KeyboardInterrupt from None

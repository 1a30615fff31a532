"""A solution of batch TD(lambda), in the form that any table of values can be read from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdkit.logs.estimation.edges import Floats
from tdkit.logs.estimation.sample import Keyed, Tally


class Solved(NamedTuple):
    """Each step's lambda-return, and the state values that those returns bootstrap from."""

    returns: Floats
    by_state: Tally  # of the returns
    next_values: Floats
    inherited: Callable[[Keyed], Floats]  # the error that each key's mean takes from those values


def inherited(gamma: float, lam: float, errors: Floats, own: Floats, keyed: Keyed) -> Floats:
    """The error that mean lambda-returns take from state values with the given `errors`.

    It is gamma P e, less the share lambda of the next state's `own` error wherever the log goes
    on: there the return holds what really followed, and not the estimate.
    """
    taken = keyed.moves @ errors
    if lam:
        taken -= lam * (keyed.onward @ own)
    return np.asarray(gamma * taken)

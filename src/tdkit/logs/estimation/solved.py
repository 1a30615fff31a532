"""A solution of batch TD(lambda), in the form that any table of values can be read from."""

from typing import NamedTuple

import numpy as np

from tdkit.logs.estimation.edges import Floats
from tdkit.logs.estimation.sample import Keyed, Tally


class Solved(NamedTuple):
    """Each step's lambda-return, and the state values that those returns bootstrap from."""

    gamma: float
    lam: float
    returns: Floats
    next_values: Floats
    next_errors: Floats  # of those values, by group
    next_own_errors: Floats  # the part of them that comes from a state's own returns

    def by(self, keyed: Keyed) -> tuple[Tally, Floats]:
        """The returns by key, and the errors of their means."""
        tally = keyed.tally(self.returns)
        return tally, keyed.errors(tally) + self.inherited(keyed)

    def inherited(self, keyed: Keyed) -> Floats:
        """The error that a mean return takes from the values that it bootstraps from.

        It is gamma P e, less the share lambda of the next state's own error wherever the log goes
        on: there the return holds what really followed, and not the estimate.
        """
        errors = keyed.moves @ self.next_errors
        if self.lam:
            errors -= self.lam * (keyed.onward @ self.next_own_errors)
        return np.asarray(self.gamma * errors)

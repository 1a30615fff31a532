"""What the exact solvers refuse, and what they warn of."""

import numpy as np

from tdkit.errors import InputError
from tdkit.exact.backups import Indices
from tdkit.tasks.mdp import MDP

_NAMED = 5


class UnboundedError(InputError):
    """At gamma 1, some states have no finite value. `states` holds their indices."""

    states: Indices


class PrecisionWarning(RuntimeWarning):
    """Float64 could not give values as accurate as was asked. The result says how accurate."""


class Endless(Exception):
    """Carries the states at fault, and why, up to where their names are known."""

    def __init__(self, states: Indices, reason: str) -> None:
        self.states, self.reason = states, reason

    def explained(self, mdp: MDP) -> UnboundedError:
        states = np.sort(self.states)
        names = ", ".join(mdp.describe_state(int(state)) for state in states[:_NAMED])
        if len(states) > _NAMED:
            names += f" and {len(states) - _NAMED:,} more"
        error = UnboundedError(
            f"values are unbounded or undefined at gamma 1: from {names}, {self.reason}. "
            "Use a gamma below 1."
        )
        error.states = states
        return error

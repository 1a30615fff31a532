"""What `solve` and `evaluate` return."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit.exact.table import Table
from tdkit.tasks.mdp import MDP


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The exact values of a policy, by state index. A terminal state has value 0 and action 0."""

    mdp: MDP
    gamma: float
    v: NDArray[np.float64]
    policy: NDArray[Any]  # an action a state; probabilities if a random policy was evaluated
    error_bound: float  # no value is further than this from the truth
    optimal: bool  # whether it came from `solve`

    @cached_property
    def q(self) -> NDArray[np.float64]:
        """q(s, a) = E[r + gamma v(s')], with shape (states, actions); -inf if `a` is illegal."""
        return np.where(self.mdp.legal, Table.of(self.mdp, self.gamma).q(self.v), -np.inf)

    @property
    def start_value(self) -> float:
        """The mean of v over the start distribution."""
        return float(self.mdp.start @ self.v)

    def __repr__(self) -> str:
        mdp = self.mdp
        return (
            f"{'Optimal' if self.optimal else 'Policy'} values of {mdp.name} "
            f"({mdp.n_states:,} states, {mdp.n_actions:,} actions), gamma {self.gamma:.15g}\n"
            f"  start value  {self.start_value:.8g}\n"
            f"  error bound  {self.error_bound:.2g}"
        )

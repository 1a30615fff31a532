"""What `solve` and `evaluate` return."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdkit.exact.table import Table
from tdkit.io.files import PathLike
from tdkit.shown import Shown
from tdkit.tasks.mdp import MDP

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Shown):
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

    @property
    def states(self) -> Sequence[Hashable]:
        """The state of each row, in the task's own terms."""
        return self.mdp.state_labels or range(self.mdp.n_states)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each state: its label, its value and its action, if that is not random."""
        import pandas as pd

        columns: dict[str, Any] = {"state": list(self.states), "value": self.v}
        if self.policy.ndim == 1:
            ends = self.mdp.terminal
            labels = [
                None if end else self.mdp.action_label(action)
                for action, end in zip(self.policy, ends, strict=True)
            ]
            columns["action"] = pd.Series(labels, dtype=object if ends.any() else None)
        return pd.DataFrame(columns)

    def act(self, state: object) -> Any:
        """The policy's action, or its likeliest one, in the task's own terms."""
        choice = self.policy[self.mdp.state_index(state)]
        return self.mdp.action_label(choice.argmax() if np.ndim(choice) else choice)

    def export(self, path: PathLike) -> None:
        """Write `table` as CSV, TSV or Parquet, going by the suffix."""
        from tdkit.io.writing import write_table

        write_table(self.table, path)

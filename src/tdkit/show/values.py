"""The values and policy of a run or a solution, in the one form that tables and plots take."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdkit.tasks import MDP, Grid

if TYPE_CHECKING:
    from tdkit.exact import Solution
    from tdkit.experiments.run import Run

LANDMARKS = {"G": "goal", "H": "hole", "C": "cliff", "#": "wall"}


@dataclass(frozen=True, eq=False)
class Values:
    v: NDArray[np.float64]
    policy: NDArray[Any] | None  # an action for each state
    shown: NDArray[np.intp]  # the states whose values mean something
    state: Callable[[int], object]  # a state's label
    action: Callable[[int], object]  # the label of a state's action
    model: MDP | None

    @property
    def grid(self) -> Grid | None:
        return self.model.grid if self.model else None

    @classmethod
    def of_run(cls, run: "Run") -> "Values":
        model = run.task if isinstance(run.task, MDP) else None
        learned = model.reachable if model else run.v != run.task.initial
        return cls(
            run.v,
            run.policy,
            np.flatnonzero(learned) if learned.any() else np.arange(len(run.v)),
            lambda state: run.states[state],
            lambda state: run.act(run.states[state]),
            model,
        )

    @classmethod
    def of_solution(cls, solution: "Solution") -> "Values":
        mdp, policy = solution.mdp, solution.policy
        return cls(
            solution.v,
            policy if policy.ndim == 1 and mdp.n_actions > 1 else None,
            np.flatnonzero(~mdp.terminal),
            lambda state: solution.states[state],
            lambda state: mdp.action_label(policy[state]),
            mdp,
        )

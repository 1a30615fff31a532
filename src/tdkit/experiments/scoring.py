"""Measuring what was learned against a model's exact answers. Learning never sees these."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit.experiments.setup import Setup
from tdkit.methods import Layout
from tdkit.methods.method import Floats
from tdkit.tasks import MDP

ROUNDING = 1e-7  # a gap under this share of the optimum is the solvers' tolerance, not a loss


@dataclass(frozen=True, eq=False)
class Answers:
    """The exact answers for a model and a layout, each worked out on first use.

    They are None where values have no bound, as when a loop pays for ever at gamma 1.
    """

    mdp: MDP
    layout: Layout

    @classmethod
    def of(cls, setup: Setup) -> "Answers | None":
        return None if setup.model is None else cls(setup.model, setup.layout)

    @cached_property
    def optimum(self) -> Any:
        from tdkit import exact

        try:
            scale = max(1.0, float(np.abs(self.mdp.reward).max()))
            return exact.solve(self.mdp, gamma=self.layout.gamma, tol=1e-8 * scale)
        except exact.UnboundedError:
            return None

    @cached_property
    def policy_values(self) -> Floats | None:
        """The evaluated policy's values, and NaN for the states that it never visits."""
        from tdkit import exact
        from tdkit.tasks.reach import reachable_states

        policy = self.layout.policy
        try:
            values = exact.evaluate(
                self.mdp, "uniform" if policy is None else policy, gamma=self.layout.gamma
            ).v
        except exact.UnboundedError:
            return None
        visited = self.mdp.reachable if policy is None else reachable_states(self.mdp, policy > 0)
        return np.where(visited, values, np.nan)

    def error(self, v: Floats, predicts: bool) -> float | None:
        """The RMS error over the non-terminal states that can be visited."""
        if predicts:
            truth = self.policy_values
        else:
            truth = self.optimum and np.where(self.mdp.reachable, self.optimum.v, np.nan)
        return None if truth is None else math.sqrt(np.nanmean((v - truth) ** 2))

    def gap(self, policy: NDArray[Any]) -> float | None:
        """The optimal start value less that of `policy`."""
        return None if self.optimum is None else float(self.gaps(policy[None])[0])

    def gaps(self, policies: NDArray[Any]) -> Floats:
        """The gap of each policy, or NaN for all if there is no optimum."""
        from tdkit import exact

        if self.optimum is None:
            return np.full(len(policies), np.nan)
        best = self.optimum.start_value
        gaps = best - exact.start_values(self.mdp, policies, self.layout.gamma)
        gaps[np.isnan(gaps)] = np.inf  # endless, with gains and costs that add up to no value
        return np.where(gaps <= max(ROUNDING * abs(best), 2 * self.optimum.error_bound), 0.0, gaps)

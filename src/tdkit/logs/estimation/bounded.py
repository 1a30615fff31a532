"""Batch TD(lambda) for the next h steps, built up from the values of h - 1.

G_t^h = R + gamma ((1 - lambda) V^(h-1)(S') + lambda G_(t+1)^(h-1)),  V^h = the mean of G^h
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import kernel
from tdkit.logs.estimation.edges import FOLDS, Floats, Groups, Keys
from tdkit.logs.estimation.sample import Keyed, Sample
from tdkit.logs.estimation.solved import Solved, inherited
from tdkit.logs.steps import ENDED


class Bounded:
    def __init__(self, sample: Sample, gamma: float, horizon: int) -> None:
        self.sample, self.states, self.gamma, self.horizon = sample, sample.states, gamma, horizon

    def solve(self, lam: float) -> Solved:
        states, returns = self.states, self.sample.steps.reward.copy()
        solved = Solved(returns, states.rewards, np.zeros(states.size), lambda keyed: np.zeros(1))
        for _ in range(self.horizon - 1):
            v, own = solved.by_state.means, states.errors(solved.by_state)
            passed_on = partial(inherited, self.gamma, lam, own + solved.inherited(states), own)
            self._lengthen(returns, v, lam)
            solved = Solved(returns, states.tally(returns), v, passed_on)
        return solved

    def complete_returns(self) -> Floats:
        """Each step's return, or NaN if the log was cut off within the horizon."""
        returns, unknown = self.sample.steps.reward.copy(), np.full(self.states.size, np.nan)
        for _ in range(self.horizon - 1):
            self._lengthen(returns, unknown, 1.0)
        return returns

    def held_out(self, keyed: Keyed, lams: Sequence[float], usual: float) -> Floats:
        """Values by key, fold and lambda, each learned without that fold."""
        values = np.empty((keyed.size, FOLDS, len(lams)))
        for fold, column in np.ndindex(FOLDS, len(lams)):
            returns, seen = self.sample.steps.reward.copy(), self.states.trained[:, fold] > 0
            for length in range(1, self.horizon):
                v = self._means(self.states, returns, fold)
                self._lengthen(
                    returns, np.where(seen, v, usual * length / self.horizon), lams[column]
                )
            values[:, fold, column] = self._means(keyed, returns, fold)
        return values

    def _means(self, keyed: Keyed, returns: Floats, fold: int) -> Floats:
        sums = np.zeros(keyed.size)
        _sum_outside(keyed.keys, self.sample.groups, fold, returns, sums)
        return np.asarray(sums / np.maximum(keyed.trained[:, fold], 1))

    def _lengthen(self, returns: Floats, v: Floats, lam: float) -> None:
        steps = self.sample.steps
        _lengthen(
            steps.state, steps.reward, steps.offsets, steps.reached, v, self.gamma, lam, returns
        )


@kernel
def _lengthen(
    state: Keys,
    reward: Floats,
    offsets: NDArray[np.int64],
    reached: Keys,
    v: Floats,
    gamma: float,
    lam: float,
    returns: Floats,
) -> None:
    """Turn the returns of one horizon into those of the next, in place."""
    for stretch in range(len(reached)):
        last = offsets[stretch + 1] - 1
        for t in range(offsets[stretch], last):
            estimated = (1 - lam) * v[np.uint32(state[t + 1])] if lam < 1 else 0.0
            returns[t] = reward[t] + gamma * (estimated + lam * returns[t + 1])
        returns[last] = reward[last] + (
            0 if reached[stretch] == ENDED else gamma * v[reached[stretch]]
        )


@kernel
def _sum_outside(keys: Keys, groups: Groups, fold: int, returns: Floats, sums: Floats) -> None:
    for t in range(len(keys)):
        sums[np.uint32(keys[t])] += returns[t] * (groups[t] % FOLDS != fold)

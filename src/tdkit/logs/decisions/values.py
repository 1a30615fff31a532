"""A policy's values in a log's model: the fixed point of batch expected SARSA."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tdkit.errors import InputError
from tdkit.exact.backups import Floats, Mask
from tdkit.exact.graphs import endless_loops
from tdkit.exact.linear import solvers
from tdkit.exact.table import Matrix, Table
from tdkit.logs.decisions.model import Model


def solve(moves: Matrix, b: Floats) -> Floats:
    """The x for which x = b + moves @ x."""
    x = np.zeros(len(b))
    for solver in solvers(Table(moves, b, 1 - moves.sum(axis=1), 1.0)):
        for _ in range(3):
            guess = x + solver(b + moves @ x - x)
            if not np.isfinite(guess).all():
                break
            x = guess
            if np.abs(b + moves @ x - x).max() <= 1e-7 * np.abs(b).max() + 1e-13 * np.abs(x).max():
                return x
    raise InputError("the policy's episodes are too long to value: give td.fit a gamma or horizon")


class Chain:
    """Where a policy, given as a chance for each pair, leads.

    `lost` is the chance in each state of a step that the log cannot follow: an action with no
    data, or, where nothing else bounds the return, any step in a loop with no logged way out.
    """

    def __init__(self, model: Model, chance: Floats) -> None:
        log = model.log
        self.model, self.chance = model, np.where(model.count > 0, chance, 0.0)
        self.endless: Mask = np.zeros(log.size, np.bool_)
        self._link()
        self.loop_rewards = self.reward[:0]
        if log.gamma == 1 and log.horizon is None:
            ending = self.lost.copy()
            ending[log.end] = 1
            self.endless = endless_loops(Table(self.moves, self.reward, ending, 1.0)) >= 0
            if self.endless.any():
                self.loop_rewards = np.where(self.endless, self.reward, 0.0)
                self.chance[self.endless[log.pair_state]] = 0
                self._link()

    def _link(self) -> None:
        model, log, pairs = self.model, self.model.log, np.flatnonzero(self.chance)
        shape = (log.size, len(self.chance))
        choice = csr_array((self.chance[pairs], (log.pair_state[pairs], pairs)), shape)
        self.moves: Matrix = (choice @ model.moves) * log.gamma
        self.reward = log.by_state(self.chance * model.reward)
        self.lost = 1 - log.by_state(self.chance)
        self.lost[self.lost < 1e-9] = 0
        self.lost[log.end] = 0

    def occupancy(self, start: Floats) -> Iterator[Floats]:
        """The discounted visits to each state: at each step of a horizon, or else in all."""
        horizon, back = self.model.log.horizon, self.moves.T.tocsr()
        if horizon is None:
            yield np.maximum(solve(back, start), 0)
        for _ in range(horizon or 0):
            yield start
            start = np.asarray(back @ start, np.float64)


@dataclass(frozen=True, eq=False)
class Values:
    """v = reward + moves @ v + lost * fill, where `fill` stands in for what the log lacks.

    Row t of `v` and `fill` is for step t of a horizon. With no horizon, one row serves for all.
    """

    chain: Chain
    v: Floats
    fill: Floats
    logged: bool

    @classmethod
    def of(cls, chain: Chain, baseline: "Values") -> "Values":
        """Where the log cannot follow the policy, the logging policy's value stands in."""
        fill, horizon = baseline.v, chain.model.log.horizon
        if horizon is None:
            v = solve(chain.moves, chain.reward + chain.lost * fill[0])[None]
        else:
            v = np.zeros_like(fill)
            for t in reversed(range(horizon)):
                v[t] = chain.reward + chain.moves @ v[t + 1] + chain.lost * fill[t]
        return cls(chain, v, fill, logged=False)

    @classmethod
    def of_logging(cls, model: Model) -> "Values":
        """A state with no data is filled with the mean value over all visits."""
        chain, horizon = Chain(model, model.logged), model.log.horizon

        def mean(known: Floats, lost: Floats) -> float:
            weight = model.visits @ (1 - lost)
            return float(model.visits @ known / weight) if weight > 1e-6 else 0.0

        v = np.zeros(((horizon or 0) + 1, model.log.size))
        fill = np.zeros((len(v), 1))
        if horizon is None:
            known = solve(chain.moves, chain.reward)
            lost = solve(chain.moves, chain.lost) if chain.lost.any() else chain.lost
            fill[0] = mean(known, lost)
            v[0] = known + lost * fill[0]
        for t in reversed(range(horizon or 0)):
            known = chain.reward + chain.moves @ v[t + 1]
            fill[t] = mean(known, chain.lost)
            v[t] = known + chain.lost * fill[t]
        return cls(chain, v, np.broadcast_to(fill, v.shape), logged=True)

    def next_v(self, t: int) -> Floats:
        """The values one step after step t."""
        row: Floats = self.v[min(t + 1, len(self.v) - 1)]
        return row

    def q(self, t: int) -> Floats:
        """q(s, a) = r(s, a) + gamma sum_s' p(s' | s, a) v(s'), or the fill if that is unknown."""
        model, log = self.chain.model, self.chain.model.log
        q = model.reward + log.gamma * (model.moves @ self.next_v(t))
        unknown = (model.count == 0) | self.chain.endless[log.pair_state]
        return np.asarray(np.where(unknown, self.fill[t][log.pair_state], q))

    def noise(self) -> float:
        """The mean squared TD error of these values on the model's steps."""
        model = self.chain.model
        return model.noise(self.v[0], self.next_v(0), model.log.gamma)

"""The Markov decision process that a log's counts imply, over the pairs that it holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tdkit.exact.backups import Floats, Indices, Mask
from tdkit.exact.table import Matrix
from tdkit.logs.estimation.estimable import evened
from tdkit.logs.steps import ENDED, Steps


class Experience:
    """A log's steps, numbered by pair (s, a) and by edge (s, a, s'), each in sorted order.

    The end of an episode is one more state, the last, which has no pairs and is worth 0.
    """

    def __init__(self, steps: Steps, gamma: float, horizon: int | None) -> None:
        steps = evened(steps)
        self.steps, self.gamma, self.horizon = steps, gamma, horizon
        self.end, self.size = steps.n_states, steps.n_states + 1
        self.reached = np.where(steps.reached == ENDED, self.end, steps.reached)
        next_state = np.roll(steps.state, -1)
        next_state[steps.offsets[1:] - 1] = self.reached
        self.pair, self.pair_state, self.pair_action = steps.pairs()
        self.edge, codes = pd.factorize(self.pair * self.size + next_state, sort=True)
        self.edge_pair, self.edge_next = np.divmod(codes, self.size)
        self.n_clusters = int(steps.cluster[-1]) + 1

    def by_state(self, per_pair: NDArray[np.number] | Mask) -> Floats:
        """The sum over each state's pairs."""
        return totals(self.pair_state, per_pair, self.size)

    def top(self, score: Floats) -> Floats:
        """For each pair, the highest score in its state."""
        top = np.full(self.size, -np.inf)
        np.maximum.at(top, self.pair_state, score)
        return top[self.pair_state]

    def best(self, score: Floats) -> Indices:
        """The first of the highest-scoring pairs in each state that has a score above -inf."""
        tied = np.flatnonzero((score == self.top(score)) & (score > -np.inf))
        return tied[np.diff(self.pair_state[tied], prepend=-1) > 0]

    def folds(self, count: int, seed: int) -> list[Mask]:
        """Up to `count` sets of stretches, of whole clusters dealt at random."""
        dealt = np.random.default_rng(seed).permutation(self.n_clusters) % count
        return [dealt[self.steps.cluster] == fold for fold in range(min(count, self.n_clusters))]


@dataclass(frozen=True, eq=False)
class Model:
    """The counts of some of the stretches: q = reward + gamma * moves @ v where `count` > 0."""

    log: Experience
    stretches: Mask
    edge_count: Floats
    edge_reward: Floats  # the mean
    scatter: float  # the sum of the squares of the rewards about their edges' means
    count: Floats
    reward: Floats

    @classmethod
    def of(cls, log: Experience, stretches: Mask | None = None) -> "Model":
        edge, reward = log.edge, log.steps.reward
        if stretches is None:
            stretches = np.ones(len(log.reached), np.bool_)
        else:
            kept = np.repeat(stretches, np.diff(log.steps.offsets))
            edge, reward = edge[kept], reward[kept]
        edge_count = np.bincount(edge, minlength=len(log.edge_pair)).astype(np.float64)
        paid = totals(edge, reward, len(edge_count))
        edge_reward = paid / np.maximum(edge_count, 1)
        scatter = max(float(reward @ reward - paid @ edge_reward), 0.0)
        count = totals(log.edge_pair, edge_count, len(log.pair_state))
        mean = totals(log.edge_pair, paid, len(count)) / np.maximum(count, 1)
        return cls(log, stretches, edge_count, edge_reward, scatter, count, mean)

    @cached_property
    def moves(self) -> Matrix:
        pair = self.log.edge_pair
        seen = self.edge_count > 0
        chance = self.edge_count[seen] / self.count[pair[seen]]
        offsets = np.r_[0, np.bincount(pair[seen], minlength=len(self.count)).cumsum()]
        shape = (len(self.count), self.log.size)
        moves: Matrix = csr_array((chance, self.log.edge_next[seen], offsets), shape)
        return moves

    @cached_property
    def visits(self) -> Floats:
        return self.log.by_state(self.count)

    @cached_property
    def logged(self) -> Floats:
        """The logging policy as counted: n(s, a) / n(s)."""
        return self.count / np.maximum(self.visits, 1)[self.log.pair_state]

    @cached_property
    def openers(self) -> Indices:
        """The stretches that begin an episode."""
        return np.flatnonzero(self.stretches & self.log.steps.opens)

    @property
    def starts(self) -> NDArray[np.int32]:
        """The first state of each of `openers`."""
        return self.log.steps.state[self.log.steps.offsets[self.openers]]

    def noise(self, v: Floats, next_v: Floats, gamma: float) -> float:
        """The mean of (r + gamma next_v(s') - v(s))^2. It is never 0: few steps prove no law."""
        log = self.log
        delta = self.edge_reward + gamma * next_v[log.edge_next] - v[log.pair_state][log.edge_pair]
        noise = float((self.scatter + self.edge_count @ delta**2) / self.count.sum())
        scale = float(np.abs(self.edge_reward).max() ** 2) or 1.0
        return noise if noise > 1e-12 * scale else scale


def totals(index: NDArray[np.integer], values: NDArray[np.number] | Mask, size: int) -> Floats:
    """The sum of the `values` at each index."""
    return np.asarray(np.bincount(index, np.asarray(values, np.float64), size), np.float64)

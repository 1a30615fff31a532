"""A model reduced to what expected values depend on."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tdkit.exact import backups
from tdkit.exact.backups import Floats, Indices, Mask
from tdkit.tasks.mdp import MDP

if TYPE_CHECKING:
    Matrix: TypeAlias = csr_array[np.float64, tuple[int, int]]
else:
    Matrix = csr_array


@dataclass(frozen=True, eq=False)
class Table:
    """One row for each state-action pair, so that q = reward + gamma * moves @ v.

    A row of `moves` and its `ending` probability sum to 1. An illegal pair has reward -inf, and in
    a terminal state action 0 ends for nothing. A policy's Markov chain is a table with one action.
    """

    moves: Matrix
    reward: Floats
    ending: Floats
    gamma: float

    @classmethod
    def of(cls, mdp: MDP, gamma: float) -> "Table":
        """Share the model's own arrays where no outcome ends the episode."""
        reward = _expected(mdp.offsets, mdp.probability, mdp.reward)
        ending = np.zeros(len(reward))
        offsets, probability, next_state = mdp.offsets, mdp.probability, mdp.next_state
        if mdp.terminated.any():
            ends = np.flatnonzero(mdp.terminated)
            pairs = np.searchsorted(offsets, ends, side="right") - 1
            np.add.at(ending, pairs, probability[ends])
            offsets = offsets - np.searchsorted(ends, offsets)
            probability, next_state = probability[~mdp.terminated], next_state[~mdp.terminated]
        if reward.min() == -np.inf:
            terminal = np.flatnonzero(~mdp.legal.any(axis=1)) * mdp.n_actions
            reward[terminal], ending[terminal] = 0.0, 1.0
        return cls(_matrix(probability, next_state, offsets, mdp.n_states), reward, ending, gamma)

    @property
    def n_states(self) -> int:
        return self.moves.shape[1]

    @property
    def n_actions(self) -> int:
        return self.moves.shape[0] // self.n_states

    @cached_property
    def leak(self) -> Floats:
        """The share of the future that a step loses to discounting and to ending."""
        return (1 - self.gamma) + self.gamma * self.ending

    @cached_property
    def rows(self) -> backups.Rows:
        return backups.Rows(
            self.moves.indptr.astype(np.int32, copy=False).view(np.uint32),
            self.moves.indices.astype(np.int32, copy=False).view(np.uint32),
            self.moves.data,
            self.reward,
            self.leak,
            self.n_actions,
            self.gamma,
        )

    @cached_property
    def rounding(self) -> float:
        return backups.rounding(int(np.diff(self.moves.indptr).max()))

    @cached_property
    def graph(self) -> Matrix:
        """Which states follow which, under any action."""
        moves = self.moves
        return _matrix(moves.data, moves.indices, moves.indptr[:: self.n_actions], self.n_states)

    def by_state(self, per_pair: NDArray[Any]) -> NDArray[Any]:
        return per_pair.reshape(self.n_states, self.n_actions)

    def greatest(self, per_pair: NDArray[Any]) -> NDArray[Any]:
        """The maximum over each state's actions. Of flags, that is whether any is set."""
        # With few actions this is quicker than a maximum along an axis.
        return np.maximum.reduceat(per_pair, np.arange(0, len(per_pair), self.n_actions))

    def pairs(self, policy: Indices) -> Indices:
        """The row of the action that `policy` takes in each state."""
        return np.arange(self.n_states) * self.n_actions + policy

    def q(self, v: Floats) -> Floats:
        return self.by_state(self.reward + self.gamma * (self.moves @ v))

    def advantages(self, high: Floats, low: Floats) -> tuple[Floats, Floats]:
        """Each pair's q - v for v = high + low, and a bound on its rounding error."""
        advantage, noise = np.empty_like(self.reward), np.empty_like(self.reward)
        backups.advantages(self.rows, high, low, advantage, noise)
        return advantage, noise

    def following(self, policy: Indices) -> "Table":
        """The chain of a deterministic policy."""
        pairs = self.pairs(policy)
        return Table(self.moves[pairs], self.reward[pairs], self.ending[pairs], self.gamma)

    def following_each(self, policies: NDArray[Any]) -> "Table":
        """The chains of several deterministic policies, side by side as one chain."""
        pairs = self.pairs(policies).ravel()
        moves = self.moves[pairs]
        firsts = np.arange(len(pairs)) // self.n_states * self.n_states
        columns = moves.indices + np.repeat(firsts, np.diff(moves.indptr))
        moves = _matrix(moves.data, columns, moves.indptr, len(pairs))
        return Table(moves, self.reward[pairs], self.ending[pairs], self.gamma)

    def mixing(self, probabilities: Floats) -> "Table":
        """The chain of a policy given as probabilities. Its rows for terminal states may be 0."""
        weights = np.where(self.by_state(self.reward) > -np.inf, probabilities, 0.0)
        weights[~weights.any(axis=1), 0] = 1.0
        weights /= weights.sum(axis=1, keepdims=True)
        pairs = np.flatnonzero(weights)
        offsets = np.searchsorted(pairs, np.arange(self.n_states + 1) * self.n_actions)
        mixer = _matrix(weights.ravel()[pairs], pairs, offsets, weights.size)
        reward = _expected(offsets, mixer.data, self.reward[pairs])
        return Table(mixer @ self.moves, reward, np.asarray(mixer @ self.ending), self.gamma)

    def among(self, states: Indices) -> "Table":
        """Only `states`, numbered in that order. A move to any other state ends the episode."""
        if np.array_equal(states, np.arange(self.n_states)):
            return self
        pairs = (states[:, None] * self.n_actions + np.arange(self.n_actions)).ravel()
        outside = np.ones(self.n_states, np.bool_)
        outside[states] = False
        kept = Table(self.moves[pairs], self.reward[pairs], self.ending[pairs], self.gamma)
        if outside.any():
            kept = kept.ending_at(outside)
        number = np.zeros(self.n_states, np.int32)
        number[states] = np.arange(len(states))
        moves = _matrix(kept.moves.data, number[kept.moves.indices], kept.moves.indptr, len(states))
        return Table(moves, kept.reward, kept.ending, self.gamma)

    def ending_at(self, ends: Mask) -> "Table":
        """The same table, except that entering one of `ends` ends the episode."""
        moves = self.moves.copy()
        ending = self.ending + moves @ ends.astype(np.float64)
        moves.data[ends[moves.indices]] = 0.0
        moves.eliminate_zeros()
        return Table(moves, self.reward, ending, self.gamma)


def _expected(offsets: NDArray[Any], probability: Floats, reward: Floats) -> Floats:
    expected = np.empty(len(offsets) - 1)
    unsigned = offsets.astype(np.int64, copy=False).view(np.uint64)
    backups.expectations(unsigned, probability, reward, expected)
    return expected


def _matrix(data: Floats, columns: NDArray[Any], offsets: NDArray[Any], width: int) -> Matrix:
    # SciPy would copy 32-bit columns to 64 bits to match 64-bit offsets.
    index = np.int32 if max(len(data), width) < 2**31 else np.int64
    arrays: Any = data, columns.astype(index, copy=False), offsets.astype(index)
    return csr_array(arrays, shape=(len(offsets) - 1, width))

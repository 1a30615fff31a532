"""Estimates of what states and actions are worth.

State values are a table with a single column, action 0.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from tdkit.compiler import brief_kernel, inline, lean_kernel, part
from tdkit.compiler.handles import Handle, held
from tdkit.compiler.machine import rarely
from tdkit.engine.chance import pick
from tdkit.engine.legal import Legal
from tdkit.engine.storage import Floats, Indices, Records, records, signed, unsigned

Values = Any  # any part with `get`, `add` and the members that `searchable` lists


@inline
def search(values: Values, state: int) -> tuple[int, float, float]:
    """The first best legal action, its value, and the value of the next best."""
    leader, best, runner_up = 0, -math.inf, -math.inf
    for action in range(values.legal.n_actions):
        value = values.get(state, action) + values.legal.penalty(state, action)
        lesser = value if value < best else best
        runner_up = lesser if lesser > runner_up else runner_up
        leader = action if value > best else leader
        best = value if value > best else best
    return leader, best, runner_up


@inline
def list_ties(values: Values, state: int, best: float, tied: Indices, at: int) -> int:
    """Write the legal actions worth `best` into `tied`, from index `at`, and count them."""
    ties = 0
    for k in range(values.legal.size(state)):
        action = values.legal.action(state, k)
        tied[unsigned(at + ties)] = action
        ties += values.get(state, action) == best
    return ties if ties else 1  # no value equals NaN


def searchable(cls: Any) -> Any:
    """Make a part of a class with `get`, `legal` and `tied`, and give it the searches."""

    def best(self: Values, state: int) -> float:
        """The greatest value of a legal action."""
        return search(self, state)[1]

    def ties(self: Values, state: int) -> int:
        """How many legal actions have the greatest value."""
        return list_ties(self, state, self.best(state), self.tied, 0)

    def greedy(self: Values, state: int, word: np.uint64) -> int:
        """A best action, with ties broken at random."""
        leader, best, runner_up = search(self, state)
        if rarely(runner_up == best):
            return int(self.tied[pick(word, list_ties(self, state, best, self.tied, 0))])
        return leader

    def leader(self: Values, state: int) -> int:
        """A best action, always the same one."""
        return search(self, state)[0]

    def refresh(self: Values, state: int) -> None:
        """Take note that the legal actions have changed."""

    return part(cls, defaults=[best, ties, greedy, leader, refresh])


@searchable
class Table(NamedTuple):
    """One weight for each state and action."""

    weights: Any
    legal: Legal
    tied: Indices

    @classmethod
    def over(cls, weights: Any, legal: Legal) -> Self:
        return cls(weights, legal, np.zeros(legal.n_actions, np.int32))

    def cell(self, state: int, action: int) -> int:
        return state * self.legal.n_actions + action

    def get(self, state: int, action: int) -> float:
        return float(self.weights.get(self.cell(state, action)))

    def add(self, state: int, action: int, amount: float) -> None:
        self.weights.add(self.cell(state, action), amount)

    def trace(self, state: int, action: int) -> float:
        """z . x, the trace of a state and action."""
        return float(self.weights.trace(self.cell(state, action)))

    def mark(self, state: int, action: int, amount: float) -> None:
        """z += amount * x."""
        self.weights.mark(self.cell(state, action), amount)

    def replace(self, state: int, action: int, amount: float) -> None:
        """z = amount, wherever x is not 0."""
        self.mark(state, action, amount - self.trace(state, action))

    def finish(self) -> None:
        self.weights.finish()


@searchable
class Pair(NamedTuple):
    """Two estimates of the same values, which act as their mean."""

    first: Values
    second: Values
    legal: Legal
    tied: Indices

    def cell(self, state: int, action: int) -> int:
        return int(self.first.cell(state, action))

    def get(self, state: int, action: int) -> float:
        return float(0.5 * (self.first.get(state, action) + self.second.get(state, action)))

    def finish(self) -> None:
        pass


@part
class RankedTable(NamedTuple):
    """A table that keeps each state's best actions up to date, so reading them needs no search.

    Most writes leave the order as it was, which an upper bound on the next best value can prove.
    """

    q: Floats
    legal: Legal
    ranks: Records
    tied: Indices  # each state's best actions come first in its row

    @classmethod
    def over(cls, q: Floats, legal: Legal) -> Self:
        ranks = records(len(legal.counts), best=float, runner_up=float, leader=int, ties=int)
        table = cls(q, legal, ranks, np.zeros(len(q), np.int32))
        _refresh_all(table)
        return table

    def cell(self, state: int, action: int) -> int:
        return state * self.legal.n_actions + action

    def get(self, state: int, action: int) -> float:
        return float(self.q[unsigned(self.cell(state, action))])

    def add(self, state: int, action: int, amount: float) -> None:
        old = self.get(state, action)
        new = old + amount
        if new == old:
            return
        self.q[unsigned(self.cell(state, action))] = new
        rank = self.ranks[unsigned(state)]
        if action == rank.leader and new > rank.runner_up and rank.ties == 1:
            rank.best = new
        elif new < rank.best and old < rank.best:
            rank.runner_up = new if new > rank.runner_up else rank.runner_up
        else:
            self.refresh(state)

    def best(self, state: int) -> float:
        return float(self.ranks[unsigned(state)].best)

    def ties(self, state: int) -> int:
        return int(self.ranks[unsigned(state)].ties)

    def greedy(self, state: int, word: np.uint64) -> int:
        return signed(self.tied[unsigned(self.cell(state, pick(word, self.ties(state))))])

    def leader(self, state: int) -> int:
        """The best action that got there first.

        At gamma = 1 an action that goes in circles ties with the one that it learned its value
        from, and only the earlier of the two reaches the reward.
        """
        return int(self.ranks[unsigned(state)].leader)

    def refresh(self, state: int) -> None:
        rank, row = self.ranks[unsigned(state)], self.cell(state, 0)
        leader, rank.best, rank.runner_up = search(self, state)
        self.tied[unsigned(row)], rank.ties = leader, 1
        if rank.runner_up == rank.best:
            rank.ties = list_ties(self, state, rank.best, self.tied, row)
        if self.get(state, rank.leader) + self.legal.penalty(state, rank.leader) != rank.best:
            rank.leader = leader

    def finish(self) -> None:
        pass


@lean_kernel
def _refresh_all(table: RankedTable) -> None:
    for state in range(len(table.ranks)):
        table.refresh(state)


@lean_kernel
def read_out(values: Values, q: Floats, policy: Indices) -> None:
    """Fill `q` with the values of the first states, and `policy` with their greedy actions."""
    for state in range(len(q)):
        policy[state] = values.leader(state)
        for action in range(values.legal.n_actions):
            q[state, action] = values.get(state, action)


@brief_kernel
def refresh(handle: Handle[Values], state: int) -> None:
    """Take note that a state's legal actions have changed."""
    held(handle).refresh(state)


@brief_kernel
def best_value(handle: Handle[Values], state: int) -> float:
    """The greatest value of a legal action."""
    return float(held(handle).best(state))

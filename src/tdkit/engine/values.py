"""Estimates of what states and actions are worth.

State values are a table with a single column, action 0.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import brief_kernel, inline, lean_kernel, part
from tdkit.compiler.handles import Handle, held
from tdkit.compiler.machine import rarely
from tdkit.engine.chance import pick
from tdkit.engine.legal import Legal
from tdkit.engine.storage import Floats, Indices, Records, records, signed, unsigned

LOTS = 12  # which 1, 2, 3, 4 or 6 tied actions share equally
NO_LOT = 255
# A curious learner starts this far above 0. That draws it to untried actions, by ways that avoid
# dead ends, yet is lost in rounding beside the first reward in any units.
HOPE = 2.0**-800

Values = Any  # any part with `get`, `add` and the members that `searchable` lists


@inline
def reported(value: float) -> float:
    """A value as users see it, without what is left of `HOPE`."""
    return 0.0 if abs(value) < 2 * HOPE else value


@inline
def legal_value(values: Values, state: int, action: int) -> float:
    """An action's value, or -inf if it is illegal."""
    return float(values.get(state, action) + values.legal.penalty(state, action))


@inline
def search(values: Values, state: int) -> tuple[int, float, float]:
    """The first best legal action, its value, and the value of the next best."""
    leader, best, runner_up = 0, -math.inf, -math.inf
    for action in range(values.legal.n_actions):
        value = legal_value(values, state, action)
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


@inline
def any_best(values: Values, state: int, word: np.uint64) -> int:
    # Checking last time's answer is a branch, so the next step need not wait for the search.
    guess = signed(values.guesses[unsigned(state)])
    bar, rivals = legal_value(values, state, guess), 0
    for action in range(values.legal.n_actions):
        rivals += legal_value(values, state, action) >= bar
    if rarely(rivals != 1):
        guess, best, runner_up = search(values, state)
        values.guesses[unsigned(state)] = guess
        if runner_up == best:
            return signed(values.tied[pick(word, list_ties(values, state, best, values.tied, 0))])
    return guess


def searchable(cls: Any, *defaults: Any) -> Any:
    """Make a part of a class with `get`, `legal`, `tied` and `guesses`, and give it searches."""

    def best(self: Values, state: int) -> float:
        """The greatest value of a legal action."""
        return search(self, state)[1]

    def ties(self: Values, state: int) -> int:
        """How many legal actions have the greatest value."""
        return list_ties(self, state, self.best(state), self.tied, 0)

    def greedy(self: Values, state: int, word: np.uint64) -> int:
        """A best action, with ties broken at random."""
        return any_best(self, state, word)

    def leader(self: Values, state: int) -> int:
        """A best action, always the same one."""
        return search(self, state)[0]

    def refresh(self: Values, state: int) -> None:
        """Take note that the legal actions have changed."""

    return part(cls, defaults=[best, ties, greedy, leader, refresh, *defaults])


@searchable
class Table(NamedTuple):
    """One weight for each state and action."""

    weights: Any
    legal: Legal
    tied: Indices
    guesses: Indices

    @classmethod
    def over(cls, weights: Any, legal: Legal) -> Self:
        return cls(weights, legal, np.zeros(legal.n_actions, np.int32), np.zeros_like(legal.counts))

    def using(self, weights: Any) -> Any:
        """The same table over other weights."""
        return Table(weights, self.legal, self.tied, self.guesses)

    def cell(self, state: int, action: int) -> int:
        return state * self.legal.n_actions + action

    def active(self) -> int:
        """A table is linear in features of which just one is active."""
        return 1

    def term(self, state: int, action: int, k: int) -> tuple[int, float]:
        return self.cell(state, action), 1.0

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


@part
class RankedTable(NamedTuple):
    """A table that keeps each state's best actions up to date, so reading them needs no search.

    Most writes leave the order as it was, which an upper bound on the next best value can prove.
    """

    q: Floats
    legal: Legal
    ranks: Records
    tied: Indices  # each state's best actions come first in its row
    lots: NDArray[np.uint8]  # the same actions dealt out evenly, to be drawn with a single read

    @classmethod
    def over(cls, q: Floats, legal: Legal) -> Self:
        ranks = records(len(legal.counts), best=float, runner_up=float, leader=int, ties=int)
        table = cls(
            q, legal, ranks, np.zeros(len(q), np.int32), np.zeros(len(ranks) * LOTS, np.uint8)
        )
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
        action = signed(self.lots[unsigned(state * LOTS + pick(word, LOTS))])
        if rarely(action == NO_LOT):
            return signed(self.tied[unsigned(self.cell(state, pick(word, self.ties(state))))])
        return action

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
        first_lot = state * LOTS
        if rank.runner_up == rank.best:
            ties = rank.ties = list_ties(self, state, rank.best, self.tied, row)
            even = ties <= 4 or ties == 6
            for k in range(LOTS):
                action = self.tied[unsigned(row) + unsigned(k * ties) // unsigned(LOTS)]
                self.lots[unsigned(first_lot + k)] = min(action, NO_LOT) if even else NO_LOT
        else:
            for k in range(LOTS):
                self.lots[unsigned(first_lot + k)] = min(leader, NO_LOT)
        if legal_value(self, state, rank.leader) != rank.best:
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
            q[state, action] = reported(values.get(state, action))


@brief_kernel
def refresh(handle: Handle[Values], state: int) -> None:
    """Take note that a state's legal actions have changed."""
    held(handle).refresh(state)


@brief_kernel
def best_value(handle: Handle[Values], state: int) -> float:
    """The greatest value of a legal action."""
    return reported(held(handle).best(state))

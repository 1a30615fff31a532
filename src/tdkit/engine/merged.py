"""Undiscounted action values, with each loop that costs nothing treated as one state.

At gamma = 1, any value satisfies Q = max Q' on such a loop. So Q-learning keeps there the highest
estimate that noise ever gave an exit, and its greedy policy never leaves. The true value is

    Q(S, A) = max(0, the greatest Q of an exit), for every inner action A of the loop.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import lean_kernel
from tdkit.compiler.machine import rarely
from tdkit.engine.free_steps import FreeSteps, refine
from tdkit.engine.learner import Learner, Step
from tdkit.engine.legal import Legal
from tdkit.engine.rules import rule
from tdkit.engine.storage import Indices, Records, signed, unsigned
from tdkit.engine.values import Table, legal_value, search, searchable

NO_EXIT = -1
FAR = 2**31 - 1


def _written_like_a_table(cls: Any) -> Any:
    return searchable(cls, Table.add, Table.trace, Table.mark, Table.replace, Table.finish)


@_written_like_a_table
class Merged(NamedTuple):
    """A table whose inner actions read as their loop's best exit."""

    weights: Any
    legal: Legal
    tied: Indices
    guesses: Indices
    edges: Records  # these three are those of the rule's graph
    pairs: Records
    nodes: Records
    exits: Indices  # by the loop's name: the cell of its best exit
    measured: NDArray[np.bool_]  # one flag: whether the nodes' distances suit the present values

    @classmethod
    def over(cls, weights: Any, legal: Legal, graph: FreeSteps) -> Self:
        own = np.zeros(len(graph.nodes) + 1, np.int32), np.zeros(1, np.bool_)
        return cls(*Table.over(weights, legal), graph.edges, graph.pairs, graph.nodes, *own)

    def using(self, weights: Any) -> Any:
        return Merged(weights, *self[1:])

    def cell(self, state: int, action: int) -> int:
        return state * self.legal.n_actions + action

    def is_inner(self, state: int, action: int) -> bool:
        return bool(self.pairs[unsigned(self.cell(state, action))].inner)

    def loop(self, state: int) -> int:
        return signed(self.nodes[unsigned(state)].loop)

    def get(self, state: int, action: int) -> float:
        if self.is_inner(state, action):
            return max(0.0, self.best_exit(self.loop(state)))
        return float(self.weights.get(self.cell(state, action)))

    def exit_value(self, cell: int) -> float:
        if cell == NO_EXIT:
            return -math.inf
        return float(self.weights.get(cell) + self.legal.penalties[unsigned(cell)])

    def best_exit(self, loop: int) -> float:
        return self.exit_value(signed(self.exits[unsigned(loop)]))

    def offer(self, state: int, action: int) -> None:
        """Make this the exit of the state's loop, if it is a better one."""
        loop, cell = self.loop(state), self.cell(state, action)
        is_exit = loop and not self.is_inner(state, action)
        if is_exit and rarely(self.exit_value(cell) > self.best_exit(loop)):
            self.exits[loop] = cell

    def release(self, state: int, action: int) -> None:
        """Give an action its own estimate again, starting from what it reads as now."""
        cell = self.cell(state, action)
        self.weights.add(cell, self.get(state, action) - self.weights.get(cell))
        self.pairs[cell].inner = False

    def refresh(self, state: int) -> None:
        self.measured[0] = False

    def leader(self, state: int) -> int:
        """Of the best actions, one that heads for a reward or an end. The others may circle."""
        if not self.measured[0]:
            _measure_ways(self)
            self.measured[0] = True
        leader, least = search(self, state)[0], math.inf
        for action in range(self.legal.n_actions):
            remaining = _remaining(self, state, action)
            if remaining < least:
                leader, least = action, remaining
        return leader


@rule
class Merging(NamedTuple):
    """Another rule, whose `Merged` values are kept up to date with the loops found so far."""

    rule: Any
    graph: FreeSteps

    def update(self, learner: Learner, step: Step) -> float:
        values, steps = learner.values, learner.clock.steps
        stayed = self.graph.note(step)
        if rarely(values.is_inner(step.state, step.action) and not stayed):
            values.release(step.state, step.action)
        delta: float = self.rule.update(learner, step)
        values.offer(step.state, step.action)
        values.measured[0] = False
        if rarely(self.graph.is_due(steps)) and refine(self.graph, steps):
            _merge_anew(values, self.graph.tally.edges)
        return delta

    def finish(self, learner: Learner) -> None:
        self.rule.finish(learner)
        learner.values.measured[0] = False

    def is_full(self) -> bool:
        return bool(self.rule.is_full() or self.graph.is_full())


@lean_kernel
def _merge_anew(values: Merged, n_edges: int) -> None:
    """Take the graph's settled candidates as the inner actions, and find each loop's best exit."""
    edges, n_actions = values.edges[1:n_edges], values.legal.n_actions
    for edge in edges:
        values.release(signed(edge.state), edge.pair % n_actions)
    for edge in edges:
        node, pair = values.nodes[edge.state], values.pairs[edge.pair]
        node.loop, pair.inner, values.exits[node.component] = 0, pair.candidate, NO_EXIT
    for edge in edges:
        node = values.nodes[edge.state]
        if values.pairs[edge.pair].inner and not node.loop:
            node.loop = node.component
            for action in range(n_actions):
                values.offer(signed(edge.state), action)


@lean_kernel
def _measure_ways(values: Merged) -> None:
    """Search back, breadth first, along best actions from those that are not known to be free."""
    nodes, queued = values.nodes, 0
    for state in range(len(nodes)):
        best, nodes[state].distance = search(values, state)[1], FAR
        for action in range(values.legal.n_actions):
            pair = values.pairs[values.cell(state, action)]
            pair.best = legal_value(values, state, action) == best
            if pair.best and (pair.costly or not pair.first_out):
                nodes[state].distance = 0
        if nodes[state].distance == 0:
            nodes[queued].link, queued = state, queued + 1
    for head in range(len(nodes)):
        if head == queued:
            break
        reached = nodes[nodes[head].link]
        at = reached.first_in
        while at:
            edge = values.edges[at]
            if values.pairs[edge.pair].best and nodes[edge.state].distance == FAR:
                nodes[edge.state].distance = reached.distance + 1
                nodes[queued].link, queued = edge.state, queued + 1
            at = edge.next_in


@lean_kernel
def _remaining(values: Merged, state: int, action: int) -> float:
    """The mean distance after a best action, or infinity if it never gets any nearer."""
    pair = values.pairs[values.cell(state, action)]
    if pair.best and (pair.costly or not pair.first_out):
        return -1.0
    at, nearer, total, visits = pair.first_out, False, 0.0, 0
    while at and pair.best:
        edge = values.edges[at]
        distance = values.nodes[edge.next_state].distance
        nearer |= distance < values.nodes[state].distance
        total, visits, at = total + distance * edge.visits, visits + edge.visits, edge.next_out
    return total / visits if nearer else math.inf

"""Undiscounted action values, with each loop that costs nothing treated as one state.

At gamma = 1, any value satisfies Q = max Q' on such a loop. So Q-learning keeps there the highest
estimate that noise ever gave an exit, and its greedy policy never leaves. The true value is

    Q(S, A) = max(0, the greatest Q of an exit), for every inner action A of the loop.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from tdkit.compiler import lean_kernel
from tdkit.compiler.machine import rarely
from tdkit.engine.free_steps import FreeSteps, refine
from tdkit.engine.learner import Learner, Step
from tdkit.engine.legal import Legal
from tdkit.engine.rules import rule
from tdkit.engine.storage import Indices, Records, records, signed, unsigned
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
    loops: Records  # by name: the cell of its best `exit`, and whether the way there is `measured`

    @classmethod
    def over(cls, weights: Any, legal: Legal, graph: FreeSteps) -> Self:
        loops = records(len(graph.nodes) + 1, exit=np.int32, measured=bool)
        return cls(*Table.over(weights, legal), graph.edges, graph.pairs, graph.nodes, loops)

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
        return self.exit_value(signed(self.loops[unsigned(loop)].exit))

    def offer(self, state: int, action: int) -> None:
        """Make this the exit of the state's loop, if it is a better one."""
        loop, cell = self.loop(state), self.cell(state, action)
        is_exit = loop and not self.is_inner(state, action)
        if is_exit and rarely(self.exit_value(cell) > self.best_exit(loop)):
            self.loops[loop].exit, self.loops[loop].measured = cell, False

    def release(self, state: int, action: int) -> None:
        """Give an action its own estimate again, starting from what it reads as now."""
        cell = self.cell(state, action)
        self.weights.add(cell, self.get(state, action) - self.weights.get(cell))
        self.pairs[cell].inner = self.loops[self.loop(state)].measured = False

    def leader(self, state: int) -> int:
        """An exit if one is best, and otherwise the inner action that heads for the best exit."""
        if self.loop(state) and not self.loops[self.loop(state)].measured:
            _measure_ways(self)
        leader, best, _ = search(self, state)
        least = math.inf
        for action in range(self.legal.n_actions):
            if legal_value(self, state, action) == best:
                if not self.is_inner(state, action):
                    return action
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
        if rarely(self.graph.is_due(steps)) and refine(self.graph, steps):
            _merge_anew(values, self.graph.tally.edges)
        return delta

    def finish(self, learner: Learner) -> None:
        self.rule.finish(learner)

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
        node.loop, pair.inner = 0, pair.candidate
        loop = values.loops[node.component]
        loop.exit, loop.measured = NO_EXIT, False
    for edge in edges:
        node = values.nodes[edge.state]
        if values.pairs[edge.pair].inner and not node.loop:
            node.loop = node.component
            for action in range(n_actions):
                values.offer(signed(edge.state), action)


@lean_kernel
def _measure_ways(values: Merged) -> None:
    """A breadth-first search back from each loop's exit, along inner actions."""
    nodes = values.nodes
    for state in range(len(nodes)):
        nodes[state].distance, values.loops[nodes[state].loop].measured = FAR, True
    for state in range(len(nodes)):
        loop = nodes[state].loop
        if loop and values.loops[loop].exit // values.legal.n_actions == state:
            nodes[state].distance, first, last = 0, state, state
            while True:
                at = nodes[first].first_in
                while at:
                    edge = values.edges[at]
                    if values.pairs[edge.pair].inner and nodes[edge.state].distance == FAR:
                        nodes[edge.state].distance = nodes[first].distance + 1
                        nodes[last].link, last = edge.state, signed(edge.state)
                    at = edge.next_in
                if first == last:
                    break
                first = signed(nodes[first].link)


@lean_kernel
def _remaining(values: Merged, state: int, action: int) -> float:
    """The mean distance after an inner action, or infinity if it never gets any nearer."""
    at, nearer, total, visits = values.pairs[values.cell(state, action)].first_out, False, 0.0, 0
    while at:
        edge = values.edges[at]
        distance = values.nodes[edge.next_state].distance
        nearer |= distance < values.nodes[state].distance
        total, visits, at = total + distance * edge.visits, visits + edge.visits, edge.next_out
    return total / visits if nearer else math.inf

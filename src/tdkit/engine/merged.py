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
from tdkit.engine.free_loops import refine
from tdkit.engine.free_steps import FreeSteps
from tdkit.engine.learner import NO_ACTION, Learner, Step
from tdkit.engine.legal import Legal
from tdkit.engine.rules import rule
from tdkit.engine.storage import Indices, Records, signed, unsigned
from tdkit.engine.values import Table, any_best, legal_value, search, searchable
from tdkit.engine.ways import heading, measure_ways

NO_EXIT = -1
PATIENCE = 8  # steps between surveys, for each item surveyed, so that they cost little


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
    headings: Indices  # by state, as of the last survey
    measured: NDArray[np.bool_]  # one flag: whether the nodes' distances suit the present values

    @classmethod
    def over(cls, weights: Any, legal: Legal, graph: FreeSteps) -> Self:
        size, shared = len(graph.nodes), (graph.edges, graph.pairs, graph.nodes)
        own = np.zeros(size + 1, np.int32), np.zeros(size, np.int32), np.zeros(1, np.bool_)
        return cls(*Table.over(weights, legal), *shared, *own)

    def using(self, weights: Any) -> Any:
        return Merged(weights, *self[1:])

    def cell(self, state: int, action: int) -> int:
        return state * self.legal.n_actions + action

    def is_inner(self, state: int, action: int) -> bool:
        return bool(self.pairs[unsigned(self.cell(state, action))].inner)

    def was_tried(self, state: int, action: int) -> bool:
        pair = self.pairs[self.cell(state, action)]
        return bool(pair.costly or pair.root)

    def loop(self, state: int) -> int:
        return signed(self.nodes[unsigned(state)].loop)

    def get(self, state: int, action: int) -> float:
        if self.is_inner(state, action):
            return max(0.0, self.best_exit(self.loop(state)))
        return float(self.weights.get(self.cell(state, action)))

    def best_exit(self, loop: int) -> float:
        """An exit counts even while it is masked, since waiting for it costs nothing."""
        cell = signed(self.exits[unsigned(loop)])
        return -math.inf if cell == NO_EXIT else float(self.weights.get(cell))

    def offer(self, state: int, action: int) -> None:
        """Make this the exit of the state's loop, if it is a better one."""
        loop = self.loop(state)
        is_exit = loop and not self.is_inner(state, action)
        if is_exit and rarely(self.get(state, action) > self.best_exit(loop)):
            self.exits[loop] = self.cell(state, action)

    def release(self, state: int, action: int) -> None:
        """Give an action its own estimate again, starting from what it reads as now."""
        cell = self.cell(state, action)
        self.weights.add(cell, self.get(state, action) - self.weights.get(cell))
        self.pairs[cell].inner = False

    def refresh(self, state: int) -> None:
        self.measured[0] = False

    def greedy(self, state: int, word: np.uint64) -> int:
        """All of a loop's inner actions tie, so to draw among them would be a random walk."""
        ahead = signed(self.headings[unsigned(state)]) if self.loop(state) else NO_ACTION
        if ahead != NO_ACTION and legal_value(self, state, ahead) == search(self, state)[1]:
            return ahead
        return any_best(self, state, word)

    def leader(self, state: int) -> int:
        if not self.measured[0]:
            measure_ways(self)
            self.measured[0] = True
        return heading(self, state)


@rule
class Merging(NamedTuple):
    """Another rule, whose `Merged` values are kept up to date with the loops found so far."""

    rule: Any
    graph: FreeSteps

    def update(self, learner: Learner, step: Step) -> float:
        values, tally = learner.values, self.graph.tally
        stayed = self.graph.note(step)
        if rarely(values.is_inner(step.state, step.action) and not stayed):
            values.release(step.state, step.action)
        if values.legal.size(step.next_state) < values.legal.n_actions and not step.terminated:
            self.note_mask(values, step.next_state)
        delta: float = self.rule.update(learner, step)
        values.offer(step.state, step.action)
        if rarely(learner.clock.steps >= tally.due):
            tally.due = learner.clock.steps + PATIENCE * _survey(values, self.graph)
        values.measured[0] = False
        return delta

    def note_mask(self, values: Merged, state: int) -> None:
        """An action that is sometimes masked cannot be counted on to stay in a loop."""
        for action in range(values.legal.n_actions):
            pair = values.pairs[unsigned(values.cell(state, action))]
            if rarely(values.legal.penalty(state, action) < 0 and pair.root and not pair.costly):
                values.release(state, action)
                self.graph.rule_out(values.cell(state, action))

    def finish(self, learner: Learner) -> None:
        self.rule.finish(learner)
        learner.values.measured[0] = False

    def is_full(self) -> bool:
        return bool(self.rule.is_full() or self.graph.is_full())


@lean_kernel
def _survey(values: Merged, graph: FreeSteps) -> int:
    """Look for loops, and for the ways out of them. Say how many items that took."""
    tally = graph.tally
    if (tally.changed or tally.refining) and refine(graph):
        tally.loops = _merge_anew(values, tally.edges)
    if not tally.loops:
        return int(tally.edges)
    measure_ways(values)
    for state in range(len(values.nodes)):
        action = heading(values, state) if values.loop(state) else 0
        # A way to an untried action is out of date as soon as it has been followed.
        values.headings[state] = action if values.was_tried(state, action) else NO_ACTION
    return int(tally.edges + len(values.pairs) // PATIENCE)


@lean_kernel
def _merge_anew(values: Merged, n_edges: int) -> bool:
    """Take the settled candidates as the inner actions, and find the exits. Say if any loop."""
    edges, n_actions, found = values.edges[1:n_edges], values.legal.n_actions, False
    for edge in edges:
        values.release(signed(edge.state), edge.pair % n_actions)
    for edge in edges:
        node, pair = values.nodes[edge.state], values.pairs[edge.pair]
        node.loop, pair.inner, values.exits[node.component] = 0, pair.candidate, NO_EXIT
    for edge in edges:
        state, node = signed(edge.state), values.nodes[edge.state]
        if values.pairs[edge.pair].inner and not node.loop:
            node.loop, found = node.component, True
            for action in range(n_actions):
                if values.was_tried(state, action) or values.legal.penalty(state, action) == 0:
                    values.offer(state, action)
    return found

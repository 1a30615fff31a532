"""The steps that have been seen to cost nothing, and the loops that they form.

A loop is a largest set of states among which some actions can wander for ever, with no reward and
no termination: an end component (de Alfaro, 1997). Those actions are its inner ones, and the rest
are its exits. Only experience is used to find them.
"""

from typing import NamedTuple, Self

import numpy as np

from tdkit.compiler import lean_kernel, part
from tdkit.compiler.machine import rarely
from tdkit.engine.learner import Step
from tdkit.engine.storage import Record, Records, record, records, signed, unsigned

NO_PARENT = -1
STEPS_PER_EDGE = 8  # between surveys, which keeps their cost to a small share of each step


@part
class FreeSteps(NamedTuple):
    """A graph. Edge 0 ends every list, and a set of states is named by a member's number plus 1."""

    n_actions: int
    edges: Records  # each is in a list from its pair, and in a list into its next state
    pairs: Records
    nodes: Records
    tally: Record

    @classmethod
    def empty(cls, n_states: int, n_actions: int, room: int) -> Self:
        def indices(names: str) -> dict[str, type]:
            return dict.fromkeys(names.split(), np.int32)

        flags = dict.fromkeys(["costly", "candidate", "inner", "best"], bool)
        searching = "component order low cursor parent link"
        return cls(
            n_actions,
            records(room, visits=int, **indices("state pair next_state next_out next_in")),
            records(n_states * n_actions, first_out=np.int32, **flags),
            records(n_states, **indices(f"first_in loop distance {searching}")),
            record(edges=1, changed=0, refining=0, due=0),
        )

    def is_full(self) -> bool:
        return bool(self.tally.edges == len(self.edges))

    def note(self, step: Step) -> bool:
        """Take in a step. Say whether it stayed within a loop, for nothing."""
        cell = step.state * self.n_actions + step.action
        pair = self.pairs[unsigned(cell)]
        if pair.costly:
            return False
        if rarely(step.terminated or step.reward != 0.0):
            pair.costly, pair.candidate, self.tally.changed = True, False, 1
            return False
        at = pair.first_out
        while at and self.edges[unsigned(at)].next_state != step.next_state:
            at = self.edges[unsigned(at)].next_out
        reached = self.nodes[unsigned(step.next_state)]
        if rarely(at == 0):
            at = np.int32(self.tally.edges)
            edge = self.edges[at]
            edge.state, edge.pair, edge.next_state = step.state, cell, step.next_state
            edge.next_out, edge.next_in = pair.first_out, reached.first_in
            pair.first_out = reached.first_in = at
            self.tally.edges, self.tally.changed = at + 1, 1
        self.edges[unsigned(at)].visits += 1
        return bool(reached.loop == self.nodes[unsigned(step.state)].loop)

    def is_due(self, steps: int) -> bool:
        return bool(steps >= self.tally.due and (self.tally.changed or self.tally.refining))

    def find_components(self) -> None:
        """Tarjan's strongly connected components over the candidates' edges, without recursion."""
        edges, nodes, top, seen = self.edges[: self.tally.edges], self.nodes, 0, 0
        for e in range(1, len(edges)):
            for end in nodes[edges[e].state], nodes[edges[e].next_state]:
                end.order = end.component = 0
        for e in range(1, len(edges)):
            state, parent = signed(edges[e].state), NO_PARENT
            if nodes[state].order:
                continue
            while state != NO_PARENT:
                node = nodes[state]
                if not node.order:
                    seen += 1
                    node.order, node.low = seen, seen
                    node.cursor, node.parent, node.link, top = node.first_in, parent, top, state
                if node.cursor:
                    edge = edges[node.cursor]
                    other, counts = nodes[edge.state], self.pairs[edge.pair].candidate
                    if counts and not other.order:
                        state, parent = signed(edge.state), state
                        continue
                    if counts and not other.component:
                        node.low = min(node.low, other.low)
                    node.cursor = edge.next_in
                else:
                    while node.low == node.order and not node.component:
                        nodes[top].component, top = state + 1, signed(nodes[top].link)
                    state = signed(node.parent)


@lean_kernel
def refine(graph: FreeSteps, steps: int) -> bool:
    """Drop the candidates that can leave their component. With none to drop, the rest are loops.

    That can take as many rounds as there are states, so a call makes only one.
    """
    tally, pairs, nodes = graph.tally, graph.pairs, graph.nodes
    edges = graph.edges[1 : tally.edges]
    if not tally.refining:
        tally.changed = 0
        for edge in edges:
            pairs[edge.pair].candidate = not pairs[edge.pair].costly
    graph.find_components()
    tally.refining, tally.due = 0, steps + STEPS_PER_EDGE * len(edges)
    for edge in edges:
        leaves = nodes[edge.state].component != nodes[edge.next_state].component
        if leaves and pairs[edge.pair].candidate:
            pairs[edge.pair].candidate, tally.refining = False, 1
    return not tally.refining

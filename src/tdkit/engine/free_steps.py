"""The steps that have been seen to cost nothing, as a graph."""

from typing import NamedTuple, Self

import numpy as np

from tdkit.compiler import part
from tdkit.compiler.machine import rarely
from tdkit.engine.learner import Step
from tdkit.engine.storage import Record, Records, record, records, signed, unsigned

MOST_EDGES = 2**24  # about 700 MB


@part
class FreeSteps(NamedTuple):
    """Edge 0 ends every list. A pair is `costly` once it is known not to be always free."""

    n_actions: int
    edges: Records  # each is in a list and a tree of its pair's, and in a list into its next state
    pairs: Records
    nodes: Records  # with room for the searches of `free_loops` and `ways`
    tally: Record

    @classmethod
    def empty(cls, n_states: int, n_actions: int, room: int) -> Self:
        def indices(names: str) -> dict[str, type]:
            return dict.fromkeys(names.split(), np.int32)

        flags = dict.fromkeys(["costly", "candidate", "inner", "best"], bool)
        links = indices("next_out next_in even odd")
        searching = indices("component order low cursor parent link leaving distance")
        return cls(
            n_actions,
            records(min(room, MOST_EDGES), visits=int, **indices("state pair next_state"), **links),
            records(n_states * n_actions, **indices("first_out root"), **flags),
            records(n_states, **indices("first_in loop"), **searching),
            record(edges=1, changed=0, refining=0, loops=0, due=0),
        )

    def is_full(self) -> bool:
        return bool(self.tally.edges == len(self.edges) < MOST_EDGES)

    def note(self, step: Step) -> bool:
        """Take in a step. Say whether it stayed within a loop, for nothing."""
        cell = step.state * self.n_actions + step.action
        if self.pairs[unsigned(cell)].costly:
            return False
        free = step.reward == 0.0 and not step.terminated
        at = self.edge(step.state, cell, step.next_state) if free else 0
        if rarely(at == 0):
            self.rule_out(cell)
            return False
        self.edges[unsigned(at)].visits += 1
        here, there = self.nodes[unsigned(step.state)], self.nodes[unsigned(step.next_state)]
        return bool(here.loop == there.loop)

    def rule_out(self, cell: int) -> None:
        pair = self.pairs[cell]
        pair.costly, pair.candidate, self.tally.changed = True, False, 1

    def edge(self, state: int, cell: int, next_state: int) -> int:
        """Find or add an edge, in a tree that forks on each bit of `next_state`. 0 if no room."""
        pair, above, bits = self.pairs[unsigned(cell)], 0, next_state << 1
        at = signed(pair.root)
        while at and self.edges[unsigned(at)].next_state != next_state:
            above, bits = at, bits >> 1
            at = signed(self.edges[unsigned(at)].odd if bits & 1 else self.edges[unsigned(at)].even)
        if rarely(at == 0 and self.tally.edges < len(self.edges)):
            at = signed(self.tally.edges)
            if not above:
                pair.root = at
            elif bits & 1:
                self.edges[above].odd = at
            else:
                self.edges[above].even = at
            new, reached = self.edges[at], self.nodes[next_state]
            new.state, new.pair, new.next_state = state, cell, next_state
            new.next_out, new.next_in = pair.first_out, reached.first_in
            pair.first_out = reached.first_in = at
            self.tally.edges, self.tally.changed = at + 1, 1
        return at

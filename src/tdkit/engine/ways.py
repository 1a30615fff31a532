"""Which of several best actions gets somewhere, when some only go round for nothing.

A way ends at a best action that is costly or untried, and follows best actions until then.
"""

import math

from tdkit.compiler import inline, lean_kernel
from tdkit.engine.storage import Record
from tdkit.engine.values import Values, legal_value, search

FAR = 2**31 - 1


@lean_kernel
def measure_ways(values: Values) -> None:
    """Give each node the length of its shortest way, by a breadth-first search backwards."""
    nodes, queued = values.nodes, 0
    for state in range(len(nodes)):
        best, nodes[state].distance = search(values, state)[1], FAR
        for action in range(values.legal.n_actions):
            pair = values.pairs[values.cell(state, action)]
            pair.best = legal_value(values, state, action) == best
            if _ends_a_way(pair):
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
def heading(values: Values, state: int) -> int:
    """The best action that leaves the least of a measured way to go."""
    chosen, least = search(values, state)[0], math.inf
    for action in range(values.legal.n_actions):
        remaining = _remaining(values, state, action)
        if remaining < least:
            chosen, least = action, remaining
    return chosen


@inline
def _ends_a_way(pair: Record) -> bool:
    return bool(pair.best and (pair.costly or not pair.first_out))


@inline
def _remaining(values: Values, state: int, action: int) -> float:
    """The mean distance after a best action, or infinity if it never gets any nearer."""
    pair = values.pairs[values.cell(state, action)]
    if _ends_a_way(pair):
        return -1.0
    at, nearer, total, visits = pair.first_out, False, 0.0, 0
    while at and pair.best:
        edge = values.edges[at]
        distance = values.nodes[edge.next_state].distance
        nearer |= distance < values.nodes[state].distance
        total, visits, at = total + distance * edge.visits, visits + edge.visits, edge.next_out
    return total / visits if nearer else math.inf

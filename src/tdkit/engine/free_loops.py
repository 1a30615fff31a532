"""Finding the loops in a graph of free steps.

A loop is a largest set of states among which some actions can wander for ever, with no reward and
no termination: an end component (de Alfaro, 1997). Those actions are its inner ones, and the rest
are its exits. A set of states is named by a member's number plus 1.
"""

from tdkit.compiler import inline, lean_kernel
from tdkit.engine.free_steps import FreeSteps
from tdkit.engine.storage import signed

NO_NODE = -1


@lean_kernel
def refine(graph: FreeSteps) -> bool:
    """Drop the candidates that can leave their component. With none to drop, the rest are loops.

    That can take many rounds, so a call makes only one.
    """
    tally, pairs, nodes = graph.tally, graph.pairs, graph.nodes
    edges = graph.edges[1 : tally.edges]
    if not tally.refining:
        tally.changed = 0
        for edge in edges:
            pairs[edge.pair].candidate = not pairs[edge.pair].costly
    _find_components(graph)
    tally.refining = 0
    for edge in edges:
        leaves = nodes[edge.state].component != nodes[edge.next_state].component
        if leaves and pairs[edge.pair].candidate:
            pairs[edge.pair].candidate, tally.refining = False, 1
    if tally.refining:
        _drop_dead_ends(graph)
    return not tally.refining


@inline
def _find_components(graph: FreeSteps) -> None:
    """Tarjan's strongly connected components over the candidates' edges, without recursion."""
    edges, nodes, top, seen = graph.edges[: graph.tally.edges], graph.nodes, 0, 0
    for e in range(1, len(edges)):
        for end in nodes[edges[e].state], nodes[edges[e].next_state]:
            end.order = end.component = end.leaving = 0
    for e in range(1, len(edges)):
        state, parent = signed(edges[e].state), NO_NODE
        if nodes[state].order:
            continue
        while state != NO_NODE:
            node = nodes[state]
            if not node.order:
                seen += 1
                node.order, node.low = seen, seen
                node.cursor, node.parent, node.link, top = node.first_in, parent, top, state
            if node.cursor:
                edge = edges[node.cursor]
                other, counts = nodes[edge.state], graph.pairs[edge.pair].candidate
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


@inline
def _drop_dead_ends(graph: FreeSteps) -> None:
    """No loop enters a state that its candidates cannot leave. This saves a round for each such."""
    edges, nodes, pairs, top = graph.edges, graph.nodes, graph.pairs, NO_NODE
    for edge in edges[1 : graph.tally.edges]:
        nodes[edge.state].leaving += pairs[edge.pair].candidate and edge.state != edge.next_state
    for edge in edges[1 : graph.tally.edges]:
        node = nodes[edge.next_state]
        if node.leaving == 0:
            node.leaving, node.link, top = -1, top, signed(edge.next_state)
    while top != NO_NODE:
        into, top = nodes[top].first_in, signed(nodes[top].link)
        while into:
            edge = edges[into]
            pair, node = pairs[edge.pair], nodes[edge.state]
            if pair.candidate and edge.state != edge.next_state:
                pair.candidate, out = False, pair.first_out
                while out:
                    node.leaving -= edges[out].next_state != edge.state
                    out = edges[out].next_out
                if node.leaving == 0:
                    node.link, top = top, signed(edge.state)
            into = edge.next_in

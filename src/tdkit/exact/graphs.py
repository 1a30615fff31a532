"""What can follow what: the questions that need no probabilities."""

import numpy as np
from scipy.sparse import csgraph

from tdkit.exact import backups
from tdkit.exact.backups import Floats, Indices, Mask
from tdkit.exact.interrupt import checkpoint
from tdkit.exact.table import Matrix, Table

_FEW_STEPS, _MANY_STATES = 8, 400  # so many steps across a grid reach under 300 cells


def steps_from(graph: Matrix, sources: Mask) -> Floats:
    """The fewest steps from any of `sources` to each state; inf where there is no way."""
    checkpoint()
    if sources.all() or not sources.any():
        return np.where(sources, 0.0, np.inf)
    indices = np.flatnonzero(sources)
    return csgraph.dijkstra(graph, indices=indices, unweighted=True, min_only=True)


def steps_to(table: Table, targets: Mask) -> Floats:
    """The fewest steps from each state to any of `targets`; inf where there is no way."""
    if targets.all():
        return np.zeros(table.n_states)
    return steps_from(table.graph.T.tocsr(), targets)


def fans_out(table: Table) -> bool:
    """Whether a few steps from the best-linked state lead to many states, as on no map."""
    graph = table.graph
    reached = np.diff(graph.indptr).argmax(0, keepdims=True)
    for _ in range(_FEW_STEPS if table.n_states > _MANY_STATES else 0):
        reached = np.unique(graph[reached].indices)
        if len(reached) > _MANY_STATES:
            return True
    return False


def rewarded_states(table: Table) -> Indices:
    """The states from which some reward or cost can still come. The rest are worth exactly 0."""
    pays = (table.reward != 0) & (table.reward > -np.inf)
    return np.flatnonzero(steps_to(table, table.greatest(pays)) < np.inf)


def components(graph: Matrix) -> Indices:
    """A label for each state, shared by states that can reach each other."""
    simple = graph.copy()
    simple.sum_duplicates()  # SciPy's search does not allow for repeated edges
    return csgraph.connected_components(simple, connection="strong")[1].astype(np.intp)


def endless_loops(chain: Table) -> Indices:
    """A label for each set of states that a chain never leaves and never ends in; -1 elsewhere."""
    label = components(chain.moves)
    origin = np.repeat(label, np.diff(chain.moves.indptr))
    has_exit = np.zeros(chain.n_states, np.bool_)
    has_exit[origin[origin != label[chain.moves.indices]]] = True
    has_exit[label[chain.ending > 0]] = True
    return np.where(has_exit[label], -1, label)


def free_pairs(table: Table) -> Mask:
    """The pairs that pay nothing, and after which it is possible to pay nothing for ever."""
    free: Mask = table.reward == 0
    if free.any():
        entering = table.moves.tocsc()
        left = table.by_state(free).sum(axis=1)
        backups.rule_out(entering.indptr, entering.indices, free, left, np.empty_like(left))
    return free


def heading(table: Table, steps: Floats) -> Indices:
    """In each state, an action that can end the episode or lower `steps`, where there is one."""
    moves = table.moves
    nears = table.ending > 0
    pair = np.repeat(np.arange(moves.shape[0], dtype=moves.indptr.dtype), np.diff(moves.indptr))
    rank = np.minimum(steps, table.n_states).astype(np.int32)
    nears[pair[rank[moves.indices] < rank[pair // table.n_actions]]] = True
    # Any action that can get nearer would do, but one that mostly drifts away could take
    # exponentially long, and its values could not be computed.
    expected = np.where(nears, moves @ (rank + 1.0), table.n_states + 2.0)
    expected[table.reward == -np.inf] = np.inf
    return np.asarray(table.by_state(expected).argmin(axis=1))


def settling_policy(table: Table) -> tuple[Indices, Mask]:
    """A policy that surely ends or comes to rest in free pairs, and the states that have none."""
    free = table.by_state(free_pairs(table))
    rests = free.any(axis=1)
    steps = steps_to(table, rests | table.greatest(table.ending > 0))
    return np.where(rests, free.argmax(axis=1), heading(table, steps)), steps == np.inf

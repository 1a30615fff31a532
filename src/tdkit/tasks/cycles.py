"""Whether an episode could go round for nothing."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tdkit.tasks.mdp import MDP


def has_free_cycle(mdp: MDP) -> bool:
    free = np.flatnonzero((mdp.reward == 0) & ~mdp.terminated)
    state = np.searchsorted(mdp.offsets[:: mdp.n_actions], free, side="right") - 1
    next_state = mdp.next_state[free]
    graph = coo_array((np.ones(len(free)), (state, next_state)), shape=(mdp.n_states,) * 2)
    _, component = connected_components(graph, connection="strong")
    return bool((component[state] == component[next_state]).any())

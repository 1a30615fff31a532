"""Which states an episode can visit."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from tdkit.tasks.mdp import MDP


def reachable_states(mdp: MDP, taken: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
    """Whether each state can be entered from the start without the episode ending.

    `taken` limits the actions to those that a policy takes, with shape (states, actions).
    """
    ends = mdp.terminated
    if taken is not None:
        ends = ends | ~np.repeat(taken.ravel(), np.diff(mdp.offsets))
    # One extra node leads to every start. Terminated outcomes point back at it, adding nothing.
    root = mdp.n_states
    targets = np.concatenate(
        [np.where(ends, root, mdp.next_state), np.flatnonzero(mdp.start)], dtype=np.int32
    )
    rows = np.append(mdp.offsets[:: mdp.n_actions], len(targets)).astype(np.int32)
    graph = csr_array((np.ones(len(targets)), targets, rows), shape=(root + 1, root + 1))
    reached = np.zeros(root + 1, np.bool_)
    reached[breadth_first_order(graph, root, return_predecessors=False)] = True
    return reached[:root]

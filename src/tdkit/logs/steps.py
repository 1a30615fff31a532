"""A log reduced to numbers, in order. Everything that estimates or decides starts from this."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

ENDED = -1


@dataclass(frozen=True, eq=False)
class Steps:
    """Unbroken stretches of steps, one after another, each in time order.

    A stretch is an episode, or a piece of one that `where` has cut up. Within it, each step leads
    to the state of the next. States, actions and clusters are numbered in the sorted order of
    their keys, and stretches are sorted by cluster, so the order of the file changes nothing.
    All arrays are contiguous and writeable.
    """

    n_states: int  # counting those that are seen only as successors
    n_actions: int  # 0 if the log has no actions
    # For each step:
    state: NDArray[np.int32]
    reward: NDArray[np.float64]
    action: NDArray[np.int32] | None
    action_prob: NDArray[np.float64] | None
    # For each stretch, none of which is empty:
    offsets: NDArray[np.int64]  # stretch i is steps offsets[i] to offsets[i + 1]
    reached: NDArray[np.int32]  # the state that its last step led to, or ENDED if it terminated
    cluster: NDArray[np.int32]  # 0, 1, 2, ... with no gaps; by default one for each episode
    opens: NDArray[np.bool_]  # whether it begins at the first kept row of its episode

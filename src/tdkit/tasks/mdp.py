"""A finite Markov decision process, stored sparsely."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

DEFAULT_GAMMA = 0.99


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    """States, actions, and every outcome of each pair with its own reward and end flag.

    The outcomes of `(state, action)` are entries `offsets[pair]` to `offsets[pair + 1]` of the
    outcome arrays, where `pair = state * n_actions + action`. A pair with none is illegal. A state
    with no legal action is terminal: every outcome that enters it is terminated, and no episode
    starts there. No outcome has probability 0. All arrays are contiguous and writeable.
    """

    n_states: int
    n_actions: int
    offsets: NDArray[np.int64]
    probability: NDArray[np.float64]
    next_state: NDArray[np.int32]
    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    start: NDArray[np.float64]  # a probability for each state
    noise: NDArray[np.float64] | None = None  # each outcome's reward's standard deviation
    limit: int | None = None
    gamma: float = DEFAULT_GAMMA
    name: str = "MDP"
    initial: float = 0.0  # where estimates start
    state_labels: Sequence[Hashable] | None = None
    action_labels: Sequence[Hashable] | None = None

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        """Whether each action may be taken in each state, with shape (states, actions)."""
        return (np.diff(self.offsets) > 0).reshape(self.n_states, self.n_actions)

"""Which actions each state allows."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import part
from tdkit.engine.chance import pick
from tdkit.engine.storage import Floats, Indices, signed, unsigned


@part
class Legal(NamedTuple):
    """The legal actions, both as a list to draw from and as a penalty to add to values."""

    n_actions: int
    counts: Indices
    actions: Indices  # each state's legal actions come first in its row
    penalties: Floats  # 0 or -inf, so that a search for the best action needs no branch

    @classmethod
    def of(cls, mask: NDArray[np.bool_]) -> Self:
        legal = cls.everything(*mask.shape)
        limited = np.flatnonzero(mask.any(axis=1) & ~mask.all(axis=1))
        legal.restrict(limited, mask[limited])
        return legal

    @classmethod
    def everything(cls, n_states: int, n_actions: int) -> Self:
        counts = np.full(n_states, n_actions, np.int32)
        actions = np.tile(np.arange(n_actions, dtype=np.int32), n_states)
        return cls(n_actions, counts, actions, np.zeros(n_states * n_actions))

    def restrict(self, states: int | NDArray[np.intp], mask: NDArray[np.bool_]) -> None:
        """From Python: allow only the actions in `mask`. Ranked values must then be refreshed."""
        self.counts[states] = mask.sum(axis=-1)
        self.actions.reshape(-1, self.n_actions)[states] = np.argsort(~mask, kind="stable")
        self.penalties.reshape(-1, self.n_actions)[states] = np.where(mask, 0.0, -np.inf)

    def mask(self) -> NDArray[np.bool_]:
        """From Python: whether each action is legal in each state."""
        return np.isfinite(self.penalties).reshape(-1, self.n_actions)

    def size(self, state: int) -> int:
        return signed(self.counts[unsigned(state)])

    def action(self, state: int, k: int) -> int:
        return signed(self.actions[unsigned(state * self.n_actions + k)])

    def penalty(self, state: int, action: int) -> float:
        return float(self.penalties[unsigned(state * self.n_actions + action)])

    def draw(self, state: int, word: np.uint64) -> int:
        return self.action(state, pick(word, self.size(state)))

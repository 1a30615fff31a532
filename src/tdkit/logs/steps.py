"""A log reduced to numbers, in order. Everything that estimates or decides starts from this."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.errors import InputError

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
    excess: NDArray[np.bool_] | None = None  # whether its end is one of `censoring.excess_ends`

    def require_actions(self) -> NDArray[np.int32]:
        if self.action is None:
            raise InputError("the log was fitted with no actions: name their column as action")
        return self.action

    def pairs(self) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]]:
        """Each step's pair (s, a), numbered in sorted order, and each pair's state and action."""
        pair, codes = pd.factorize(self.pair_codes(), sort=True)
        return pair, *np.divmod(codes, self.n_actions)

    def pair_codes(self) -> NDArray[np.int64]:
        return self.state.astype(np.int64) * self.n_actions + self.require_actions()

    def shortened(self, kept: NDArray[np.int64]) -> "Steps":
        """Only so many steps of each stretch, which is then cut off at the state of the next."""
        lengths, stays = np.diff(self.offsets), kept > 0
        cut, reached = np.flatnonzero(kept < lengths), self.reached.copy()
        reached[cut] = self.state[self.offsets[cut] + kept[cut]]
        runs = np.column_stack([kept, lengths - kept]).ravel()
        rows = np.repeat(np.tile([True, False], len(kept)), runs)
        by_step: dict[str, Any] = {
            name: values[rows]
            for name in ("state", "reward", "action", "action_prob")
            if (values := getattr(self, name)) is not None
        }
        return replace(
            self,
            **by_step,
            offsets=np.append(0, np.cumsum(kept[stays])),
            reached=reached[stays],
            cluster=np.unique(self.cluster[stays], return_inverse=True)[1].astype(np.int32),
            opens=self.opens[stays],
            excess=None,
        )

"""How often each state, or each state and action, led to each state."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tdkit.compiler import kernel
from tdkit.exact.table import Matrix
from tdkit.logs.steps import ENDED, Steps

FOLDS = 4

Keys = NDArray[np.int32]  # for each step, the row of a table that it counts towards
Groups = NDArray[np.uint16]  # for each step; its fold is its group modulo FOLDS
Floats = NDArray[np.float64]


class Edges(NamedTuple):
    """Counts by key and next state. The last column counts terminations."""

    steps: Matrix
    onward: Matrix  # only the steps after which the log goes on
    folds: NDArray[np.uint8]  # for each entry, a bit for every fold that holds such a step

    def without(self, fold: int) -> Matrix:
        """Which moves are still seen when a fold is held out."""
        seen: Any = (self.folds & ~np.uint8(1 << fold)) != 0
        graph = csr_array(
            (seen, self.steps.indices, self.steps.indptr), self.steps.shape, copy=True
        )
        graph.eliminate_zeros()
        return graph


def count_edges(steps: Steps, keys: Keys, n_keys: int, groups: Groups) -> Edges:
    rows, columns, counts, onward, folds = _count(
        keys, n_keys, steps.state, steps.offsets, steps.reached, steps.n_states, groups
    )
    shape = n_keys, steps.n_states + 1
    matrices = (csr_array((data, columns, rows), shape) for data in (counts, onward))
    return Edges(*matrices, folds)  # type: ignore[call-arg, arg-type]


@kernel
def _count(
    keys: Keys,
    n_keys: int,
    state: Keys,
    offsets: NDArray[np.int64],
    reached: Keys,
    n_states: int,
    groups: Groups,
) -> Any:
    """A counting sort by key, and then one pass over each key's steps to merge like with like."""
    ends = np.zeros(n_keys + 1, np.int64)
    for key in keys:
        ends[key + 1] += 1
    ends = np.cumsum(ends)
    # The next state, the fold and whether the log goes on, packed to keep the sort small.
    packed = np.empty(len(keys), np.uint32)
    for stretch in range(len(reached)):
        last = offsets[stretch + 1] - 1
        for t in range(offsets[stretch], last + 1):
            following = state[t + 1] if t < last else reached[stretch]
            column = n_states if following == ENDED else following
            packed[ends[keys[t]]] = (column * FOLDS + groups[t] % FOLDS) * 2 + (t < last)
            ends[keys[t]] += 1
    most = min(len(keys), n_keys * (n_states + 1))  # memory that is never written costs nothing
    rows, columns = np.zeros(n_keys + 1, np.int32), np.empty(most, np.int32)
    counts, onward, folds = np.empty(most), np.empty(most), np.empty(most, np.uint8)
    entry_of, size, first = np.full(n_states + 1, -1, np.int32), 0, 0
    for key in range(n_keys):
        for item in packed[first : ends[key]]:
            column = item // (2 * FOLDS)
            if entry_of[column] < rows[key]:
                entry_of[column] = size
                columns[size], counts[size], onward[size], folds[size] = column, 0, 0, 0
                size += 1
            entry = entry_of[column]
            counts[entry] += 1
            onward[entry] += item & 1
            folds[entry] |= 1 << (item // 2 % FOLDS)
        first, rows[key + 1] = ends[key], size
    return rows, columns[:size], counts[:size], onward[:size], folds[:size]

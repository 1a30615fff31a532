"""Values that are linear in features: q(s, a) = w[:, a] . x(s).

To a rule a state is still a whole number, which here is a row of stored features. So every rule
serves tables and features alike.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import brief_kernel, lean_kernel, part
from tdkit.compiler.handles import Handle, held
from tdkit.engine.legal import Legal
from tdkit.engine.storage import Floats, Indices, signed, unsigned
from tdkit.engine.values import searchable

NO_ROW = -1


@part
class Listed(NamedTuple):
    """The active features of every state of a discrete task, worked out beforehand."""

    columns: Indices
    amounts: Floats

    def name(self, state: int) -> int:
        """What visits are counted by."""
        return state

    def finish(self) -> None:
        pass


@part
class Recent(NamedTuple):
    """The points that were met lately and their active features, in a ring of rows.

    The ring is as long as the rule's memory. One more row, the last, is for a point in passing.
    """

    columns: Indices
    amounts: Floats
    points: Floats
    encoder: Any
    latest: NDArray[np.int64]  # the newest row, in an array of one
    restarts: bool  # whether the rows are free again when an episode ends

    @classmethod
    def empty(cls, rows: int, active: int, dimensions: int, encoder: Any, restarts: bool) -> Self:
        stored = np.zeros((rows, active), np.int32), np.zeros((rows, active))
        return cls(*stored, np.zeros((rows, dimensions)), encoder, np.array([NO_ROW]), restarts)

    def name(self, state: int) -> int:
        """Points never repeat, so visits are counted by the first active feature."""
        return signed(self.columns[unsigned(state), 0])

    def spare(self) -> int:
        return len(self.points) - 1

    def fill(self, row: int, point: Any) -> int:
        """Put a point in a row. Gives the row, or NO_ROW if the point is not finite."""
        kept = self.points[row]
        for i in range(len(kept)):
            if not math.isfinite(point[i]):
                return NO_ROW
            kept[i] = point[i]
        self.encoder.encode(kept, self.columns[row], self.amounts[row])
        return row

    def add(self, point: Any) -> int:
        row = self.fill(self.latest[0] + 1 if self.latest[0] + 1 < self.spare() else 0, point)
        if row != NO_ROW:
            self.latest[0] = row
        return row

    def find(self, point: Floats) -> int:
        """The newest row if it holds this point, and otherwise the spare one, which then does."""
        row = self.latest[0]
        for i in range(len(point)):
            if row == NO_ROW or self.points[row, i] != point[i]:
                return self.fill(self.spare(), point)
        return int(row)

    def finish(self) -> None:
        if self.restarts:
            self.latest[0] = NO_ROW


@searchable
class Linear(NamedTuple):
    """A weight for each feature and action. A step touches only those of the active features."""

    weights: Any
    legal: Legal
    tied: Indices
    guesses: Indices
    features: Any

    @classmethod
    def over(cls, weights: Any, legal: Legal, features: Any) -> Self:
        scratch = np.zeros(legal.n_actions, np.int32), np.zeros_like(legal.counts)
        return cls(weights, legal, *scratch, features)

    def using(self, weights: Any) -> Any:
        return Linear(weights, self.legal, self.tied, self.guesses, self.features)

    def cell(self, state: int, action: int) -> int:
        return int(self.features.name(state) * self.legal.n_actions + action)

    def active(self) -> int:
        return int(self.features.columns.shape[1])

    def term(self, state: int, action: int, k: int) -> tuple[int, float]:
        """The k-th active feature's weight index, and its amount."""
        at = unsigned(state), unsigned(k)
        column = signed(self.features.columns[at])
        return column * self.legal.n_actions + action, self.features.amounts[at]

    def get(self, state: int, action: int) -> float:
        total = 0.0
        for k in range(self.active()):
            i, x = self.term(state, action, k)
            total += self.weights.get(i) * x
        return total

    def add(self, state: int, action: int, amount: float) -> None:
        for k in range(self.active()):
            i, x = self.term(state, action, k)
            self.weights.add(i, amount * x)

    def trace(self, state: int, action: int) -> float:
        total = 0.0
        for k in range(self.active()):
            i, x = self.term(state, action, k)
            total += self.weights.trace(i) * x
        return total

    def mark(self, state: int, action: int, amount: float) -> None:
        for k in range(self.active()):
            i, x = self.term(state, action, k)
            self.weights.mark(i, amount * x)

    def replace(self, state: int, action: int, amount: float) -> None:
        for k in range(self.active()):
            i, x = self.term(state, action, k)
            self.weights.mark(i, (amount - self.weights.trace(i)) * x)

    def finish(self) -> None:
        self.weights.finish()
        self.features.finish()


@brief_kernel
def add_point(handle: Handle[tuple[Recent, Floats]]) -> int:
    features, point = held(handle)
    return features.add(point)


@brief_kernel
def find_point(handle: Handle[tuple[Recent, Floats]]) -> int:
    features, point = held(handle)
    return features.find(point)


@lean_kernel
def encode_all(encoder: Any, points: Floats, columns: Indices, amounts: Floats) -> None:
    for row in range(len(points)):
        encoder.encode(points[row], columns[row], amounts[row])


@lean_kernel
def read_weights(weights: Any, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = weights.get(i)

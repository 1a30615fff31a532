"""The learned numbers: plain, with eligibility traces, or held back until the episode's end."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import part
from tdkit.compiler.machine import rarely
from tdkit.engine.storage import Floats, Indices, Record, record, unsigned

# Rescaling this often keeps the rounding error of lazy traces near 1e-12 of a TD error.
SMALLEST_SCALE = 1e-4
NEGLIGIBLE_TRACE = 1e-18


@part
class Plain(NamedTuple):
    w: Floats

    def get(self, i: int) -> float:
        return float(self.w[unsigned(i)])

    def add(self, i: int, amount: float) -> None:
        self.w[unsigned(i)] += amount

    def finish(self) -> None:
        pass


@part
class Roster(NamedTuple):
    """A set of weights' indices, so that work can skip all the others."""

    members: Indices
    listed: NDArray[np.uint8]
    tally: Record

    @classmethod
    def empty(cls, size: int) -> Self:
        return cls(np.zeros(size + 1, np.int32), np.zeros(size, np.uint8), record(size=0))

    def enrol(self, i: int) -> None:
        # Written whether or not it is new: a branch here would often be mispredicted.
        size = self.tally.size
        self.members[unsigned(size)] = i
        self.tally.size = size + 1 - self.listed[unsigned(i)]
        self.listed[unsigned(i)] = 1


@part
class Traced(NamedTuple):
    """Weights w with traces z, where `decay` and `credit` take constant time.

    This is Wiering and Schmidhuber's lazy scheme. Both operations change only a shared scalar:

        z = scale * marks        w = base + total * marks
    """

    base: Floats
    marks: Floats
    marked: Roster
    shared: Record

    @classmethod
    def starting_at(cls, w: Floats) -> Self:
        return cls(w, np.zeros_like(w), Roster.empty(len(w)), record(scale=1.0, total=0.0))

    def get(self, i: int) -> float:
        return float(self.base[unsigned(i)] + self.shared.total * self.marks[unsigned(i)])

    def add(self, i: int, amount: float) -> None:
        self.base[unsigned(i)] += amount

    def trace(self, i: int) -> float:
        return float(self.shared.scale * self.marks[unsigned(i)])

    def mark(self, i: int, amount: float) -> None:
        """z[i] += amount."""
        scaled = amount / self.shared.scale
        self.base[unsigned(i)] -= self.shared.total * scaled
        self.marks[unsigned(i)] += scaled
        self.marked.enrol(i)

    def credit(self, delta: float) -> None:
        """w += delta * z."""
        self.shared.total += delta * self.shared.scale

    def decay(self, factor: float) -> None:
        """z *= factor."""
        scale = self.shared.scale * factor
        self.shared.scale = scale
        if rarely(not SMALLEST_SCALE < scale < 1.0 / SMALLEST_SCALE):
            self.rescale(scale)

    def finish(self) -> None:
        self.rescale(0.0)

    def rescale(self, scale: float) -> None:
        """Move the shared scalars into the arrays, and drop the traces that have died away."""
        total, roster, kept = self.shared.total, self.marked, 0
        for k in range(roster.tally.size):
            i = unsigned(roster.members[unsigned(k)])
            mark = self.marks[i]
            self.base[i] += total * mark
            alive = scale != 0.0 and abs(mark * scale) > NEGLIGIBLE_TRACE
            self.marks[i] = mark * scale if alive else 0.0
            roster.listed[i] = alive
            if alive:
                roster.members[unsigned(kept)] = i
                kept += 1
        roster.tally.size = kept
        self.shared.scale, self.shared.total = 1.0, 0.0


@part
class Offline(NamedTuple):
    """Reads see the weights as the episode found them. Changes show when it ends."""

    frozen: Floats
    live: Traced
    changed: Roster

    @classmethod
    def starting_at(cls, w: Floats) -> Self:
        return cls(w, Traced.starting_at(w.copy()), Roster.empty(len(w)))

    def get(self, i: int) -> float:
        return float(self.frozen[unsigned(i)])

    def add(self, i: int, amount: float) -> None:
        self.changed.enrol(i)
        self.live.add(i, amount)

    def trace(self, i: int) -> float:
        return self.live.trace(i)

    def mark(self, i: int, amount: float) -> None:
        self.changed.enrol(i)
        self.live.mark(i, amount)

    def credit(self, delta: float) -> None:
        self.live.credit(delta)

    def decay(self, factor: float) -> None:
        self.live.decay(factor)

    def finish(self) -> None:
        self.live.finish()
        for i in self.changed.members[: self.changed.tally.size]:
            self.frozen[i] = self.live.get(int(i))
            self.changed.listed[i] = 0
        self.changed.tally.size = 0

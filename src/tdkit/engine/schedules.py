"""Step sizes and exploration rates, as functions of counters.

`at(cell, steps)` is the rate for a table cell after `steps` steps; `visit(cell)` counts a use.
"""

import math
from typing import NamedTuple

from tdkit.compiler import part
from tdkit.compiler.machine import rarely
from tdkit.engine.storage import Floats, unsigned


@part
class Constant(NamedTuple):
    rate: float

    def at(self, cell: int, steps: int) -> float:
        return self.rate

    def visit(self, cell: int) -> None:
        pass


@part
class ByStep(NamedTuple):
    """From `start` to `end` in `over` steps, by equal differences or by equal ratios."""

    start: float
    end: float
    over: float
    geometric: bool

    def at(self, cell: int, steps: int) -> float:
        if steps >= self.over:
            return self.end
        if self.geometric:
            return float(self.start * (self.end / self.start) ** (steps / self.over))
        return self.start + (self.end - self.start) * (steps / self.over)

    def visit(self, cell: int) -> None:
        pass


@part
class ByVisit(NamedTuple):
    """start * (delay / (delay + earlier visits)) ** power."""

    start: float
    delay: float
    power: float
    visits: Floats

    def at(self, cell: int, steps: int) -> float:
        share = self.delay / (self.delay + self.visits[unsigned(cell)])
        if self.power == 0.5:  # a general power costs more than all the rest of a step
            share = math.sqrt(share)
        elif rarely(self.power != 1.0):
            share = share**self.power
        return float(self.start * share)

    def visit(self, cell: int) -> None:
        self.visits[unsigned(cell)] += 1.0


Schedule = Constant | ByStep | ByVisit

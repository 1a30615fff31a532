"""Rates that change as learning goes on. They depend on counters, never on the budget."""

from dataclasses import dataclass
from typing import ClassVar

from tdkit import checks


@dataclass(frozen=True)
class Linear:
    """From `start` to `end` in equal differences `over` so many steps, and then `end`.

    >>> Linear(1.0, 0.05, over=10_000)
    Linear(start=1.0, end=0.05, over=10000)
    """

    start: float
    end: float
    over: int

    geometric: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name in "start", "end":
            rate = checks.number(name, getattr(self, name), 0, above=self.geometric)
            object.__setattr__(self, name, rate)
        object.__setattr__(self, "over", checks.count("over", self.over))


@dataclass(frozen=True)
class Exponential(Linear):
    """From `start` to `end` in equal ratios `over` so many steps, and then `end`.

    >>> Exponential(1.0, 0.01, over=10_000)
    Exponential(start=1.0, end=0.01, over=10000)
    """

    geometric: ClassVar[bool] = True


@dataclass(frozen=True)
class PerVisit:
    """1 / visits^power, counted for each state and action (for exploration, for each state).

        rate = start * (delay / (delay + visits - 1)) ** power

    A power above 0.5 and at most 1 meets the Robbins-Monro conditions. `delay` stretches the
    decay: at power 1, the rate halves after that many visits.

    >>> PerVisit(0.7)
    PerVisit(power=0.7, delay=1.0, start=1.0)
    """

    power: float = 1.0
    delay: float = 1.0
    start: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "power", checks.number("power", self.power, 0, 1, above=True))
        for name in "delay", "start":
            object.__setattr__(self, name, checks.number(name, getattr(self, name), 0, above=True))


Rate = float | Linear | PerVisit


def checked_rate(name: str, rate: object, high: float, *, zero: bool) -> Rate:
    """A number or a schedule that stays within (0, high], or [0, high] if `zero` will do."""
    if not isinstance(rate, Linear | PerVisit):
        return checks.number(name, rate, 0, high, above=not zero)
    checks.number(f"the start of {name}", rate.start, 0, high, above=not zero)
    if isinstance(rate, Linear):
        # A step size may run down to nothing, but a temperature is divided by.
        checks.number(f"the end of {name}", rate.end, 0, high, above=name == "temperature")
    return rate

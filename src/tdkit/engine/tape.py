"""Recent steps, for the rules that wait before they update."""

from typing import NamedTuple, Self

import numpy as np

from tdkit.compiler import part
from tdkit.compiler.machine import rarely
from tdkit.engine.learner import Step
from tdkit.engine.storage import Record, Records, record, records, signed, unsigned


@part
class Tape(NamedTuple):
    """A queue of steps, each with the step size of its visit and two numbers for the rule."""

    entries: Records
    ends: Record

    @classmethod
    def empty(cls, room: int) -> Self:
        indices = dict.fromkeys(["state", "action", "next_state", "next_action"], np.int32)
        numbers = dict.fromkeys(["reward", "ratio", "alpha", "total", "weight"], np.float64)
        return cls(records(room, **indices, **numbers, terminated=bool), record(first=0, end=0))

    def size(self) -> int:
        return int(self.ends.end - self.ends.first)

    def is_full(self) -> bool:
        """Half of the room is kept free, so that moving back to the start is seldom needed."""
        return 2 * self.size() >= len(self.entries)

    def at(self, k: int) -> int:
        """Where the entry k places after the oldest lies. (A returned record would be a copy.)"""
        return unsigned(self.ends.first + k)  # type: ignore[no-any-return]

    def step(self, k: int) -> Step:
        e = self.entries[self.at(k)]
        state, action = signed(e.state), signed(e.action)
        next_state, next_action = signed(e.next_state), signed(e.next_action)
        return Step(state, action, e.reward, next_state, next_action, e.terminated, e.ratio)

    def push(self, step: Step, alpha: float) -> None:
        size = self.size()
        if rarely(self.ends.end == len(self.entries)):
            for k in range(size):
                self.entries[k] = self.entries[self.at(k)]
            self.ends.first, self.ends.end = 0, size
        e = self.entries[self.at(size)]
        e.state, e.action, e.reward, e.next_state, e.next_action, e.terminated, e.ratio = step
        e.alpha = alpha
        self.ends.end += 1

    def pop(self) -> None:
        """Forget the oldest."""
        self.ends.first += 1

    def clear(self) -> None:
        self.ends.first = self.ends.end = 0

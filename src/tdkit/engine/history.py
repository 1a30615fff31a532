"""The learning curve of a run, in a fixed amount of memory."""

import math
from typing import NamedTuple, Self

import numpy as np

from tdkit.compiler import part
from tdkit.engine.storage import Floats, Indices, Record, constant, record, unsigned
from tdkit.engine.values import Values

NEVER = 2**62

# What a bin holds. ERROR is measured as the bin closes; the rest are sums over its episodes.
EPISODES, RETURN, LENGTH, TD_ERROR, ERROR = range(5)


@part
class History(NamedTuple):
    """Bins of a fixed number of episodes, or of steps. When all are used, neighbours merge."""

    bins: Floats
    by_steps: bool
    scored_states: Indices  # where the error is measured; empty if it is not
    true_values: Floats
    cursor: Record

    @classmethod
    def empty(
        cls, size: int, width: int = 1, by_steps: bool = False, truth: Floats | None = None
    ) -> Self:
        """`truth` has each state's exact value, and NaN for the states to leave out."""
        truth = np.empty(0) if truth is None else truth
        states = np.flatnonzero(~np.isnan(truth))
        cursor = record(bin=0, width=width, edge=width, episodes=0, truncations=0)
        return cls(np.zeros((size, 5)), by_steps, constant(states), constant(truth[states]), cursor)

    def step_edge(self) -> int:
        return int(self.cursor.edge) if self.by_steps else NEVER

    def episode_edge(self) -> int:
        return NEVER if self.by_steps else int(self.cursor.edge)

    def add_episode(self, total: float, length: int, squares: float, terminated: bool) -> None:
        at = unsigned(self.cursor.bin)
        self.bins[at, EPISODES] += 1.0
        self.bins[at, RETURN] += total
        self.bins[at, LENGTH] += length
        self.bins[at, TD_ERROR] += math.sqrt(squares / length)
        self.cursor.episodes += 1
        self.cursor.truncations += not terminated

    def settle(self, values: Values, steps: int, last: bool) -> None:
        """Close the open bin if it has reached its edge, or if the run is at its `last` step."""
        cursor = self.cursor
        at_edge = (steps if self.by_steps else cursor.episodes) == cursor.edge
        if (at_edge or last) and len(self.true_values):
            self.bins[cursor.bin, ERROR] = self.error(values)
        if at_edge:
            cursor.bin += 1
            cursor.edge += cursor.width

    def make_room(self) -> None:
        """If every bin is closed, merge them in pairs."""
        cursor, bins = self.cursor, self.bins
        if cursor.bin == len(bins):
            cursor.bin, cursor.edge = len(bins) // 2, cursor.edge + cursor.width
            cursor.width *= 2
            for at in range(len(bins)):
                for column in range(ERROR):
                    merged = at < cursor.bin
                    bins[at, column] = (
                        bins[2 * at, column] + bins[2 * at + 1, column] if merged else 0
                    )

    def error(self, values: Values) -> float:
        squares = 0.0
        for k in range(len(self.true_values)):
            squares += (values.get(self.scored_states[k], 0) - self.true_values[k]) ** 2
        return math.sqrt(squares / len(self.true_values))

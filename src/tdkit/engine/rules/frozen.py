"""The parts of a learner that only plays what it has learned, so that it can be scored."""

from typing import NamedTuple

import numpy as np

from tdkit.compiler import part
from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.values import Values


@rule
class NoChange(NamedTuple):
    def update(self, learner: Learner, step: Step) -> float:
        return 0.0

    def has_run_away(self, learner: Learner) -> bool:
        return False


@part
class Greedy(NamedTuple):
    def choose(self, values: Values, state: int, steps: int, word: np.uint64) -> int:
        return int(values.leader(state))

    def account(self, state: int, action: int) -> tuple[int, float]:
        return action, 1.0

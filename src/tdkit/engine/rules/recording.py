"""The parts of a learner that learns nothing, and writes down every step."""

from typing import Any, NamedTuple, Self

import numpy as np

from tdkit.compiler import part
from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Record, Records, record, records, unsigned
from tdkit.engine.values import Values


@part
class Noting(NamedTuple):
    """Acts by a policy, and notes the chance of its choice before a new mask can change it."""

    policy: Any
    chosen: Record  # its `chance`

    def choose(self, values: Values, state: int, steps: int, word: np.uint64) -> int:
        action = self.policy.sample(state, word)
        self.chosen.chance = self.policy.chance(state, action)
        return int(action)

    def account(self, state: int, action: int) -> tuple[int, float]:
        return action, 1.0


@rule
class Recording(NamedTuple):
    rows: Records
    used: Record  # the number of `rows`

    @classmethod
    def with_room(cls, room: int) -> Self:
        numbers = dict.fromkeys(("state", "action", "next_state"), np.int32)
        rows = records(room, reward=float, action_prob=float, **numbers, terminated=bool, last=bool)
        return cls(rows, record(rows=0))

    def update(self, learner: Learner, step: Step) -> float:
        row = self.rows[unsigned(self.used.rows)]
        row.state, row.action, row.reward = step.state, step.action, step.reward
        row.next_state, row.terminated = step.next_state, step.terminated
        row.action_prob = learner.explorer.chosen.chance
        self.used.rows += 1
        return 0.0

    def finish(self, learner: Learner) -> None:
        self.rows[self.used.rows - 1].last = True

    def is_full(self) -> bool:
        return bool(self.used.rows == len(self.rows))

    def has_run_away(self, learner: Learner) -> bool:
        return False

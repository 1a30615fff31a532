"""Learning again from remembered steps: experience replay and Dyna-Q (Sutton and Barto, 8.2)."""

from typing import Any, NamedTuple, Self

import numpy as np

from tdkit.compiler import part
from tdkit.compiler.machine import prefetch
from tdkit.engine.chance import Stream, below, pick
from tdkit.engine.learner import NO_ACTION, Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.rules.one_step import OneStep
from tdkit.engine.storage import Indices, Record, Records, record, records, signed, unsigned

REPLAY_CAPACITY = 2**20  # steps


@rule
class Planning(NamedTuple):
    """The one-step update on the real step, and then on `repeats` steps drawn from memory."""

    repeats: int
    memory: Any
    one_step: OneStep

    def update(self, learner: Learner, step: Step) -> float:
        delta = self.one_step.update(learner, step)
        self.memory.remember(step)
        for _ in range(self.repeats):
            self.one_step.update(learner, self.memory.recall(learner.stream))
        return delta

    def is_full(self) -> bool:
        return bool(self.memory.is_full())


@part
class Replay(NamedTuple):
    """The latest steps, in a ring, each as likely as any other."""

    steps: Records
    count: Record

    @classmethod
    def empty(cls, room: int) -> Self:
        indices = dict.fromkeys(["state", "action", "next_state"], np.int32)
        steps = records(min(room, REPLAY_CAPACITY), reward=float, **indices, terminated=bool)
        return cls(steps, record(steps=0))

    def remember(self, step: Step) -> None:
        slot = self.steps[unsigned(self.count.steps) % unsigned(REPLAY_CAPACITY)]
        slot.state, slot.action, slot.reward = step.state, step.action, step.reward
        slot.next_state, slot.terminated = step.next_state, step.terminated
        self.count.steps += 1

    def recall(self, stream: Stream) -> Step:
        size = min(self.count.steps, len(self.steps))
        # A draw to come is fetched now, or most of the time would go in waiting for memory.
        prefetch(self.steps, below(stream.peek(32), size))
        slot = self.steps[unsigned(stream.integers(size))]
        state, action, next_state = signed(slot.state), signed(slot.action), signed(slot.next_state)
        return Step(state, action, slot.reward, next_state, NO_ACTION, slot.terminated, 1.0)

    def is_full(self) -> bool:
        return bool(2 * self.count.steps >= len(self.steps)) and len(self.steps) < REPLAY_CAPACITY


@part
class Model(NamedTuple):
    """A visited state, an action tried there, and an outcome as often as it has been seen.

    The book's model keeps only the latest outcome. The two agree when moves are certain; when
    they are not, only counts lead to the true values.
    """

    n_actions: int
    visited: Indices  # states, in order of first visit
    tried_counts: Indices
    tried: Indices  # each state's tried actions come first in its row
    pairs: Records
    outcomes: Records  # a linked list for each pair; entry 0 marks the end
    used: Record

    @classmethod
    def empty(cls, n_states: int, n_actions: int, room: int) -> Self:
        return cls(
            n_actions,
            np.zeros(n_states, np.int32),
            np.zeros(n_states, np.int32),
            np.zeros(n_states * n_actions, np.int32),
            records(n_states * n_actions, visits=int, head=int),
            records(room, visits=int, link=int, reward=float, next_state=np.int32, terminated=bool),
            record(states=0, outcomes=1),
        )

    def remember(self, step: Step) -> None:
        pair = self.pairs[step.state * self.n_actions + step.action]
        if pair.visits == 0:
            self.note_first_try(step.state, step.action)
        at = pair.head
        while at and not (
            self.outcomes[at].next_state == step.next_state
            and self.outcomes[at].terminated == step.terminated
        ):
            at = self.outcomes[at].link
        if at == 0:
            at = self.used.outcomes
            self.used.outcomes += 1
            new = self.outcomes[at]
            new.next_state, new.terminated, new.link = step.next_state, step.terminated, pair.head
            pair.head = at
        outcome = self.outcomes[at]
        pair.visits += 1
        outcome.visits += 1
        outcome.reward += (step.reward - outcome.reward) / outcome.visits

    def note_first_try(self, state: int, action: int) -> None:
        if self.tried_counts[state] == 0:
            self.visited[self.used.states] = state
            self.used.states += 1
        self.tried[state * self.n_actions + self.tried_counts[state]] = action
        self.tried_counts[state] += 1

    def recall(self, stream: Stream) -> Step:
        word = stream.word()
        state = signed(self.visited[unsigned(pick(word >> unsigned(32), self.used.states))])
        row = state * self.n_actions
        k = pick(word, signed(self.tried_counts[unsigned(state)]))
        action = signed(self.tried[unsigned(row + k)])
        pair = self.pairs[unsigned(row + action)]
        outcome = self.outcomes[unsigned(pair.head)]
        if outcome.link:
            ticket = stream.integers(pair.visits)
            while ticket >= outcome.visits:
                ticket -= outcome.visits
                outcome = self.outcomes[unsigned(outcome.link)]
        next_state = signed(outcome.next_state)
        return Step(state, action, outcome.reward, next_state, NO_ACTION, outcome.terminated, 1.0)

    def is_full(self) -> bool:
        return bool(2 * self.used.outcomes >= len(self.outcomes))

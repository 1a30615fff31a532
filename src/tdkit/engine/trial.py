"""One run: a learner, its budget, and the record of how it went."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import part
from tdkit.engine.chance import Stream
from tdkit.engine.history import NEVER, History
from tdkit.engine.learner import NO_ACTION, Learner
from tdkit.engine.storage import Record, record

NO_STATE = -1

# Why a loop stopped.
PAUSED, DONE, FULL, DIVERGED, BAD_MOVE = range(5)


class Episode(NamedTuple):
    """An episode under way. It is passed by value, so that a loop keeps it in registers."""

    state: int = NO_STATE
    action: int = NO_ACTION  # if it was chosen ahead
    length: int = 0
    total: float = 0.0
    squares: float = 0.0  # of the TD errors


@part
class Trial(NamedTuple):
    learner: Learner
    history: History
    limit: int  # steps in an episode
    task_stream: Stream
    budget: Record
    paused: Record  # an Episode

    @classmethod
    def of(cls, learner: Learner, history: History, limit: int) -> Self:
        budget = record(steps=NEVER, episodes=NEVER)
        return cls(learner, history, limit, Stream.seeded(), budget, record(**Episode()._asdict()))

    def seed(self, words: NDArray[np.uint64]) -> None:
        self.learner.stream.counter[0], self.task_stream.counter[0] = words[0], words[1]

    def recall_episode(self) -> Episode:
        kept = self.paused
        return Episode(kept.state, kept.action, kept.length, kept.total, kept.squares)

    def keep_episode(self, episode: Episode) -> None:
        kept = self.paused
        kept.state, kept.action, kept.length, kept.total, kept.squares = episode

    def next_action(self, episode: Episode) -> int:
        learner = self.learner
        if learner.bootstrap.looks_ahead() and episode.action != NO_ACTION:
            return episode.action
        return learner.act(episode.state)

    def observe(
        self, episode: Episode, action: int, reward: float, next_state: int, terminated: bool
    ) -> tuple[Episode, bool]:
        """Learn from a step. Give the longer episode, and whether the values have diverged."""
        learner = self.learner
        next_action = learner.look_ahead(next_state, terminated)
        delta = learner.learn(episode.state, action, reward, next_state, next_action, terminated)
        total, squares = episode.total + reward, episode.squares + delta * delta
        longer = Episode(next_state, next_action, episode.length + 1, total, squares)
        return longer, learner.diverged(delta)

    def end(self, episode: Episode, terminated: bool) -> Episode:
        self.learner.finish()
        self.history.add_episode(episode.total, episode.length, episode.squares, terminated)
        return Episode(NO_STATE, NO_ACTION, 0, 0.0, 0.0)

    def is_done(self) -> bool:
        return bool(
            self.learner.clock.steps >= self.budget.steps
            or self.history.cursor.episodes >= self.budget.episodes
        )

    def take_stock(self) -> int:
        """Bring the history up to date, and say whether the run can go on."""
        self.history.settle(self.learner.values, self.learner.clock.steps, self.is_done())
        if self.learner.rule.is_full():
            return FULL
        if not self.is_done():
            return PAUSED
        return DIVERGED if self.learner.rule.has_run_away(self.learner) else DONE

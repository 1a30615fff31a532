"""One run: a learner, its budget, and the record of how it went."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import part
from tdkit.compiler.machine import rarely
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

    def play(self, world: Any, until: int) -> int:
        """Learn in a compiled world, up to step `until` at most."""
        learner, history = self.learner, self.history
        episode, status = self.recall_episode(), self.take_stock()
        while status == PAUSED and learner.clock.steps < until:
            history.make_room()
            steps = min(until, self.budget.steps, history.step_edge()) - learner.clock.steps
            episodes = min(self.budget.episodes, history.episode_edge())
            episode, status = self.stretch(world, episode, steps, episodes)
            if status == PAUSED:
                status = self.take_stock()
        self.keep_episode(episode)
        return status

    def stretch(
        self, world: Any, episode: Episode, steps: int, until_episode: int
    ) -> tuple[Episode, int]:
        """The inner loop: `steps` more steps, unless episode `until_episode` ends first."""
        stream, values = self.task_stream, self.learner.values
        while steps and self.history.cursor.episodes < until_episode:
            if episode.state == NO_STATE:
                episode = Episode(world.reset(stream, values), NO_ACTION, 0, 0.0, 0.0)
                if not world.is_valid(episode.state, 0.0):
                    return episode, BAD_MOVE
            began, stop = episode.length, min(self.limit, episode.length + steps)
            while True:
                action = self.next_action(episode)
                next_state, reward, terminated = world.move(episode.state, action, stream, values)
                if rarely(not world.is_valid(next_state, reward)):
                    return Episode(next_state, action, episode.length, reward, 0.0), BAD_MOVE
                episode, diverged = self.observe(episode, action, reward, next_state, terminated)
                if rarely(diverged):
                    return episode, DIVERGED
                if rarely(terminated or episode.length == stop or self.learner.rule.is_full()):
                    break
            steps -= episode.length - began
            if terminated or episode.length == self.limit:
                episode = self.end(episode, terminated)
            if self.learner.rule.is_full():
                break
        return episode, PAUSED

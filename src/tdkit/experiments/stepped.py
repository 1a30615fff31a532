"""Learning from a Gymnasium environment by calling its `step`."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

from tdkit.engine import stepping
from tdkit.engine.history import History
from tdkit.engine.trial import NO_STATE, PAUSED
from tdkit.errors import InputError
from tdkit.experiments.drivers import SLICE, Driver
from tdkit.experiments.setup import Setup
from tdkit.experiments.shapes import environment_rows
from tdkit.tasks import Environment
from tdkit.tasks.rows import GrowingRows


class SteppedDriver(Driver):
    """The same trial as the compiled loop's, fed one step at a time."""

    def __init__(self, setup: Setup, history: Callable[[], History]) -> None:
        super().__init__(setup, history)
        assert isinstance(setup.task, Environment)
        self.task = setup.task
        self.rows = None if setup.layout.continuous else environment_rows(setup.task)
        self.env: Any = None  # set while it stands where the trial last saw it
        self.spare: Any = None  # an environment to use, rather than making one

    def sibling(self, setup: Setup, history: Callable[[], History]) -> Self:
        sibling = super().sibling(setup, history)
        if isinstance(self.rows, GrowingRows):
            sibling.rows = GrowingRows(self.rows.space).recall(self.rows.keys)
        return sibling

    def successor(self) -> Self:
        """The copy takes over the environment, so a second one has to start a new episode."""
        copy = super().successor()
        copy.env, copy.spare, self.env, self.spare = self.env, self.spare, None, None
        return copy

    @property
    def n_states(self) -> int:
        return 0 if self.rows is None else len(self.rows)

    def statuses(self) -> Iterator[int]:
        env, self.env = self.env, None
        seed = None
        if env is None:
            self.learning.handle.bind(stepping.abandon)()
            env = self.spare = self.task.make() if self.spare is None else self.spare
            seed = (int(self.trial.task_stream.counter[0]) + self.steps) % 2**63
        for status in self._play(env, seed):
            self.env = env
            yield status
            self.env = None

    def _play(self, env: Any, seed: int | None) -> Iterator[int]:
        learning, handle, next_report = self.learning, None, 0.0
        step, member, isfinite = env.step, self.setup.actions.members(), math.isfinite
        row = self._point if self.rows is None else learning.growing(self.rows, self._bind)
        while True:
            try:
                start = NO_STATE
                if self.trial.paused["state"] == NO_STATE:
                    observation, info = env.reset(seed=seed)
                    start, seed = row(observation), None
                    if "action_mask" in info:
                        learning.restrict(start, info["action_mask"], "action_mask")
                if handle is not learning.handle:
                    handle = learning.handle
                    proceed = handle.bind(stepping.proceed, int)
                    self._bind()
                action = proceed(start)
                while action >= 0:
                    observation, reward, terminated, truncated, info = step(member(action))
                    state = row(observation)
                    if not isfinite(reward):
                        raise InputError(f"the reward is {reward}")
                    if "action_mask" in info and not terminated:
                        learning.restrict(state, info["action_mask"], "action_mask")
                    action = self._observe(reward, state, terminated, truncated)
            except Exception as error:
                cause = (
                    error if isinstance(error, InputError) else f"the environment raised {error!r}"
                )
                raise InputError(
                    f"{self.task.name}, at step {self.steps + 1:,}: {cause}"
                ) from error
            # Short episodes would otherwise spend their time on reporting.
            if ~action != PAUSED or time.monotonic() > next_report:
                yield ~action
                next_report = time.monotonic() + SLICE

    def _bind(self) -> None:
        self._observe = self.learning.handle.bind(stepping.observe, float, int, bool, bool)

    def _point(self, observation: object) -> int:
        return self.learning.points.add(observation)

    def close(self) -> None:
        """Let go of an environment that was made for this run."""
        if self.spare is not None:
            self.spare.close()

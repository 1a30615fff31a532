"""Taking a trial through its budget, in slices short enough for Ctrl-C and progress."""

import dataclasses
import math
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Self

from tdkit.engine.chance import seed_words
from tdkit.engine.history import NEVER, History
from tdkit.engine.learner import NO_ACTION, Learner
from tdkit.engine.loops import run_once
from tdkit.engine.simulated import simulated_world
from tdkit.engine.storage import refill, variables
from tdkit.engine.trial import BAD_MOVE, DIVERGED, DONE, FULL, Trial
from tdkit.engine.worlds import world_of
from tdkit.errors import InputError
from tdkit.experiments.learning import Learning
from tdkit.experiments.setup import EPISODE_CAP, Budget, Setup
from tdkit.tasks import MDP, Simulator

SLICE = 0.05  # seconds

_worlds: weakref.WeakKeyDictionary[MDP, Any] = weakref.WeakKeyDictionary()


class Pace:
    """How many steps fit in a slice, judged from the last one."""

    def __init__(self) -> None:
        self.allowance = 64

    def timed(self, kernel: Callable[..., int], *arguments: object) -> int:
        """Call `kernel(*arguments, allowance)`."""
        began = time.perf_counter()
        status = kernel(*arguments, self.allowance)
        took = max(time.perf_counter() - began, 1e-6)
        self.allowance = int(min(max(self.allowance * min(SLICE / took, 16), 64), 2**24))
        return status


class Driver:
    """One run's trial, and the means to take it further."""

    def __init__(self, setup: Setup, history: Callable[[], History]) -> None:
        self.setup, self._history = setup, history
        self.learning = Learning(setup.method, setup.layout, self._trial)
        self.learning.tree.seed(seed_words(setup.seed, 0, 1)[0])

    def _trial(self, learner: Learner) -> Trial:
        return Trial.of(learner, self._history(), self.setup.limit or EPISODE_CAP)

    def sibling(self, setup: Setup, history: Callable[[], History]) -> Self:
        """A driver that has learned nothing, but numbers the states as this one does."""
        return type(self)(setup, history)

    def successor(self) -> Self:
        """A copy that can go on, while this one stays as it is."""
        copy = self.sibling(
            dataclasses.replace(self.setup, layout=self.learning.layout), self._history
        )
        refill(copy.trial, variables(self.trial))
        return copy

    @property
    def trial(self) -> Trial:
        return self.learning.tree

    @property
    def steps(self) -> int:
        return int(self.trial.learner.clock["steps"])

    @property
    def episodes(self) -> int:
        return int(self.trial.history.cursor["episodes"])

    @property
    def truncations(self) -> int:
        return int(self.trial.history.cursor["truncations"])

    @property
    def n_states(self) -> int:
        """The rows of the table that are in use."""
        return self.setup.layout.n_states

    def allow(self, budget: Budget) -> None:
        """Let the trial go on for `budget` more."""
        self.trial.budget["steps"] = self.steps + budget.steps if budget.steps else NEVER
        episodes = self.episodes + budget.episodes if budget.episodes else NEVER
        self.trial.budget["episodes"] = episodes

    def slices(self, budget: Budget) -> Iterator[float]:
        """Learn for `budget` more, giving the share of it that each slice did."""
        if not self.setup.runnable:
            raise InputError(
                f"a saved file holds no code, so {self.setup.task.name} must be given again to be "
                "run: td.load(path, task=...)"
            )
        self.allow(budget)
        done = self.episodes if budget.episodes else self.steps
        for status in self.statuses():
            self.attend(status)
            before, done = done, self.episodes if budget.episodes else self.steps
            yield (done - before) / budget.size
            if status == DONE:
                return

    def statuses(self) -> Iterator[int]:
        """Run a slice at a time, for ever."""
        raise NotImplementedError

    def attend(self, status: int) -> None:
        """Do what a stopped kernel asks."""
        if status == DIVERGED:
            raise self.learning.divergence()
        if status == FULL:
            self.learning.make_room()
        capped = self.setup.limit is None and self.steps >= self.episodes * EPISODE_CAP > 0
        if capped and self.setup.method.waits and self.setup.model is None:
            raise InputError(
                f"{self.setup.method.title} needs episodes that end, and {self.setup.task.name} "
                f"did not in {EPISODE_CAP:,} steps: use online TD, or give a limit"
            )


class CompiledDriver(Driver):
    """For a model or a simulator, which the kernel samples by itself."""

    @property
    def world(self) -> Any:
        task = self.setup.task
        if isinstance(task, Simulator):
            return simulated_world(task)
        assert isinstance(task, MDP)
        if task not in _worlds:
            _worlds[task] = world_of(task)
        return _worlds[task]

    def statuses(self) -> Iterator[int]:
        pace, world = Pace(), self.world
        while True:
            yield pace.timed(run_once, self.trial, world)

    def attend(self, status: int) -> None:
        if status == BAD_MOVE:
            state, action, _, reward, _ = self.trial.paused.item()
            gave = f"step gave next state {state} and reward {reward}"
            fault = f"states run from 0 to {self.n_states - 1}"
            if self.setup.layout.continuous:
                gave = (
                    "step gave a state or a reward" if action != NO_ACTION else "reset gave a state"
                )
                raise InputError(
                    f"at step {self.steps + 1:,}, the simulator's {gave} that is not finite"
                )
            if not math.isfinite(reward):
                fault = "rewards must be finite"
            elif 0 <= state < self.n_states:
                fault = "no action is legal there and the episode has not terminated"
            gave = f"reset gave state {state}" if action == NO_ACTION else gave
            raise InputError(f"at step {self.steps + 1:,}, the simulator's {gave}, but {fault}")
        super().attend(status)

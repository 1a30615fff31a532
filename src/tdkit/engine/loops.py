"""The compiled loops: one run, and many runs of one setting."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import inline, lean_kernel, part
from tdkit.compiler.machine import copy_bytes, rarely
from tdkit.engine.learner import NO_ACTION
from tdkit.engine.storage import Floats, Indices, Record, Records, record, records, variables
from tdkit.engine.trial import BAD_MOVE, DIVERGED, DONE, NO_STATE, PAUSED, Episode, Trial


@lean_kernel
def run_once(trial: Trial, world: Any, allowance: int) -> int:
    """Go on for at most `allowance` steps, and say why it stopped."""
    clock, history = trial.learner.clock, trial.history
    until, episode, status = clock.steps + allowance, trial.recall_episode(), trial.take_stock()
    while status == PAUSED and clock.steps < until:
        history.make_room()
        steps = min(until, trial.budget.steps, history.step_edge()) - clock.steps
        episodes = min(trial.budget.episodes, history.episode_edge())
        episode, status = _stretch(trial, world, episode, steps, episodes)
        if status == PAUSED:
            status = trial.take_stock()
    trial.keep_episode(episode)
    return status


@inline
def _stretch(
    trial: Trial, world: Any, episode: Episode, steps: int, until_episode: int
) -> tuple[Episode, int]:
    """The inner loop: `steps` more steps, unless episode `until_episode` ends first."""
    stream, values = trial.task_stream, trial.learner.values
    while steps and trial.history.cursor.episodes < until_episode:
        if episode.state == NO_STATE:
            episode = Episode(world.reset(stream, values), NO_ACTION, 0, 0.0, 0.0)
            if not world.is_valid(episode.state, 0.0):
                return episode, BAD_MOVE
        began, stop = episode.length, min(trial.limit, episode.length + steps)
        while True:
            action = trial.next_action(episode)
            next_state, reward, terminated = world.move(episode.state, action, stream, values)
            if rarely(not world.is_valid(next_state, reward)):
                return Episode(next_state, action, episode.length, reward, 0.0), BAD_MOVE
            episode, diverged = trial.observe(episode, action, reward, next_state, terminated)
            if rarely(diverged):
                return episode, DIVERGED
            if rarely(terminated or episode.length == stop or trial.learner.rule.is_full()):
                break
        steps -= episode.length - began
        if terminated or episode.length == trial.limit:
            episode = trial.end(episode, terminated)
        if trial.learner.rule.is_full():
            break
    return episode, PAUSED


@part
class Outcomes(NamedTuple):
    """What is kept of each of many runs."""

    seeds: NDArray[np.uint64]
    bins: Floats
    policies: Indices  # with no columns, if they are not wanted
    totals: Records
    filled: Record

    @classmethod
    def empty(cls, seeds: NDArray[np.uint64], bins: tuple[int, ...], n_states: int) -> Self:
        runs = len(seeds)
        totals = records(runs, steps=int, episodes=int, truncations=int, diverged=bool)
        policies = np.zeros((runs, n_states), np.int32)
        return cls(seeds, np.zeros((runs, *bins)), policies, totals, record(runs=0))

    def collect(self, trial: Trial, diverged: bool) -> None:
        run, history = self.filled.runs, trial.history
        copy_bytes(self.bins[run].ctypes.data, history.bins.ctypes.data, history.bins.nbytes)
        for state in range(self.policies.shape[1]):
            self.policies[run, state] = trial.learner.values.leader(state)
        totals = self.totals[run]
        totals.steps, totals.diverged = trial.learner.clock.steps, diverged
        totals.episodes, totals.truncations = history.cursor.episodes, history.cursor.truncations
        self.filled.runs += 1


@lean_kernel
def collect(outcomes: Outcomes, trial: Trial, diverged: bool) -> None:
    """Add a run that was stepped in Python."""
    outcomes.collect(trial, diverged)


class Wipe:
    """Lets a kernel reset a trial: to `blank`, or else to how it is now."""

    def __init__(self, trial: Trial, blank: Trial | None = None) -> None:
        targets = list(variables(trial).values())
        sources = targets if blank is None else variables(blank).values()
        self._bytes = np.frombuffer(b"".join([array.tobytes() for array in sources]), np.uint8)
        sizes = np.array([array.nbytes for array in targets], np.intp)
        starts = self._bytes.ctypes.data + np.cumsum(sizes) - sizes
        # A row for each copy: to where, from where, and how many bytes.
        self.plan = np.column_stack([[array.ctypes.data for array in targets], starts, sizes])


@lean_kernel
def run_many(
    trial: Trial, world: Any, wipe: NDArray[np.intp], outcomes: Outcomes, allowance: int
) -> int:
    """Fill `outcomes`, for at most `allowance` steps. `wipe` is a plan that resets the trial."""
    clock = trial.learner.clock
    while outcomes.filled.runs < len(outcomes.seeds):
        if clock.steps == 0:
            trial.seed(outcomes.seeds[outcomes.filled.runs])
        until = clock.steps + allowance
        status = run_once(trial, world, allowance)
        if status != DONE and status != DIVERGED:
            return status
        # A fresh start counts as some steps, so that tiny runs on a large table still pause.
        allowance = until - clock.steps - len(trial.learner.legal.actions) // 8
        outcomes.collect(trial, status == DIVERGED)
        for k in range(len(wipe)):
            copy_bytes(wipe[k, 0], wipe[k, 1], wipe[k, 2])
    return DONE

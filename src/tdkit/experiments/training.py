"""`train`: one run of one method on one task."""

import time
import warnings
from collections.abc import Callable
from typing import Any

from tdkit import tasks
from tdkit.engine.history import History
from tdkit.errors import InputError, Interrupted
from tdkit.experiments.defaults import default_budget, default_method
from tdkit.experiments.drivers import CompiledDriver, Driver
from tdkit.experiments.run import Run
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.stepped import SteppedDriver
from tdkit.io.files import PathLike, require_writable
from tdkit.methods import Method
from tdkit.methods.catalogue import as_method
from tdkit.progress import Progress

RECORDED_EPISODES = 100_000  # past this, a run keeps the means of bins
CHECKPOINT_EVERY = 30.0  # seconds


def train(
    task: Any,
    method: Method | str | None = None,
    *,
    gamma: float | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    limit: int | None = None,
    seed: int = 0,
    policy: Any = None,
    behaviour: Any = None,
    features: Any = None,
    initial: Any = None,
    save: PathLike | None = None,
) -> Run:
    """Learn from a task, for so many `episodes` or `steps`. Every argument but `task` is optional.

    A prediction method evaluates `policy` (by default uniform), off-policy if `behaviour` is given.
    `features` is a `TileCoding`, `Fourier` or `Bins`, a matrix with a row for each state, or a
    function of the state; a Box gets tiles by default. `initial` is where the estimates start, and
    `limit` truncates episodes. `save` names a file that is written every 30 seconds and at the end.
    Ctrl-C returns what was learned so far.

    >>> run = train("cliff", episodes=500)
    >>> run.gap, run.act(36)
    (0.0, 0)
    """
    budget, loaded = Budget(episodes, steps), tasks.load(task)
    evaluates = policy is not None or behaviour is not None
    setup = Setup.checked(
        loaded,
        default_method(loaded, evaluates, features) if method is None else as_method(method),
        gamma=gamma,
        limit=limit,
        seed=seed,
        policy=policy,
        behaviour=behaviour,
        initial=initial,
        features=features,
    )
    driver = driver_for(setup)
    if isinstance(driver, SteppedDriver):
        driver.spare = driver.task.instance  # the user's own, whose wrappers may be recording
    return _learn(driver, budget, save)


def resumed(driver: Driver, budget: Budget, save: PathLike | None) -> Run:
    """The run that goes on from where `driver` stands."""
    return _learn(driver.successor(), budget, save)


def driver_for(setup: Setup, history: Callable[[], History] | None = None) -> Driver:
    """A new driver of the kind that the task needs."""
    kind = CompiledDriver if setup.compiled else SteppedDriver
    return kind(setup, history or (lambda: History.empty(RECORDED_EPISODES)))


def _learn(driver: Driver, budget: Budget, save: PathLike | None) -> Run:
    if save is not None:
        require_writable(save)
    setup, saved_at = driver.setup, time.monotonic()
    try:
        with Progress(f"{setup.method.title} on {setup.task.name}") as progress:
            for share in driver.slices(budget if budget.size else default_budget(setup)):
                progress.advance(share)
                if save is not None and time.monotonic() > saved_at + CHECKPOINT_EVERY:
                    Run(driver).save(save)
                    saved_at = time.monotonic()
    except KeyboardInterrupt:
        run = _kept(driver, save, interrupted=True)
        warnings.warn(f"stopped by Ctrl-C after {run.steps:,} steps", Interrupted, stacklevel=3)
        return run
    except InputError as error:
        if driver.steps and setup.runnable:
            error.run = _kept(driver, save, interrupted=True)
            error.add_note(f"What was learned is in {save or 'the .run of this error'}.")
        raise
    return _kept(driver, save, interrupted=False)


def _kept(driver: Driver, save: PathLike | None, interrupted: bool) -> Run:
    run = Run(driver, interrupted)
    if save is not None:
        try:
            run.save(save)
        except InputError as error:
            error.run = run
            error.add_note("What was learned is in the .run of this error.")
            raise
    return run

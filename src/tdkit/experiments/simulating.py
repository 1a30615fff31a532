"""`simulate`: a log of a policy's episodes, in the form that `fit` reads."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit import checks, tasks
from tdkit.engine.rules.recording import Noting, Recording
from tdkit.engine.storage import record
from tdkit.errors import InputError
from tdkit.experiments.drivers import Driver
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.stepped import SteppedDriver
from tdkit.experiments.training import driver_for
from tdkit.methods import TD, Layout
from tdkit.progress import Progress

MOST_ROWS = 2**27  # about 8 GB as a frame


@dataclass(frozen=True, repr=False)
class _Logging(TD):
    """Follows a policy as prediction does, but keeps the steps in place of learning from them."""

    title: ClassVar[str] = "Simulating"

    def learner(self, layout: Layout) -> Any:
        learner = super().learner(layout)
        explorer = Noting(learner.explorer.behaviour, record(chance=1.0))
        return learner._replace(rule=Recording.with_room(layout.room), explorer=explorer)


def simulate(
    task: Any, policy: Any = "uniform", *, episodes: int, seed: int = 0, limit: int | None = None
) -> pd.DataFrame:
    """Follow a policy for so many episodes, and give a row for each step, in the task's labels.

    `policy` is "uniform", an action for each state, or probabilities of shape (states, actions).
    `limit` truncates episodes. A step that terminates is never also marked as truncated.

    >>> log = simulate("cliff", episodes=2, limit=3)
    >>> log[["episode", "step", "truncated", "action_prob"]].tail(2)
       episode  step  truncated  action_prob
    4        1     1      False         0.25
    5        1     2       True         0.25
    """
    budget = Budget(checks.count("episodes", episodes, 1, MOST_ROWS))
    # Nothing is discounted here, and a gamma below 1 suits every task.
    setup = Setup.checked(
        tasks.load(task), _Logging(alpha=1.0), gamma=0, limit=limit, seed=seed, policy=policy
    )
    if setup.layout.continuous:
        raise InputError(
            f"simulate needs discrete states, and {setup.task.name} has continuous ones"
        )
    if setup.model is not None and not setup.model.can_end:
        if setup.limit is None:
            raise InputError(f"{setup.task.name} never ends: give a limit on an episode's steps")
        _require_few(budget, setup.limit)
    driver = driver_for(setup)
    if isinstance(driver, SteppedDriver):
        driver.spare = driver.task.instance
    try:
        _play(driver, budget)
    finally:
        if isinstance(driver, SteppedDriver) and driver.task.instance is None:
            driver.close()
    return _frame(driver)


def _play(driver: Driver, budget: Budget) -> None:
    with Progress(f"Simulating {driver.setup.task.name}") as progress:
        for share in driver.slices(budget):
            progress.advance(share)
            if driver.steps > MOST_ROWS // 32:  # enough to judge by
                _require_few(budget, driver.steps / min(driver.episodes + 1, budget.size))


def _require_few(budget: Budget, length: float) -> None:
    if budget.size * length > MOST_ROWS:
        raise InputError(
            f"{budget.size:,} episodes of {length:,.0f} steps or so would pass {MOST_ROWS:,} rows: "
            "ask for fewer episodes, or give a lower limit"
        )


def _frame(driver: Driver) -> pd.DataFrame:
    rows = driver.trial.learner.rule.rows[: driver.steps]
    ends = np.flatnonzero(rows["last"]) + 1
    lengths = np.diff(ends, prepend=0)
    states, actions = _labels(driver)
    columns = {
        "episode": np.repeat(np.arange(len(ends)), lengths),
        "step": np.arange(len(rows)) - np.repeat(ends - lengths, lengths),
        "state": _labelled(rows["state"], states),
        "action": _labelled(rows["action"], actions),
        "reward": rows["reward"].copy(),
        "next_state": _labelled(rows["next_state"], states),
        "terminated": rows["terminated"].copy(),
        "truncated": rows["last"] & ~rows["terminated"],
        "action_prob": rows["action_prob"].copy(),
    }
    return pd.DataFrame(columns, copy=False)


def _labels(driver: Driver) -> tuple[Sequence[Hashable] | None, Sequence[Hashable] | None]:
    """Those of the states and those of the actions."""
    if isinstance(driver, SteppedDriver) and driver.rows is not None:
        actions = driver.setup.actions
        return driver.rows.labels(), [actions.member(at) for at in range(actions.size)]
    model = driver.setup.model
    return (model.state_labels, model.action_labels) if model else (None, None)


def _labelled(numbers: NDArray[np.int32], labels: Sequence[Hashable] | None) -> Any:
    if labels is None:
        return numbers.astype(np.int64)
    column = pd.Series(np.fromiter(labels, object, len(labels)))
    # Labels of several types stay as they are, or 1 beside 2.5 would become 1.0.
    alike = len(set(map(type, labels))) == 1
    return (column.infer_objects() if alike else column).array.take(numbers)

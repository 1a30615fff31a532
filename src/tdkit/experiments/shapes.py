"""What a task's states and actions mean for a learner: its rows, and its features."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tdkit import checks, tasks
from tdkit.errors import InputError
from tdkit.methods import Layout
from tdkit.methods.basis import for_points, for_states
from tdkit.tasks import MDP, Environment, Simulator, Task
from tdkit.tasks.invariants import require_size
from tdkit.tasks.rows import FixedRows, Rows, rows_for
from tdkit.tasks.spaces import box_bounds

FIRST_ROWS = 256  # of a table that grows
MOST_ACTIONS = 1_000_000


class Shape(NamedTuple):
    """A layout that has only its sizes and features so far."""

    layout: Layout
    rows: Rows | None = None  # for observations that are numbered in Python

    @property
    def listable(self) -> bool:
        """Whether all the states are known beforehand, so that an array can describe them."""
        return not (self.layout.continuous or (self.rows is not None and self.rows.grows))


def task_shape(task: Task, features: Any) -> Shape:
    if isinstance(task, MDP):
        layout = Layout(task.n_states, task.n_actions, 1.0, legal=task.legal)
        return Shape(_listed(layout, features, lambda: task.state_labels or range(task.n_states)))
    if not isinstance(task, Simulator):
        return space_shape(task.observation_space, task.action_space, features)
    if task.continuous:
        return _continuous(
            features, np.array(task.states[0]), np.array(task.states[1]), task.actions
        )
    layout = Layout(task.states, task.actions, 1.0, legal=task.mask)
    return Shape(_listed(layout, features, lambda: range(layout.n_states)))


def environment_rows(task: Environment) -> Rows:
    """New rows for the observations of a discrete environment."""
    return rows_for(tasks.indexer(task.observation_space), tasks.indexer(task.action_space).size)


def space_shape(states: Any, actions: Any, features: Any, name: str = "observation") -> Shape:
    """For counts or Gymnasium spaces. With `states` None, any hashable is a state."""
    if box_bounds(actions):
        raise InputError(
            "the actions are continuous, and these methods choose among a list of actions. Wrap "
            "the environment in gymnasium.wrappers.DiscretizeAction, or see td.targets for SAC"
        )
    size = tasks.indexer(actions, "action").size
    n_actions = checks.count("the number of actions", size, 1, MOST_ACTIONS)
    if bounds := box_bounds(states):
        return _continuous(features, *bounds, n_actions=n_actions)
    space = None if states is None else tasks.indexer(states, name)
    counted = space is not None and np.isscalar(states)  # a count promises a row for each
    rows = FixedRows(space) if space and counted else rows_for(space, n_actions)
    if rows.grows:
        if features is not None:
            raise InputError(
                "features need a Box, or a discrete space that is small enough to list"
            )
        return Shape(Layout(max(2, min(FIRST_ROWS, 2**20 // n_actions)), n_actions, 1.0), rows)
    require_size(len(rows), n_actions)
    return Shape(_listed(Layout(len(rows), n_actions, 1.0), features, rows.labels), rows)


def _continuous(features: Any, low: Any, high: Any, n_actions: int) -> Shape:
    basis = for_points(features, low, high)
    require_size(basis.size, n_actions, "features")
    return Shape(Layout(0, n_actions, 1.0, basis=basis))


def _listed(layout: Layout, features: Any, labels: Callable[[], Sequence[Any]]) -> Layout:
    if features is None:
        return layout
    basis = for_states(features, layout.n_states, labels)
    require_size(basis.size, layout.n_actions, "features")
    return dataclasses.replace(layout, basis=basis)

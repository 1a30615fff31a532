"""Everything that decides a run, checked before any work is done."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit import checks, tasks
from tdkit.errors import InputError
from tdkit.experiments.shapes import Shape, task_shape
from tdkit.methods import Layout, Method
from tdkit.methods.method import Floats
from tdkit.tasks import MDP, Environment, Indexer, Simulator, Task, policy_probabilities
from tdkit.tasks.labels import numbers

EPISODE_CAP = 100_000  # steps, where neither the task nor the caller gives a limit


@dataclass(frozen=True)
class Budget:
    """How long to learn: `episodes` or `steps`."""

    episodes: int | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.episodes is not None and self.steps is not None:
            raise InputError("give episodes or steps, not both")
        for name in "episodes", "steps":
            if getattr(self, name) is not None:
                object.__setattr__(self, name, checks.count(name, getattr(self, name), 1, 2**60))

    @property
    def size(self) -> int:
        """The count that was given, or 0 if neither was."""
        return self.episodes or self.steps or 0


@dataclass(frozen=True, eq=False)
class Setup:
    task: Task
    method: Method  # resolved
    layout: Layout
    limit: int | None  # the task's or the caller's; None leaves only the cap
    seed: int
    runnable: bool = True  # a loaded run may have only a stand-in for the user's code

    @classmethod
    def checked(
        cls,
        task: Task,
        method: Method,
        *,
        gamma: float | None = None,
        limit: int | None = None,
        seed: int = 0,
        policy: object = None,
        behaviour: object = None,
        initial: object = None,
        features: object = None,
    ) -> "Setup":
        gamma = task.gamma if gamma is None else gamma
        presets = getattr(task, "presets", None) or {}
        if features is None:  # a task's own weights only fit its own features
            features = presets.get("features")
            initial = presets.get("initial") if initial is None else initial
        if policy is None and behaviour is None and method.predicts:
            policy, behaviour = presets.get("policy"), presets.get("behaviour")
        initial = task.initial if initial is None else initial
        layout = completed(task_shape(task, features), method, gamma, initial, policy, behaviour)
        if isinstance(task, Simulator) and layout.basis and callable(layout.basis.given):
            basis = dataclasses.replace(layout.basis, compiles=True)
            layout = dataclasses.replace(layout, basis=basis)
        if isinstance(task, MDP) and layout.gamma == 1 and not method.predicts:
            layout = dataclasses.replace(layout, free_cycles=task.has_free_cycle)
        setup = cls(task, method.resolved(layout), layout, _limit(task, limit), checked_seed(seed))
        setup.check_ends()
        return setup

    @property
    def compiled(self) -> bool:
        return not isinstance(self.task, Environment)

    @property
    def model(self) -> MDP | None:
        return self.task if isinstance(self.task, MDP) else None

    @cached_property
    def actions(self) -> Indexer:
        """The actions of a stepped environment."""
        assert isinstance(self.task, Environment)
        return tasks.indexer(self.task.action_space, "action")

    def check_ends(self) -> None:
        """Refuse what has no answer on a task that never ends."""
        stuck = self.method.needs_ends or (self.method.waits and self.limit is None)
        if not (stuck or self.layout.gamma == 1) or self.model is None or self.model.can_end:
            return
        if stuck:
            raise InputError(
                f"{self.method.title} needs episodes that end, and {self.task.name} never does: "
                f"use online TD{'' if self.method.needs_ends else ', or give a limit'}"
            )
        raise InputError(f"{self.task.name} never ends, so its returns need a gamma below 1")


def checked_seed(seed: object) -> int:
    return checks.count("seed", seed, 0, 2**128)


def completed(
    shape: Shape,
    method: Method,
    gamma: object,
    initial: object,
    policy: object,
    behaviour: object,
) -> Layout:
    """A layout with the caller's arguments checked and filled in."""
    layout = shape.layout
    for name, given in {"policy": policy, "behaviour": behaviour}.items():
        if given is not None and not method.predicts:
            raise InputError(
                f"{name} is for prediction, as by td.TD(); {method.title} chooses its own actions"
            )
    by_state = {"policy": policy, "behaviour": behaviour} | (
        {} if layout.basis else {"initial": initial}
    )
    for name, given in by_state.items():
        if not shape.listable and not isinstance(given, str | None) and numbers(name, given).ndim:
            raise InputError(f"{name} cannot be an array here: the states are not known beforehand")
    target, acting = _policy(layout, policy, "policy"), _policy(layout, behaviour, "behaviour")
    if acting is not None:
        _check_coverage(_legal(layout) if target is None else target > 0, acting)
    return dataclasses.replace(
        layout,
        gamma=checks.number("gamma", gamma, 0, 1),
        initial=_initial(layout, method, initial),
        policy=target,
        behaviour=acting,
        off_policy=behaviour is not None and not layout.continuous,  # there both are uniform
    )


def _limit(task: Task, limit: object) -> int | None:
    if limit is None:
        return task.limit
    limit = checks.count("limit", limit)
    if isinstance(task, Environment) and task.limit and limit > task.limit:
        raise InputError(
            f"limit={limit:,} is past the {task.limit:,} steps at which {task.name} truncates by "
            "itself: make the environment with a larger max_episode_steps"
        )
    return limit


def _legal(layout: Layout) -> NDArray[np.bool_]:
    if layout.legal is None:
        return np.ones((layout.n_states, layout.n_actions), np.bool_)
    return layout.legal


def _policy(layout: Layout, policy: object, name: str) -> Floats | None:
    if policy is None or (isinstance(policy, str) and policy == "uniform"):
        return None
    return policy_probabilities(_legal(layout), policy, name)


def _check_coverage(wanted: NDArray[np.bool_], behaviour: Floats) -> None:
    if len(missed := np.argwhere(wanted & (behaviour == 0))):
        state, action = missed[0]
        raise InputError(
            f"behaviour never takes action {action} in state {state}, but the policy does, so "
            "its value cannot be learned from that behaviour"
        )


def _initial(layout: Layout, method: Method, initial: Any) -> float | Floats:
    if np.ndim(values := numbers("initial", initial)) == 0:
        return checks.number("initial", values.item())
    shape: tuple[int, ...] = (
        (layout.n_states, layout.n_actions) if method.learns_q else (layout.n_states,)
    )
    if layout.basis:  # weights, which may be the same for every action
        shape = (layout.basis.size, *shape[1:])[: values.ndim]
    if values.shape != shape:
        raise InputError(f"initial must be a number or have shape {shape}, not {values.shape}")
    table = values.astype(np.float64).reshape(shape[0], -1)
    if method.learns_q and not layout.basis:
        table = np.where(_legal(layout), table, 0.0)  # an illegal action's value reads as -inf
    if len(bad := np.argwhere(~np.isfinite(table))):
        place = "for feature" if layout.basis else "in state"
        raise InputError(f"initial must be finite, but is {table[*bad[0]]} {place} {bad[0][0]}")
    return table

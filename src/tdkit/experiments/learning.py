"""A learner's parts as Python looks after them: making room, masking, and reading values out."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler.handles import Handle
from tdkit.engine import values as kernels
from tdkit.engine.learner import Learner
from tdkit.engine.linear import read_weights
from tdkit.engine.storage import Floats, Indices, refill, variables
from tdkit.errors import DivergenceError, InputError
from tdkit.experiments.points import Points
from tdkit.methods import LSTD, DoubleQLearning, DynaQ, GradientTD, Layout, Method, QLearning
from tdkit.tasks.invariants import require_size
from tdkit.tasks.labels import brief, numbers
from tdkit.tasks.rows import Rows

UNLISTED = "continuous states cannot be listed: use .act, .value or .weights"

Tree = TypeVar("Tree", bound=Any)


class Learning(Generic[Tree]):
    """Holds a tree of parts with a `learner` in it, and rebuilds the tree when it needs room."""

    def __init__(self, method: Method, layout: Layout, around: Callable[[Learner], Tree]) -> None:
        self.method, self.layout, self._around = method, layout, around
        self.tree = self.blank()
        self._masks: dict[int, bytes] = {}

    @property
    def learner(self) -> Learner:
        learner: Learner = self.tree.learner
        return learner

    def blank(self) -> Tree:
        """A tree of the present size that has learned nothing."""
        return self._around(self.method.learner(self.layout))

    def make_room(self) -> None:
        """Double the rule's memory."""
        self.resize(room=2 * self.layout.room)

    def growing(self, rows: Rows, then: Callable[[], None]) -> Callable[[Any], int]:
        """`rows.row`, but it makes room for a new row if need be, and `then` calls back."""

        def row_of(state: Any) -> int:
            row = rows.row(state)
            if row >= self.layout.n_states:
                self.resize(n_states=max(row + 1, 2 * self.layout.n_states))
                then()
            return row

        return row_of if rows.grows else rows.row

    def resize(self, *, keep: bool = True, **sizes: Any) -> None:
        layout = dataclasses.replace(self.layout, **sizes)
        require_size(max(layout.n_states, 1), layout.n_actions)
        larger = self._around(self.method.learner(layout))
        if keep:
            refill(larger, variables(self.tree))
        self.layout, self.tree = layout, larger
        for name in "handle", "points", "_refresh", "best_value":
            vars(self).pop(name, None)

    @cached_property
    def handle(self) -> Handle[Tree]:
        return Handle(self.tree)

    @cached_property
    def points(self) -> Points:
        assert self.layout.basis is not None
        return Points(self.layout.basis, self.learner.values.features)

    def weights(self, values: Any) -> Floats:
        """A copy of the weights of `values`, with shape (features, columns)."""
        assert self.layout.basis is not None
        weights = np.zeros((self.layout.basis.size, values.legal.n_actions))
        read_weights(values.weights, weights.ravel())
        if not np.isfinite(weights).all():
            raise self.divergence()
        return weights

    def public_weights(self) -> Floats | None:
        """Those of the action values, or else of the state values. None for a table."""
        if self.layout.basis is None:
            return None
        weights = self.weights(self.state_values)
        return weights if self.method.learns_q else weights.ravel()

    @cached_property
    def best_value(self) -> Callable[[int], float]:
        return Handle(self.state_values).bind(kernels.best_value, int)

    @cached_property
    def _refresh(self) -> Callable[[int], None]:
        return Handle(self.learner.values).bind(kernels.refresh, int)

    @property
    def state_values(self) -> Any:
        """The values whose best is a state's worth: the critic's, if there is one."""
        return getattr(self.learner.rule, "critic", self.learner).values

    def restrict(self, state: int, mask: Any, name: str) -> None:
        """Allow only the actions in `mask`, in a state."""
        # This runs on every step, and a state's mask seldom changes.
        key = (mask if type(mask) is np.ndarray else numbers(name, mask)).tobytes()
        if self._masks.get(state) != key:
            self.set_legal(state, checked_mask(name, mask, self.layout.n_actions))
            self._masks[state] = key

    def set_legal(self, state: int, legal: NDArray[np.bool_]) -> None:
        acting = self.layout.behaviour if self.layout.off_policy else None
        for name, policy in {"policy": self.layout.policy, "behaviour": acting}.items():
            if policy is not None and len(taken := np.flatnonzero(policy[state] * ~legal)):
                raise InputError(
                    f"{name} takes action {taken[0]} in state {state}, which is masked"
                )
        self._masks.pop(state, None)
        self.learner.legal.restrict(state, legal)
        self._refresh(state)

    def read(self, n_states: int) -> "Learned":
        """Copies of what has been learned of the first `n_states` states."""
        learner = self.learner
        legal = learner.legal.mask()[:n_states]
        if self.layout.legal is not None:
            legal = self.layout.legal
        scores, policy = _read_out(learner.values, n_states)
        if self.method.learns_q:
            v = np.take_along_axis(scores, policy[:, None], axis=1)
        else:
            v, _ = _read_out(self.state_values, n_states)
        if not (np.isfinite(scores).all() and np.isfinite(v).all()):
            raise self.divergence()
        acts = legal.any(axis=1)
        return Learned(np.where(acts, v.ravel(), 0.0), scores, np.where(acts, policy, 0), legal)

    def divergence(self) -> DivergenceError:
        """The error for values that have run away, with the likeliest cause."""
        settings = self.method.settings()
        cause = "the step size is too large: lower alpha"
        bootstraps_off = self.layout.off_policy or isinstance(
            self.method, QLearning | DynaQ | DoubleQLearning
        )
        stable = isinstance(self.method, GradientTD) or self.method.needs_ends
        if isinstance(self.method, LSTD):
            cause = "the steps so far leave its equations nearly singular: raise ridge"
        elif self.layout.basis and bootstraps_off and not stable:
            cure = "td.GradientTD or td.LSTD" if self.method.predicts else "td.Sarsa"
            cause = (
                "bootstrapping off-policy with features, which can diverge at any step size: "
                f"use {cure}"
            )
        elif self.layout.off_policy:
            cause = "importance ratios multiply the step size: lower alpha, n or lam"
        elif settings.get("offline"):
            cause = "offline, the steps of all an episode's visits add up: lower alpha"
        elif settings.get("trace") == "accumulating":
            cause = 'accumulating traces multiply the step size: lower alpha, or use trace="dutch"'
        step = int(self.learner.clock["steps"])
        return DivergenceError(f"{self.method.title} diverged at step {step:,}. Probably {cause}")


@dataclasses.dataclass(frozen=True, eq=False)
class Learned:
    v: Floats
    scores: Floats  # what the greedy action maximises: action values, or an actor's preferences
    policy: NDArray[np.integer[Any]]
    legal: NDArray[np.bool_]

    @property
    def q(self) -> Floats:
        return np.where(self.legal, self.scores, -np.inf)


def checked_mask(name: str, mask: Any, n_actions: int) -> NDArray[np.bool_]:
    """A flag for each action, with at least one set. None sets them all."""
    if mask is None:
        return np.ones(n_actions, np.bool_)
    flags = numbers(name, mask)
    if flags.shape != (n_actions,) or not ((flags == 0) | (flags == 1)).all():
        raise InputError(f"{name} must be {n_actions} flags of 0 or 1, not {brief(mask)}")
    if not flags.any():
        raise InputError(f"{name} allows no action, though the episode has not terminated")
    return flags.astype(np.bool_)


def _read_out(values: Any, n_states: int) -> tuple[Floats, Indices]:
    scores, policy = np.zeros((n_states, values.legal.n_actions)), np.zeros(n_states, np.int32)
    kernels.read_out(values, scores, policy)
    return scores, policy

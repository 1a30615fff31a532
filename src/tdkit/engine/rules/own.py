"""A user's rule as a part, and what that rule is allowed to see."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from tdkit.compiler import part
from tdkit.compiler.foreign import compile_foreign, foreign_tuple, while_unchanged
from tdkit.compiler.machine import rarely
from tdkit.engine.learner import NO_ACTION, Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Floats
from tdkit.engine.values import Values
from tdkit.errors import InputError


class Experience(NamedTuple):
    """The `step` that a user's rule learns from."""

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    terminated: bool
    gamma: float
    discount: float  # gamma, or 0 after a termination
    alpha: float


@part
class Estimates(NamedTuple):
    """The `values` that a user's rule reads and changes. Every index is checked."""

    values: Values
    explorer: Any
    steps: int
    extras: Floats
    n_actions: int
    rng: Any

    def check(self, state: int, action: int) -> None:
        n_states = len(self.values.legal.counts)
        if rarely(not (0 <= state < n_states and 0 <= action < self.n_actions)):
            if action == NO_ACTION:
                raise InputError(
                    "the rule used action -1: step.next_action needs looks_ahead = True"
                )
            raise InputError("the rule used a state or an action that is not in the table")

    def get(self, state: int, action: int) -> float:
        self.check(state, action)
        return float(self.values.get(state, action))

    def add(self, state: int, action: int, amount: float) -> None:
        self.check(state, action)
        self.values.add(state, action, amount + 0.0)

    def best(self, state: int) -> float:
        self.check(state, 0)
        return float(self.values.best(state))

    def is_legal(self, state: int, action: int) -> bool:
        self.check(state, action)
        return math.isfinite(self.values.legal.penalty(state, action))

    def expected(self, state: int) -> float:
        self.check(state, 0)
        return float(self.explorer.expected(self.values, state, self.steps))

    def extra(self, state: int, action: int) -> float:
        self.check(state, action)
        return float(self.extras[self.values.cell(state, action)])

    def set_extra(self, state: int, action: int, value: float) -> None:
        self.check(state, action)
        self.extras[self.values.cell(state, action)] = value

    def trace(self, state: int, action: int) -> float:
        self.check(state, action)
        return float(self.values.trace(state, action))

    def mark(self, state: int, action: int, amount: float) -> None:
        self.check(state, action)
        self.values.mark(state, action, amount + 0.0)

    def decay(self, factor: float) -> None:
        self.values.weights.decay(factor + 0.0)

    def credit(self, delta: float) -> None:
        self.values.weights.credit(delta + 0.0)


def own_rule(
    name: str, update: Callable[..., Any], settings: dict[str, Any], learner: Learner, cells: int
) -> Any:
    """The rule that calls `update(settings, values, step)`, checked to suit `learner`."""
    extras = np.zeros(cells)
    packed = _settings_class(tuple(settings))(**settings)
    examples = (
        packed,
        Estimates(learner.values, learner.explorer, 0, extras, 1, learner.stream),
        Experience(0, 0, 0.0, 0, 0, False, 0.0, 0.0, 0.0),
    )
    return _rule_class(name, update, numba.typeof(examples))(packed, extras)


@functools.cache
def _settings_class(names: tuple[str, ...]) -> Any:
    return foreign_tuple(names)


@while_unchanged
def _rule_class(name: str, given: Callable[..., Any], argument_types: Any) -> Any:
    own_update, result = compile_foreign(name, given, tuple(argument_types), allocates=False)
    if not isinstance(result, types.Float | types.Integer):
        raise InputError(f"{name} must return the TD error, a number, not {result}")

    def update(self: Any, learner: Learner, step: Step) -> float:
        state, action, reward, next_state, next_action, terminated, _ = step
        gamma, alpha = learner.gamma, learner.alpha(state, action)
        discount = 0.0 if terminated else gamma
        if terminated:  # so that a rule may read a next value, and let the discount remove it
            next_action = 0
        experience = Experience(
            state, action, reward, next_state, next_action, terminated, gamma, discount, alpha
        )
        values, steps = learner.values, learner.clock.steps
        estimates = Estimates(
            values, learner.explorer, steps, self.extras, values.legal.n_actions, learner.stream
        )
        return float(own_update(self.settings, estimates, experience))

    cls = foreign_tuple(["settings", "extras"])
    cls.update = update
    return rule(cls)

"""The base class for an update rule of one's own."""

import dataclasses
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, dataclass_transform

from tdkit.engine.bootstraps import BestAction, NextAction
from tdkit.engine.learner import Learner
from tdkit.engine.rules.own import own_rule
from tdkit.errors import InputError
from tdkit.methods.assembly import Assembly
from tdkit.methods.method import Exploring, Layout


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True, repr=False)
class Rule(Exploring):
    """Subclass this with annotated settings and an `update`, which Numba compiles.

    `update(self, values, step)` changes the values and returns the TD error. `self` holds the
    subclass's settings. The manual lists the members of `values` and `step`.

    >>> class Optimistic(Rule):
    ...     bonus: float = 0.1
    ...
    ...     def update(self, values, step):
    ...         target = step.reward + self.bonus + step.discount * values.best(step.next_state)
    ...         delta = target - values.get(step.state, step.action)
    ...         values.add(step.state, step.action, step.alpha * delta)
    ...         return delta
    >>> Optimistic(alpha=0.5, bonus=0.2)
    Optimistic(alpha=0.5, bonus=0.2)
    """

    looks_ahead: ClassVar[bool] = False  # whether `step.next_action` is chosen before the update
    traces: ClassVar[bool] = False  # whether `values` has `mark`, `decay` and `credit`

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False, kw_only=True)(cls)
        cls.name = cls.title = cls.__name__
        if cls.update is Rule.update:
            raise InputError(f"{cls.__name__} needs a method update(self, values, step)")

    def update(self, values: Any, step: Any) -> float:
        raise NotImplementedError

    def checked(self, name: str, value: object) -> object:
        if name in _INHERITED:
            return super().checked(name, value)
        if not isinstance(value, Real):
            raise InputError(
                f"{self.name}'s setting {name} must be a number or a flag, not {value!r}"
            )
        declared = next(
            setting.type for setting in dataclasses.fields(self) if setting.name == name
        )
        return float(value) if declared in (float, "float") else value

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        bootstrap = NextAction() if self.looks_ahead else BestAction()
        learner = parts.learner(parts.values(traced=self.traces), None, bootstrap)
        own = {name: value for name, value in self.settings().items() if name not in _INHERITED}
        # A rule can add bonuses of its own, so the rewards alone do not bound its values.
        learner.clock["scale"] = max(learner.clock["scale"], 1.0, *map(abs, own.values()))
        name = f"{self.name}.update(self, values, step)"
        return learner._replace(rule=own_rule(name, type(self).update, own, learner, parts.cells))


_INHERITED = {setting.name for setting in dataclasses.fields(Rule)}

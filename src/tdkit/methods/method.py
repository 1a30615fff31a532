"""What all methods share: checked settings, and a learner made from them."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.methods.basis import Basis
from tdkit.methods.schedules import Exponential, PerVisit, Rate, checked_rate

Floats = NDArray[np.float64]

LINEAR_STEPS = 1_000_000  # over which the default rates with features die down
TRACES = ("accumulating", "replacing", "dutch")


@dataclass(frozen=True, eq=False)
class Layout:
    """What a method needs to know of a task to make its learner."""

    n_states: int
    n_actions: int
    gamma: float
    initial: float | Floats = 0.0
    legal: NDArray[np.bool_] | None = None
    policy: Floats | None = None  # None is uniform
    behaviour: Floats | None = None  # None is uniform if `off_policy`, and else the policy
    off_policy: bool = False
    room: int = 512  # for remembered steps; it is doubled whenever a rule is full
    basis: Basis | None = None  # None is a table
    free_cycles: bool = True  # whether steps with no reward might lead round in a circle

    @property
    def continuous(self) -> bool:
        """If so, there are no states to list, and `n_states` is 0."""
        return self.basis is not None and self.basis.continuous

    @property
    def largest_ratio(self) -> float:
        """A bound on the policy's probability over the behaviour's."""
        if not self.off_policy or (self.policy is None and self.behaviour is None):
            return 1.0
        legal = np.ones((self.n_states, self.n_actions), bool) if self.legal is None else self.legal
        uniform = legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
        target = uniform if self.policy is None else self.policy
        acting = uniform if self.behaviour is None else self.behaviour
        return float((target[target > 0] / acting[target > 0]).max())


class Aids(NamedTuple):
    """What a learner adds to the textbook's rule."""

    curious: bool = False
    merge_loops: bool = False


@dataclass(frozen=True, repr=False)
class Method:
    """Frozen settings. A setting left as None gets a default that needs no tuning."""

    alpha: Rate | None = None

    name: ClassVar[str]  # on the command line
    title: ClassVar[str]
    usual_alpha: ClassVar[PerVisit] = PerVisit(delay=100)
    predicts: ClassVar[bool] = False  # whether it evaluates a given policy
    learns_q: ClassVar[bool] = True
    needs_ends: ClassVar[bool] = False  # whether it is meant never to bootstrap

    def __post_init__(self) -> None:
        for setting in dataclasses.fields(self):
            value = getattr(self, setting.name)
            if value is not None or setting.default is not None:
                object.__setattr__(self, setting.name, self.checked(setting.name, value))
        self.check()

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self.given().items())
        return f"{type(self).__name__}({given})"

    @property
    def waits(self) -> bool:
        """Whether nothing changes until an episode ends, by termination or by truncation."""
        return self.needs_ends

    @property
    def aids(self) -> Aids:
        return Aids()

    def settings(self) -> dict[str, Any]:
        """Every setting by name."""
        return {setting.name: getattr(self, setting.name) for setting in dataclasses.fields(self)}

    def given(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        defaults = {setting.name: setting.default for setting in dataclasses.fields(self)}
        return {name: value for name, value in self.settings().items() if value != defaults[name]}

    def resolved(self, layout: Layout) -> "Method":
        """The same method with its defaults written out."""
        usual = self.defaults(layout)
        if layout.basis is not None:
            usual |= self.linear_defaults(layout, layout.basis, usual)
        unset = {name: value for name, value in usual.items() if getattr(self, name) is None}
        method = dataclasses.replace(self, **unset)
        if layout.basis is None and method.alpha is not None:
            checked_rate("alpha, for a table,", method.alpha, 1, zero=False)
        return method

    def defaults(self, layout: Layout) -> dict[str, Any]:
        """What stands in for each setting that is None."""
        return {"alpha": self.usual_alpha}

    def linear_defaults(
        self, layout: Layout, basis: Basis, usual: dict[str, Any]
    ) -> dict[str, Any]:
        """What changes with features. An update moves many states, so rates go by the clock."""
        changed: dict[str, Any] = {}
        trace = self.settings().get("trace") or usual.get("trace")
        if "trace" in usual and not layout.off_policy:
            trace, changed["trace"] = self.settings()["trace"] or "dutch", "dutch"
        start = 0.1 if self.predicts or self.needs_ends else 0.3
        if trace == "accumulating":
            start *= max(1 - self.settings()["lam"], 0.02)
        start /= layout.largest_ratio * basis.square * basis.step_scale
        start *= 0.1 if self.settings().get("offline") else 1.0
        start = float(f"{min(start, 2):.3g}")
        changed["alpha"] = Exponential(start, start / (100 if self.predicts else 10), LINEAR_STEPS)
        if "epsilon" in usual:
            changed["epsilon"] = Exponential(0.1, 0.001, LINEAR_STEPS) if layout.continuous else 0.1
        return changed

    def checked(self, name: str, value: object) -> object:
        """One setting in its plain form."""
        return _CHECKS[name](name, value)

    def check(self) -> None:
        """Refuse settings that do not go together."""

    def learner(self, layout: Layout) -> Any:
        """A new learner. The method must be `resolved`."""
        raise NotImplementedError


@dataclass(frozen=True, repr=False)
class Exploring(Method):
    """A method that chooses its own actions: epsilon-greedy, or softmax given a temperature."""

    epsilon: Rate | None = None
    temperature: Rate | None = field(default=None, kw_only=True)

    usual_epsilon: ClassVar[Rate] = 0.3

    def defaults(self, layout: Layout) -> dict[str, Any]:
        exploring = {"epsilon": self.usual_epsilon} if self.temperature is None else {}
        return super().defaults(layout) | exploring

    def check(self) -> None:
        if self.epsilon is not None and self.temperature is not None:
            raise InputError(
                "give epsilon or temperature, not both: softmax replaces epsilon-greedy"
            )


def check_reach(n: int, lam: float, trace: str | None) -> None:
    """Refuse a mixture of the two ways to pass credit further back."""
    if n > 1 and lam > 0:
        raise InputError(f"give n or lam, not both (n={n}, lam={lam:g})")
    if n > 1 and trace is not None:
        raise InputError(f"trace goes with lam, and n-step methods (n={n}) keep no traces")


def trace_defaults(lam: float, trace: str | None, usual: str, alpha: PerVisit) -> dict[str, Any]:
    """An accumulating trace grows to 1 / (1 - lam) on revisits, so its steps start smaller."""
    if lam == 0:
        return {}
    if (trace or usual) == "accumulating":
        alpha = dataclasses.replace(alpha, start=round(max(1 - lam, 0.02), 12))
    return {"trace": usual, "alpha": alpha}


_CHECKS: dict[str, Any] = {
    "alpha": lambda name, value: checked_rate(name, value, 2, zero=False),
    "beta": lambda name, value: checks.number(name, value, 0, 2, above=True),
    "ridge": lambda name, value: checks.number(name, value, 0, above=True),
    "actor_alpha": lambda name, value: checked_rate(name, value, math.inf, zero=False),
    "epsilon": lambda name, value: checked_rate(name, value, 1, zero=True),
    "temperature": lambda name, value: checked_rate(name, value, math.inf, zero=False),
    "n": checks.count,
    "lam": lambda name, value: checks.number(name, value, 0, 1),
    "trace": lambda name, value: checks.choice(name, value, TRACES),
    "offline": checks.flag,
    "first_visit": checks.flag,
    "curious": checks.flag,
    "merge_loops": checks.flag,
    "planning": lambda name, value: checks.count(name, value, 0, 1_000_000),
    "replay": lambda name, value: checks.count(name, value, 0, 1_000_000),
}

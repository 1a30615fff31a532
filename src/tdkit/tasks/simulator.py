"""A task given as the user's own functions, which run inside the compiled loop."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.invariants import require_size
from tdkit.tasks.labels import numbers
from tdkit.tasks.mdp import DEFAULT_GAMMA
from tdkit.tasks.spaces import box_bounds


@dataclass(frozen=True, eq=False, repr=False)
class Simulator:
    """A task given by two functions that Numba can compile.

    `reset(rng)` gives a state, and `step(state, action, rng)` gives
    `(next_state, reward, terminated)`. States and actions are numbered from 0. All chance must
    come from `rng`, which has `random()`, `integers(n)` and `normal()`. `legal(state, action)`,
    if given, says which actions a state allows. For continuous states, `states` is a Box or
    `(low, high)`, and a state is a tuple of floats.

    >>> def reset(rng):
    ...     return 0
    >>> def step(state, action, rng):
    ...     return state + 1, rng.normal() + action, state == 2
    >>> Simulator(reset, step, states=3, actions=2)
    <simulator: 3 states, 2 actions, gamma 0.99>
    """

    reset: Callable[[Any], Any]
    step: Callable[[Any, int, Any], tuple[Any, float, bool]]
    states: Any
    actions: int
    _: KW_ONLY
    legal: Callable[[int, int], bool] | None = None
    limit: int | None = None
    gamma: float = DEFAULT_GAMMA
    name: str = "simulator"

    initial: ClassVar[float] = 0.0
    reason: ClassVar[str] = "a simulator only gives samples"

    def __post_init__(self) -> None:
        functions = {"reset": self.reset, "step": self.step, "legal": self.legal or self.step}
        for name, function in functions.items():
            if not callable(function):
                raise InputError(f"{name} must be a function, not {function!r}")
        for name in "actions", *(["limit"] if self.limit is not None else []):
            object.__setattr__(self, name, checks.count(name, getattr(self, name)))
        object.__setattr__(self, "gamma", checks.number("gamma", self.gamma, 0, 1))
        if np.isscalar(self.states):
            object.__setattr__(self, "states", count := checks.count("states", self.states))
            require_size(count, self.actions)
            return
        bounds = numbers("states", box_bounds(self.states) or self.states).astype(np.float64)
        if bounds.ndim != 2 or len(bounds) != 2 or not bounds.size:
            raise InputError(
                "states must be a count, a Box, or (low, high) with a bound for each dimension"
            )
        if self.legal is not None:
            raise InputError("legal needs states that are numbered, not continuous ones")
        object.__setattr__(self, "states", tuple(map(tuple, bounds.tolist())))

    def __repr__(self) -> str:
        states = (
            f"{len(self.states[0])} dimensions" if self.continuous else f"{self.states:,} states"
        )
        return f"<{self.name}: {states}, {self.actions:,} actions, gamma {self.gamma:g}>"

    @property
    def continuous(self) -> bool:
        """Whether its states are points, which cannot be listed."""
        return not isinstance(self.states, int)

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """Whether each action is legal in each state."""
        if self.legal is None:
            return np.ones((self.states, self.actions), np.bool_)
        pairs = np.ndindex(self.states, self.actions)
        flat = np.fromiter((self.legal(state, action) for state, action in pairs), np.bool_)
        return flat.reshape(self.states, self.actions)

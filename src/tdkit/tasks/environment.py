"""A task with no trusted model, which has to be stepped in Python."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tdkit.tasks.mdp import DEFAULT_GAMMA
from tdkit.tasks.spaces import box_bounds

if TYPE_CHECKING:
    import gymnasium as gym


@dataclass(frozen=True, eq=False, repr=False)
class Environment:
    """A Gymnasium environment, and how to get more of it.

    >>> from tdkit.tasks import load
    >>> load("Blackjack-v1")
    <Blackjack-v1: stepped in Python, because it has no table of transitions>
    """

    name: str
    reason: str  # why it is not compiled, as a clause that can follow "because"
    observation_space: "gym.Space[Any]"
    action_space: "gym.Space[Any]"
    factory: Callable[[], "gym.Env[Any, Any]"]
    instance: "gym.Env[Any, Any] | None" = None  # the user's own object, if they passed one
    limit: int | None = None
    gamma: float = DEFAULT_GAMMA
    initial: float = 0.0

    def __repr__(self) -> str:
        return f"<{self.name}: stepped in Python, because {self.reason}>"

    @property
    def continuous(self) -> bool:
        """Whether its observations are points, which cannot be listed."""
        return box_bounds(self.observation_space) is not None

    def make(self) -> "gym.Env[Any, Any]":
        """An environment that shares nothing with any made before."""
        return self.factory()

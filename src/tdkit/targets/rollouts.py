"""Stepping a Gymnasium vector environment, in any autoreset mode, into the targets' arrays."""

import copy
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.targets.arrays import on_host


class Rollout(NamedTuple):
    """Arrays of shape (steps, envs, ...). Tuple and Dict observations are tuples and dicts of them.

    In next-step autoreset mode, the row after an episode's end only resets the environment. It is
    not `real`: leave it out of losses, normalisation and replay. It is marked as terminated, so
    that it is harmless in a target.
    """

    observations: Any
    actions: Any
    rewards: NDArray[Any]
    next_observations: Any  # what each step really reached, even if a reset followed
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    real: NDArray[np.bool_]


class Collector:
    """Resets `envs`, and then keeps its steps. Episodes carry on from one rollout to the next.

    >>> import gymnasium as gym
    >>> envs = gym.make_vec("FrozenLake-v1", 1, desc=["SG"], is_slippery=False)
    >>> Collector(envs).collect(lambda observations: [2], steps=3).real.ravel()
    array([ True, False,  True])
    """

    def __init__(self, envs: Any, seed: int | None = 0) -> None:
        mode = getattr(envs, "metadata", {}).get("autoreset_mode")
        if mode is None or not hasattr(envs, "num_envs"):
            raise InputError("envs must be a Gymnasium vector environment with an autoreset_mode")
        self.envs, self._mode = envs, getattr(mode, "value", mode)
        checks.choice("autoreset_mode", self._mode, ["NextStep", "SameStep", "Disabled"])
        self.observations = copy.deepcopy(envs.reset(seed=seed)[0])
        """What the next actions are to be chosen from."""
        self._resetting = np.zeros(envs.num_envs, np.bool_)
        self._steps: list[Rollout] = []

    def step(self, actions: Any) -> dict[str, Any]:
        """Take and keep one step of every environment. Gives the environments' info."""
        taken = _mapped(lambda leaves: on_host(leaves[0]).copy(), [actions])
        observations, rewards, terminated, truncated, info = self.envs.step(taken)
        # An environment may write over the arrays that it returned.
        reached = observations = copy.deepcopy(observations)
        ended, real = np.asarray(terminated | truncated), ~self._resetting
        flags = terminated | ~real, np.array(truncated)
        rewards = np.array(rewards)
        if self._mode == "NextStep":
            self._resetting = ended
        elif self._mode == "SameStep" and ended.any():
            reached = copy.deepcopy(observations)
            for env in np.flatnonzero(ended).tolist():
                _put(reached, env, info["final_obs"][env])
        elif ended.any():
            observations = copy.deepcopy(self.envs.reset(options={"reset_mask": ended})[0])
        self._steps.append(Rollout(self.observations, taken, rewards, reached, *flags, real))
        self.observations = observations
        return dict(info)

    def take(self) -> Rollout:
        """The steps since the last rollout was taken."""
        if not self._steps:
            raise InputError("there is no step to take: call step first")
        steps, self._steps = self._steps, []
        return Rollout(*_mapped(np.stack, steps))

    def collect(self, policy: Callable[[Any], Any], steps: int) -> Rollout:
        """Act by `policy(observations)` for so many steps, and take the rollout."""
        for _ in range(checks.count("steps", steps)):
            self.step(policy(self.observations))
        return self.take()


def _put(batch: Any, env: int, observation: Any) -> None:
    """Write one environment's observation into a batch of them."""
    _mapped(lambda pair: operator.setitem(pair[0], env, pair[1]), [batch, observation])


def _mapped(function: Callable[[Sequence[Any]], Any], trees: Sequence[Any]) -> Any:
    """`function` of the matching leaves of some nested tuples and dicts."""
    if isinstance(trees[0], dict):
        return {key: _mapped(function, [tree[key] for tree in trees]) for key in trees[0]}
    if isinstance(trees[0], tuple):
        return tuple(_mapped(function, leaves) for leaves in zip(*trees, strict=True))
    return function(trees)

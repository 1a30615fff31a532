"""Published tasks by name. Most are from Sutton and Barto's Reinforcement Learning (2018)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdkit.tasks.control import cart_pole, mountain_car
from tdkit.tasks.grids import CLIFF_MOVES, Rewards, grid_world
from tdkit.tasks.mdp import MDP, Grid
from tdkit.tasks.outcomes import from_outcomes
from tdkit.tasks.simulator import Simulator


@dataclass(frozen=True)
class BuiltIn:
    """A task that comes with tdkit.

    >>> BUILT_IN["cliff"].build()
    <cliff: 48 states (11 terminal), 4 actions, starts in state 36, gamma 1>
    """

    name: str
    description: str
    model: Callable[..., MDP | Simulator]

    def build(self) -> MDP | Simulator:
        """A new copy of the task."""
        return self.model(name=self.name)


def _walk(length: int, left_reward: float, **settings: Any) -> MDP:
    # Leaving is an outcome of the outermost states, so that `v` holds the walk's states only.
    def step(state: int, side: int) -> tuple[float, int, float, bool]:
        if 0 <= state + side < length:
            return 0.5, state + side, 0.0, False
        return 0.5, state, 1.0 if side > 0 else left_reward, True

    P = [[[step(state, -1), step(state, +1)]] for state in range(length)]
    return from_outcomes(P, start=length // 2, gamma=1.0, **settings)


def _short_walk(name: str) -> MDP:
    return _walk(5, left_reward=0.0, initial=0.5, name=name)


def _long_walk(name: str) -> MDP:
    return _walk(19, left_reward=-1.0, name=name)


def _cliff(name: str) -> MDP:
    cells = (
        "FFFFFFFFFFFF",
        "FFFFFFFFFFFF",
        "FFFFFFFFFFFF",
        "SCCCCCCCCCCG",
    )
    return grid_world(Grid(cells, CLIFF_MOVES), Rewards(step=-1, goal=-1), gamma=1.0, name=name)


def _windy(name: str) -> MDP:
    cells = (*["F" * 10] * 3, "SFFFFFFGFF", *["F" * 10] * 3)
    wind = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
    rewards = Rewards(step=-1, goal=-1)
    return grid_world(Grid(cells, CLIFF_MOVES), rewards, wind=wind, gamma=1.0, name=name)


def _maze(name: str) -> MDP:
    cells = (
        "FFFFFFF#G",
        "FF#FFFF#F",
        "SF#FFFF#F",
        "FF#FFFFFF",
        "FFFFF#FFF",
        "FFFFFFFFF",
    )
    return grid_world(Grid(cells, CLIFF_MOVES), Rewards(step=0, goal=1), gamma=0.95, name=name)


def _max_bias(name: str) -> MDP:
    a, b = 0, 1
    left, right = [(1.0, b, 0.0, False)], [(1.0, a, 0.0, True)]
    gamble = [(1.0, b, -0.1, True, 1.0)]
    return from_outcomes({a: [left, right], b: [gamble] * 10}, gamma=1.0, name=name)


def _conditioning(name: str) -> MDP:
    # After Schultz, Dayan and Montague (1997). A state is the number of steps since the cue.
    last = 49
    P = [[[(1.0, min(at + 1, last), float(at == last), at == last)]] for at in range(last + 1)]
    return from_outcomes(P, gamma=1.0, name=name)


def _baird(name: str) -> MDP:
    # Action 0 goes to any of the six upper states, and action 1 to the lower one.
    P = [[[(1 / 6, upper, 0.0, False) for upper in range(6)], [(1.0, 6, 0.0, False)]]] * 7
    presets = {
        "features": np.column_stack([np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]]),
        "initial": np.array([1.0] * 6 + [10.0, 1.0]),
        "policy": np.ones(7, int),
        "behaviour": np.tile([6 / 7, 1 / 7], (7, 1)),
    }
    return from_outcomes(P, start=np.full(7, 1 / 7), gamma=0.99, name=name, presets=presets)


def _boyan(name: str) -> MDP:
    # After Boyan (2002). The four features peak at states 12, 8, 4 and 0.
    hops = [[[(0.5, at - hop, -3.0, at == hop) for hop in (1, 2)]] for at in range(2, 13)]
    features = np.maximum(1 - abs(np.arange(13)[:, None] - [12, 8, 4, 0]) / 4, 0)
    P = [[], [[(1.0, 0, -2.0, True)]], *hops]
    return from_outcomes(P, start=12, gamma=1.0, name=name, presets={"features": features})


BUILT_IN = {
    task.name: task
    for task in (
        BuiltIn("random-walk", "Five states in a row; leaving on the right pays 1", _short_walk),
        BuiltIn("random-walk-19", "Nineteen states in a row; the ends pay -1 and 1", _long_walk),
        BuiltIn("cliff", "A 4 x 12 grid whose shortest path runs along a cliff", _cliff),
        BuiltIn("windy", "A 7 x 10 grid with a crosswind", _windy),
        BuiltIn("maze", "A 6 x 9 maze that pays only at the goal", _maze),
        BuiltIn("max-bias", "Noisy rewards make the worse of two choices look better", _max_bias),
        BuiltIn("conditioning", "A cue, and a reward of 1 fifty steps later", _conditioning),
        BuiltIn("baird", "Seven states on which off-policy linear TD diverges", _baird),
        BuiltIn("boyan", "A chain of 13 states whose values are linear in 4 features", _boyan),
        BuiltIn("mountain-car", "A weak car must rock its way out of a valley", mountain_car),
        BuiltIn("cart-pole", "Keep a pole upright on a cart for 500 steps", cart_pole),
    )
}

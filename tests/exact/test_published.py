"""Optimal start values of Gymnasium's toy-text tasks, found apart by value iteration."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import tdkit as td

START_VALUES = [
    ("FrozenLake-v1", {}, 0.5420259320, 14 / 17),
    ("FrozenLake-v1", {"is_slippery": False}, 0.9509900499, 1),
    ("FrozenLake-v1", {"success_rate": 0.75}, 0.6778505351, 0.9932659933),
    ("FrozenLake-v1", {"reward_schedule": (1, -1, -0.01)}, 0.0840518640, 0.17),
    ("FrozenLake8x8-v1", {}, 0.4146403618, 1),
    ("FrozenLake8x8-v1", {"is_slippery": False}, 0.8775210230, 1),
    ("CliffWalking-v1", {}, -12.2478977001, -13),
    ("CliffWalkingSlippery-v1", {}, -46.3526721817, -64.7091759100),
    ("Taxi-v4", {}, 6.3274643149, 7.93),
    ("Taxi-v4", {"is_rainy": True}, 2.2476293236, 3.9545745166),
]


@pytest.mark.parametrize(("name", "options", "discounted", "undiscounted"), START_VALUES)
def test_start_values_are_reached_by_the_policy(name, options, discounted, undiscounted):
    mdp = td.MDP.from_gymnasium(gym.make(name, **options))
    for gamma, expected in [(0.99, discounted), (1, undiscounted)]:
        best = td.solve(mdp, gamma=gamma)
        assert best.start_value == pytest.approx(expected, abs=1.01e-8)
        assert td.evaluate(mdp, best.policy, gamma=gamma).v == pytest.approx(best.v, abs=2e-8)


def test_end_flags_count_on_the_cliff():
    assert td.solve("CliffWalking-v1", gamma=0.9).start_value == pytest.approx(-7.458134, abs=1e-6)


def test_the_random_walk_rises_in_sixths():
    walk = td.evaluate("random-walk", "uniform")
    assert walk.v[walk.mdp.reachable] == pytest.approx(np.arange(1, 6) / 6, abs=1e-14)


@pytest.mark.parametrize("frozen", [0.8, 0.9, 0.98])
@pytest.mark.parametrize("seed", range(3))
def test_a_large_lake_with_no_discount(frozen, seed):
    env = gym.make("FrozenLake-v1", desc=generate_random_map(30, frozen, seed=seed))
    best = td.solve(td.MDP.from_gymnasium(env), gamma=1)
    acting = ~best.mdp.terminal
    assert best.q.max(axis=1)[acting] == pytest.approx(best.v[acting], abs=1e-12)
    assert td.evaluate(best.mdp, best.policy, gamma=1).v == pytest.approx(best.v, abs=1e-8)

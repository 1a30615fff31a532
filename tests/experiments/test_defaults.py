"""`td.train(task)` with no settings. benchmarks/defaults.py does this on more tasks and seeds."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import tdkit as td


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake8x8-v1", {}),
        ("FrozenLake-v1", {"desc": generate_random_map(6, seed=11)}),
        ("FrozenLake-v1", {"desc": generate_random_map(12, seed=27)}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True}),
    ],
)
def test_defaults_come_within_one_percent_of_the_optimum(name, options):
    env = gym.make(name, **options)
    assert td.train(env).gap <= 0.01 * abs(td.solve(env).start_value)


def test_curiosity_finds_a_reward_that_random_steps_never_reach():
    bridge = td.MDP.from_grid(["H" * 40, "S" + "F" * 38 + "G", "H" * 40])
    assert td.train(bridge, steps=10**6).gap == 0
    assert not td.train(bridge, td.QLearning(curious=False), steps=10**6).returns.any()


def test_a_small_early_reward_does_not_end_the_search():
    def moves(s):
        return [[(1, max(s - 1, 0), 0.01 * (s == 0), False)], [(1, min(s + 1, 7), s // 7, False)]]

    river = td.MDP.from_outcomes([moves(s) for s in range(8)], gamma=0.95, limit=100)
    assert [td.train(river, seed=seed).gap for seed in range(6)] == [0] * 6


def test_curiosity_leaves_no_trace_in_what_is_reported():
    assert not td.train("FrozenLake8x8-v1", steps=30).q[0].any()
    agent = td.Agent("q-learning", 3, 2)
    assert agent.method.curious
    assert agent.update(0, 0, 0.0, 1) == agent.value(0) == agent.value(2) == 0


def test_defaults_do_not_depend_on_the_unit_of_reward():
    lake = td.MDP.from_gymnasium("FrozenLake-v1")
    scaled = dataclasses.replace(lake, reward=1024 * lake.reward)  # exact in floating point
    np.testing.assert_array_equal(td.train(scaled).q, 1024 * td.train(lake).q)


@pytest.mark.parametrize("method", [td.TD(), td.TD(n=3)], ids=repr)
def test_off_policy_defaults_allow_for_the_importance_ratios(method):
    best = td.solve("cliff")
    run = td.train("cliff", method, policy=best.policy, behaviour="uniform", steps=10**7)
    assert run.error < 1e-3

"""The built-in continuous tasks move as Gymnasium's do."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tdkit.tasks.control import cart_pole, mountain_car


@pytest.mark.parametrize(
    ("task", "name"), [(mountain_car("car"), "MountainCar-v0"), (cart_pole("pole"), "CartPole-v1")]
)
def test_every_step_is_gymnasiums(task, name):
    env, rng, ends = gym.make(name).unwrapped, np.random.default_rng(0), 0
    for seed in range(200):
        env.reset(seed=seed)
        assert_allclose(task.reset(np.random.default_rng(seed)), env.state, atol=1e-12)
        env.state = state = tuple(rng.uniform(*task.states))
        for _ in range(30):
            action = int(rng.integers(task.actions))
            state, *outcome = task.step(state, action, rng)
            assert outcome == list(env.step(action)[1:3])
            assert_allclose(state, env.state, atol=1e-12)
            if outcome[1]:
                ends += 1
                break
    assert ends > 5

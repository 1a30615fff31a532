"""In every autoreset mode, a rollout's real steps are those of environments stepped by hand."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from tdkit import InputError
from tdkit.targets import Collector, gae

every_mode = pytest.mark.parametrize("mode", AutoresetMode, ids=lambda mode: mode.name)


def nested():
    env = gym.make("CartPole-v1", max_episode_steps=5)
    space = gym.spaces.Dict(inner=gym.spaces.Tuple([env.observation_space]))
    return gym.wrappers.TransformObservation(env, lambda x: {"inner": (x,)}, space)


MAKERS = {
    "box": lambda: gym.make("CartPole-v1", max_episode_steps=14),
    "tuple": lambda: gym.make("Blackjack-v1"),
    "dict": nested,
}


def pick(tree, at):
    if isinstance(tree, dict):
        return {key: pick(branch, at) for key, branch in tree.items()}
    return tuple(pick(branch, at) for branch in tree) if isinstance(tree, tuple) else tree[at]


@every_mode
@pytest.mark.parametrize("kind", MAKERS)
def test_real_steps_are_the_environments_own(mode, kind):
    # Without copies, the environment writes over the observations that it returned.
    envs = gym.vector.SyncVectorEnv([MAKERS[kind]] * 3, copy=False, autoreset_mode=mode)
    collector, rng = Collector(envs, seed=5), np.random.default_rng(0)
    rollouts = [
        collector.collect(lambda _: rng.integers(2, size=3), steps) for steps in [1, 4, 9] * 4
    ]
    for i in range(3):
        env, ends, resets = MAKERS[kind](), 0, 0
        observation, _ = env.reset(seed=5 + i)
        for step in (pick(r, (t, i)) for r in rollouts for t in range(len(r.real))):
            before, action, reward, after, terminated, truncated, real = step
            if not real:
                assert (reward, terminated) == (0, True)
                resets += 1
                continue
            expected = observation, *env.step(action)[:4]
            np.testing.assert_equal((before, after, reward, terminated, truncated), expected)
            observation = env.reset()[0] if terminated or truncated else expected[1]
            ends += int(terminated or truncated)
        assert ends >= 3
        assert resets in ((ends - 1, ends) if mode is AutoresetMode.NEXT_STEP else (0,))


def test_a_reset_row_is_no_transition_and_reaches_no_target():
    envs = gym.make_vec("FrozenLake-v1", 1, desc=["SG"], is_slippery=False)
    rollout = Collector(envs).collect(lambda _: [2], steps=3)
    values = np.array([0.25, 100.0])
    advantages = gae(
        rollout.rewards,
        values[rollout.observations],
        values[rollout.next_observations],
        rollout.terminated,
        rollout.truncated,
        gamma=0.5,
        lam=1,
    )
    assert advantages[rollout.real].tolist() == [0.75, 0.75]


@every_mode
def test_the_mode_is_not_that_of_an_environment_made_later(mode):
    made = {
        each: gym.vector.SyncVectorEnv([MAKERS["tuple"]], autoreset_mode=each)
        for each in AutoresetMode
    }
    rollout = Collector(made[mode]).collect(lambda _: [0], steps=4)
    assert rollout.real.sum() == (2 if mode is AutoresetMode.NEXT_STEP else 4)


def test_actions_are_copied_from_a_reused_buffer():
    collector, actions = Collector(gym.make_vec("CartPole-v1", 2)), np.zeros(2, int)
    collector.step(actions)
    actions[:] = 1
    collector.step(actions)
    assert collector.take().actions.tolist() == [[0, 0], [1, 1]]


def test_misuse_is_refused():
    with pytest.raises(InputError, match="vector environment"):
        Collector(gym.make("CartPole-v1"))
    collector = Collector(gym.make_vec("CartPole-v1", 1))
    with pytest.raises(InputError, match="no step to take"):
        collector.take()
    with pytest.raises(InputError, match="steps must be at least 1"):
        collector.collect(lambda _: [0], steps=0)

"""Each deep example learns in a short seeded run."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import tdkit as td

torch = pytest.importorskip("torch")

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def mean_return(task, policy, episodes=10):
    env, total = gym.make(task), 0.0
    for seed in range(episodes):
        (observation, _), over = env.reset(seed=seed), False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(policy(observation[None])[0])
            total, over = total + reward, terminated or truncated
    return total / episodes


# Rounding differs between processors and changes a run, so the bars lie well below the goals.
@pytest.mark.parametrize(
    ("name", "steps", "bar"), [("dqn", 30_720, 200), ("ppo", 49_152, 250), ("sac", 19_200, -500)]
)
def test_a_short_run_makes_progress(name, steps, bar):
    script = example(name)
    policy, scores = script.main(seed=0, steps=steps)
    assert scores[0] < bar < scores[max(scores)]
    assert mean_return(script.TASK, policy) > bar


@pytest.mark.parametrize("name", ["dqn", "ppo", "sac"])
def test_a_seed_repeats_its_run(name):
    script = example(name)
    first, again, other = (script.main(seed, script.EVALUATE_EVERY)[1] for seed in (1, 1, 2))
    assert first == again != other


def test_dqn_targets_equal_a_walk_along_each_window():
    dqn = example("dqn")
    torch.manual_seed(0)
    envs = gym.make_vec(dqn.TASK, dqn.ENVS, max_episode_steps=15)
    spaces = envs.single_observation_space, envs.single_action_space
    agent = dqn.DQN(*spaces, np.random.default_rng(0))
    agent.learn(td.targets.Collector(envs).collect(agent.explore, 100))
    windows = agent.replay.sample()
    assert (windows.terminated & windows.real).any()
    assert (windows.truncated & ~windows.terminated).any()
    for column, target in enumerate(agent.targets(windows)):
        window = td.targets.Rollout(*(tensor[:, column] for tensor in windows))
        last = min([*np.flatnonzero(window.terminated | window.truncated), dqn.N - 1])
        assert window.real[: last + 1].all()
        assert torch.equal(window.observations[1 : last + 1], window.next_observations[:last])
        expected = sum(dqn.GAMMA**t * window.rewards[t].item() for t in range(last + 1))
        if not window.terminated[last]:
            reached = window.next_observations[last]
            value = agent.q_target(reached)[agent.q(reached).argmax()].item()
            expected += dqn.GAMMA ** (last + 1) * value
        assert target.item() == pytest.approx(expected, rel=1e-4)

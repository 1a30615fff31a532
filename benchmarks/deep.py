"""The deep examples on five seeds, and Stable-Baselines3's DQN, each on one thread.

    python benchmarks/deep.py [dqn] [ppo] [sac] [stable_baselines3]

It needs PyTorch, and `stable-baselines3` for the last section. TDKIT_SEEDS lists the seeds, and the
peer takes the first. An example's time includes the evaluations that decide when it stops.
"""

import contextlib
import io
import os
import runpy
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from timing import run_sections

EXAMPLES = Path(__file__).parents[1] / "examples"
SEEDS = [int(seed) for seed in os.environ.get("TDKIT_SEEDS", "201 202 203 204 205").split()]
EPISODES = 100
# RL Baselines3 Zoo's settings for CartPole-v1.
ZOO_STEPS = 50_000
ZOO = {
    "learning_rate": 2.3e-3,
    "batch_size": 64,
    "buffer_size": 100_000,
    "learning_starts": 1000,
    "gamma": 0.99,
    "target_update_interval": 10,
    "train_freq": 256,
    "gradient_steps": 128,
    "exploration_fraction": 0.16,
    "exploration_final_eps": 0.04,
    "policy_kwargs": {"net_arch": [256, 256]},
}


def confirm(task, policy, seed):
    """The mean return on episodes that played no part in training or in stopping it."""
    envs = gym.make_vec(task, EPISODES, vectorization_mode="sync")
    observations, _ = envs.reset(seed=2**32 + seed * EPISODES)  # above any seed an example draws
    returns, over = np.zeros(EPISODES), np.zeros(EPISODES, bool)
    while not over.all():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        returns[~over] += rewards[~over]
        over |= terminated | truncated
    return returns.mean()


def timed(work):
    """The result, and the times that it took."""
    wall, cpu = time.perf_counter(), time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        result = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return result, f"{wall:5.1f} s wall, {cpu:5.1f} s CPU"


def measure(name):
    example, reached = runpy.run_path(str(EXAMPLES / f"{name}.py")), 0
    for seed in SEEDS:
        (policy, scores), times = timed(partial(example["main"], seed))
        steps, confirmed = max(scores), confirm(example["TASK"], policy, seed)
        reached += min(scores[steps], confirmed) >= example["GOAL"]
        print(
            f"seed {seed}: {steps:>7,} steps, {times}, "
            f"stopped at {scores[steps]:.1f}, confirmed {confirmed:.1f}",
            flush=True,
        )
    print(f"{reached} of {len(SEEDS)} seeds reached {example['GOAL']}")


def dqn():
    """examples/dqn.py on CartPole-v1"""
    measure("dqn")


def ppo():
    """examples/ppo.py on CartPole-v1"""
    measure("ppo")


def sac():
    """examples/sac.py on Pendulum-v1"""
    measure("sac")


def stable_baselines3():
    """its DQN on CartPole-v1, with the Zoo's settings"""
    from stable_baselines3 import DQN

    task, seed = "CartPole-v1", SEEDS[0]
    model = DQN("MlpPolicy", gym.make(task), seed=seed, device="cpu", **ZOO)
    _, times = timed(partial(model.learn, ZOO_STEPS))
    confirmed = confirm(task, lambda seen: model.predict(seen, deterministic=True)[0], seed)
    print(f"seed {seed}: {model.num_timesteps:>7,} steps, {times}, confirmed {confirmed:.1f}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_sections(dqn, ppo, sac, stable_baselines3)

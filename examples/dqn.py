"""DQN on CartPole, with replay, a target network, and double n-step targets.

Run it with `python examples/dqn.py [seed] [steps]`. It needs PyTorch.
"""

import copy
import sys

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import tdkit as td

TASK, GOAL, EPISODES = "CartPole-v1", 475, 100
STEPS, EVALUATE_EVERY = 204_800, 5120
ENVS, ROLLOUT = 16, 16  # environments, and the steps of each between spells of learning
UPDATES, BATCH = 16, 128  # in each spell
CAPACITY = 100_000  # steps in the replay
GAMMA, N = 0.995, 10  # N is at most ROLLOUT, so that the first rollout holds a whole window
ALPHA, TAU = 2e-3, 0.2  # step sizes of the network and of its target
EPSILON, EXPLORATION = 0.05, 10_000  # epsilon falls from 1 to this, over so many steps
WIDTH = 64


class Replay:
    """The latest steps, in time order so that an n-step window is a run of rows."""

    def __init__(self, rng):
        self.rng, self.kept, self.starts = rng, None, None

    def add(self, rollout):
        if self.kept is not None:
            pairs = zip(self.kept, rollout, strict=True)
            rollout = td.targets.Rollout(*(np.concatenate(p)[-CAPACITY // ENVS :] for p in pairs))
        self.kept = rollout
        # A row that only resets an environment starts no window, nor does one too near the end.
        self.starts = np.flatnonzero(rollout.real[: len(rollout.real) - N + 1])

    def sample(self):
        """Tensors of shape (N, BATCH, ...). A window may run past the end of its episode."""
        at = self.rng.choice(self.starts, BATCH) + ENVS * np.arange(N)[:, None]
        flat = (array.reshape(-1, *array.shape[2:]) for array in self.kept)
        return td.targets.Rollout(*(torch.from_numpy(array.take(at, axis=0)) for array in flat))


class DQN:
    def __init__(self, observation_space, action_space, rng):
        self.q = nn.Sequential(
            nn.Linear(observation_space.shape[0], WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, action_space.n),
        )
        self.q_target = copy.deepcopy(self.q)
        self.optimizer = torch.optim.Adam(self.q.parameters(), ALPHA, fused=True)
        self.replay, self.rng = Replay(rng), rng
        self.actions, self.steps = action_space.n, 0

    @torch.no_grad()
    def greedy(self, observations):
        return self.q(torch.from_numpy(observations)).argmax(-1).numpy()

    def explore(self, observations):
        epsilon = np.interp(self.steps, [0, EXPLORATION], [1, EPSILON])
        at_random = self.rng.integers(self.actions, size=ENVS)
        return np.where(self.rng.random(ENVS) < epsilon, at_random, self.greedy(observations))

    @torch.no_grad()
    def targets(self, windows):
        """The n-step return from each window's first row, which stops where its episode does."""
        reached = windows.next_observations
        next_values = td.targets.double_value(self.q(reached), self.q_target(reached))
        return td.targets.n_step_return(
            windows.rewards.float(),
            next_values,
            windows.terminated,
            windows.truncated,
            gamma=GAMMA,
            n=N,
        )[0]

    def learn(self, rollout):
        self.replay.add(rollout)
        self.steps += rollout.real.size
        for _ in range(UPDATES):
            windows = self.replay.sample()
            q = self.q(windows.observations[0])[torch.arange(BATCH), windows.actions[0]]
            # Falls are rare and their errors large, so the loss is squared and not clipped.
            loss = nn.functional.mse_loss(q, self.targets(windows))
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            for old, new in zip(self.q_target.parameters(), self.q.parameters(), strict=True):
                old.detach().lerp_(new.detach(), TAU)


def evaluate(policy, seed):
    """The returns of fresh episodes, one from each environment."""
    envs = gym.make_vec(TASK, EPISODES)
    observations, _ = envs.reset(seed=seed)
    returns, playing = np.zeros(EPISODES), np.ones(EPISODES, bool)
    while playing.any():
        observations, rewards, terminated, truncated, _ = envs.step(policy(observations))
        returns += rewards * playing
        playing &= ~(terminated | truncated)
    return returns


def main(seed=0, steps=STEPS):
    """Train until the goal or `steps`. Gives the greedy policy, and its mean return by step."""
    torch.set_num_threads(1)  # networks this small gain nothing from threads
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    envs = gym.make_vec(TASK, ENVS)
    collector = td.targets.Collector(envs, seed=int(rng.integers(2**31)))
    agent, scores = DQN(envs.single_observation_space, envs.single_action_space, rng), {}
    for step in range(0, steps + 1, EVALUATE_EVERY):
        while agent.steps < step:
            agent.learn(collector.collect(agent.explore, ROLLOUT))
        returns = evaluate(agent.greedy, seed=int(rng.integers(2**31)))
        scores[step] = returns.mean()
        print(f"step {step:>7,}: mean return {returns.mean():.1f}")
        # Without a margin, the first lucky evaluation would end the run.
        if returns.mean() - 4 * returns.std() / np.sqrt(len(returns)) >= GOAL:
            break
    return agent.greedy, scores


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

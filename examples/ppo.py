"""PPO on CartPole, with a clipped objective and generalised advantages.

Run it with `python examples/ppo.py [seed] [steps]`. It needs PyTorch.
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import tdkit as td

TASK, GOAL, EPISODES = "CartPole-v1", 475, 100
STEPS, EVALUATE_EVERY = 409_600, 8192
ENVS, ROLLOUT = 32, 64  # environments, and the steps of each between spells of learning
EPOCHS, BATCHES = 8, 4  # passes over a rollout, and updates in each pass
GAMMA, LAM = 0.98, 0.9
ALPHA = 2e-3
CLIP = 0.2  # how far from 1 a probability ratio can go and still be rewarded
ENTROPY = 0.01  # the weight of the bonus that keeps the policy exploring
WIDTH = 64


def network(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.Tanh(),
        nn.Linear(WIDTH, WIDTH),
        nn.Tanh(),
        nn.Linear(WIDTH, outputs),
    )


class PPO:
    def __init__(self, observation_space, action_space, rng):
        # With no layer shared, the critic's large errors cannot drown the actor's gradient.
        self.actor = network(observation_space.shape[0], action_space.n)
        self.critic = network(observation_space.shape[0], 1)
        weights = [*self.actor.parameters(), *self.critic.parameters()]
        self.optimizer = torch.optim.Adam(weights, ALPHA, fused=True)
        self.rng, self.steps = rng, 0

    def policy(self, observations):
        return torch.distributions.Categorical(logits=self.actor(observations), validate_args=False)

    def value(self, observations):
        # Returns reach 1 / (1 - gamma), and a network learns outputs near 1 sooner.
        return self.critic(observations).squeeze(-1) / (1 - GAMMA)

    @torch.no_grad()
    def greedy(self, observations):
        return self.actor(torch.from_numpy(observations)).argmax(-1).numpy()

    @torch.no_grad()
    def explore(self, observations):
        return self.policy(torch.from_numpy(observations)).sample().numpy()

    @torch.no_grad()
    def prepare(self, rollout):
        """For each real step: its observation, action, log probability, advantage and return."""
        rollout = td.targets.Rollout(*map(torch.from_numpy, rollout))
        values = self.value(rollout.observations)
        advantages = td.targets.gae(
            rollout.rewards.float(),
            values,
            self.value(rollout.next_observations),
            rollout.terminated,
            rollout.truncated,
            gamma=GAMMA,
            lam=LAM,
        )
        log_probs = self.policy(rollout.observations).log_prob(rollout.actions)
        columns = rollout.observations, rollout.actions, log_probs, advantages, advantages + values
        # Rows that only reset an environment are dropped after the recursion, which needs the grid.
        return [column[rollout.real] for column in columns]

    def loss(self, observations, actions, old_log_probs, advantages, returns):
        policy = self.policy(observations)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratios = (policy.log_prob(actions) - old_log_probs).exp()
        gain = torch.minimum(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
        value_loss = nn.functional.mse_loss(self.value(observations), returns)
        return value_loss - gain.mean() - ENTROPY * policy.entropy().mean()

    def learn(self, rollout):
        self.steps += rollout.real.size
        columns = self.prepare(rollout)
        for _ in range(EPOCHS):
            order = torch.from_numpy(self.rng.permutation(len(columns[0])))
            for batch in order.tensor_split(BATCHES):
                self.optimizer.zero_grad()
                self.loss(*(column[batch] for column in columns)).backward()
                self.optimizer.step()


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
    agent, scores = PPO(envs.single_observation_space, envs.single_action_space, rng), {}
    for step in range(0, steps + 1, EVALUATE_EVERY):
        while agent.steps < step:
            agent.learn(collector.collect(agent.explore, ROLLOUT))
        returns = evaluate(agent.greedy, seed=int(rng.integers(2**31)))
        scores[step] = returns.mean()
        print(f"step {step:>7,}: mean return {returns.mean():.1f}")
        # Without a margin, the first lucky evaluation would end the run.
        if returns.mean() - 2 * returns.std() / np.sqrt(len(returns)) >= GOAL:
            break
    return agent.greedy, scores


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

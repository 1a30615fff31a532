"""SAC on Pendulum, with two critics, soft one-step targets and a learned temperature.

Run it with `python examples/sac.py [seed] [steps]`. It needs PyTorch.
"""

import copy
import math
import sys

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import tdkit as td

TASK, GOAL, EPISODES = "Pendulum-v1", -200, 50
STEPS, EVALUATE_EVERY = 64_000, 3200
ENVS, ROLLOUT = 16, 10  # environments, and the steps of each between spells of learning
UPDATES, BATCH = 32, 128  # in each spell
GAMMA = 0.98
ALPHA, TAU = 3e-3, 0.05  # step sizes of the networks and of the critics' targets
TEMPERATURE = 0.2  # at the start
WIDTH = 64


def network(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, outputs),
    )


def action_values(critics, observations, actions):
    """One row for each critic."""
    inputs = torch.cat([observations, actions], -1)
    return torch.stack([critic(inputs).squeeze(-1) for critic in critics])


class SAC:
    def __init__(self, observation_space, action_space, rng):
        (inputs,), (outputs,) = observation_space.shape, action_space.shape
        self.actor = network(inputs, 2 * outputs)
        self.critics = nn.ModuleList(network(inputs + outputs, 1) for _ in range(2))
        self.critic_targets = copy.deepcopy(self.critics)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(TEMPERATURE)))
        self.actor_weights = [*self.actor.parameters(), self.log_temperature]
        self.actor_optimizer = torch.optim.Adam(self.actor_weights, ALPHA, fused=True)
        self.critic_optimizer = torch.optim.Adam(self.critics.parameters(), ALPHA, fused=True)
        self.limit, self.entropy_goal = torch.tensor(action_space.high), -outputs
        self.replay, self.rng, self.steps = None, rng, 0

    def sample(self, observations):
        """Actions within the limit, and their log densities before they are scaled to it."""
        mean, log_std = self.actor(observations).chunk(2, -1)
        log_std, noise = log_std.clamp(-5, 2), torch.randn_like(mean)
        raw = mean + log_std.exp() * noise
        # This is ln(1 - tanh^2), in a form that stays finite where tanh rounds to 1.
        log_slope = 2 * (math.log(2) - torch.logaddexp(raw, -raw))
        log_probs = -0.5 * (noise.square() + math.log(math.tau)) - log_std - log_slope
        return self.limit * raw.tanh(), log_probs.sum(-1)

    @torch.no_grad()
    def greedy(self, observations):
        mean, _ = self.actor(torch.from_numpy(observations)).chunk(2, -1)
        return (self.limit * mean.tanh()).numpy()

    @torch.no_grad()
    def explore(self, observations):
        return self.sample(torch.from_numpy(observations))[0].numpy()

    @torch.no_grad()
    def targets(self, batch):
        """Pendulum's episodes end only at a time limit, so even their last steps bootstrap."""
        actions, log_probs = self.sample(batch.next_observations)
        q = action_values(self.critic_targets, batch.next_observations, actions).amin(0)
        next_values = td.targets.soft_value(q, log_probs, self.log_temperature.exp())
        # With n = 1 no step reads another, so the batch need not be in time order.
        return td.targets.n_step_return(
            batch.rewards.float(), next_values, batch.terminated, batch.truncated, gamma=GAMMA, n=1
        )

    def update(self, batch):
        q = action_values(self.critics, batch.observations, batch.actions)
        self.critic_optimizer.zero_grad()
        (q - self.targets(batch)).square().mean().backward()
        self.critic_optimizer.step()

        # Targets carry no gradient, so the actor's soft value is written out.
        actions, log_probs = self.sample(batch.observations)
        q = action_values(self.critics, batch.observations, actions).amin(0)
        actor_loss = (self.log_temperature.detach().exp() * log_probs - q).mean()
        spare_entropy = -log_probs.detach().mean() - self.entropy_goal
        self.actor_optimizer.zero_grad()
        (actor_loss + self.log_temperature * spare_entropy).backward(inputs=self.actor_weights)
        self.actor_optimizer.step()

        pairs = zip(self.critic_targets.parameters(), self.critics.parameters(), strict=True)
        for old, new in pairs:
            old.detach().lerp_(new.detach(), TAU)

    def learn(self, rollout):
        self.steps += rollout.real.size
        columns = [torch.from_numpy(array[rollout.real]) for array in rollout]
        if self.replay is not None:  # a run is short enough to keep every step
            columns = [torch.cat(pair) for pair in zip(self.replay, columns, strict=True)]
        self.replay = columns
        for at in torch.from_numpy(self.rng.integers(len(columns[0]), size=(UPDATES, BATCH))):
            self.update(td.targets.Rollout(*(column[at] for column in columns)))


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
    agent, scores = SAC(envs.single_observation_space, envs.single_action_space, rng), {}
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

"""Small dense MDPs whose policies' true values come from NumPy alone, and logs drawn from them."""

from dataclasses import dataclass, replace

import gymnasium
import numpy as np
import pandas as pd

import tdkit as td

COLUMNS = (
    "episode",
    "step",
    "state",
    "action",
    "reward",
    "next_state",
    "terminated",
    "action_prob",
)


@dataclass(frozen=True)
class World:
    """Every episode starts in state 0. Column S of `P[s, a]` and `R[s, a]` is the end."""

    P: np.ndarray
    R: np.ndarray
    noise: float = 0.0
    gamma: float = 1.0
    limit: int = 1000
    horizon: int | None = None

    def q(self, policy=None):
        """A policy's action values, or the optimal ones. Endless loops count 4,096 steps."""
        reward, v = (self.P * self.R).sum(axis=2), np.zeros(len(self.P))
        if policy is not None and policy.all() and not self.horizon:  # then no loop is endless
            moves = self.gamma * np.einsum("sa,sat->st", policy, self.P[:, :, :-1])
            v = np.linalg.solve(np.eye(len(v)) - moves, (policy * reward).sum(axis=1))
        for _ in range(self.horizon or 4096):
            q, before = reward + self.gamma * self.P[:, :, :-1] @ v, v
            v = q.max(axis=1) if policy is None else (policy * q).sum(axis=1)
            if np.abs(v - before).max() < 1e-11:
                break
        return q

    def value(self, policy):
        return float(self.q(policy)[0] @ policy[0])

    def near_optimal(self, epsilon):
        actions = self.P.shape[1]
        return (1 - epsilon) * np.eye(actions)[self.q().argmax(axis=1)] + epsilon / actions

    def habitual(self, epsilon, seed):
        """As `near_optimal`, but around actions that were picked at random."""
        states, actions = self.P.shape[:2]
        habits = np.random.default_rng(seed).integers(actions, size=states)
        return (1 - epsilon) * np.eye(actions)[habits] + epsilon / actions

    def log(self, policy, episodes, seed):
        rng, parts = np.random.default_rng(seed), []
        episode, state = np.arange(episodes), np.zeros(episodes, int)
        for step in range(self.limit):
            action = _draw(rng, policy[state])
            reached = _draw(rng, self.P[state, action])
            reward = self.R[state, action, reached] + self.noise * rng.normal(size=len(state))
            ended = reached == len(self.P)
            steps = np.full(len(state), step)
            parts.append(
                (episode, steps, state, action, reward, reached, ended, policy[state, action])
            )
            episode, state = episode[~ended], reached[~ended]
            if not len(state):
                break
        return pd.DataFrame(
            dict(zip(COLUMNS, map(np.concatenate, zip(*parts, strict=True)), strict=True))
        )

    def fit(self, policy, episodes, seed):
        return td.fit(
            self.log(policy, episodes, seed), gamma=self.gamma, horizon=self.horizon, lam=0
        )


def _draw(rng, chances):
    return (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)


def followed(table, logging):
    """A policy table as probabilities. The logging policy acts where the table is silent."""
    policy = logging.copy()
    policy[table.state.astype(int)] = np.eye(logging.shape[1])[table.action.astype(int)]
    return policy


def tangle(states=12, actions=3, ending=0.15, **options):
    """Random moves and noisy rewards."""
    rng = np.random.default_rng(5)
    P = rng.dirichlet(np.full(states, 0.3), (states, actions)) * (1 - ending)
    P = np.concatenate([P, np.full((states, actions, 1), ending)], axis=2)
    return World(P, rng.normal(size=(states, actions, 1)) + np.zeros_like(P), 1.0, **options)


def corridor(states=6, slip=0.1, cost=1.0, prize=0.0, **options):
    """Go left, stay or go right, to the end. Most deterministic policies never arrive."""
    P = np.zeros((states, 3, states + 1))
    for state in range(states):
        for action, move in enumerate((-1, 0, 1)):
            P[state, action, max(state + move, 0)] += 1 - slip
            P[state, action, state] += slip
    R = np.full(P.shape, -cost)
    R[:, :, -1] += prize
    return World(P, R, **options)


def gamble(states=20, actions=4):
    """Nothing is paid until the end, and then 0 or 1."""
    rng, world = np.random.default_rng(7), tangle(states, actions, 0.2)
    P = np.zeros((states + 1, actions, states + 2))
    wins = rng.uniform(0.4, 1, (states, actions))
    P[:states, :, :states] = world.P[:, :, :-1]
    P[:states, :, states], P[:states, :, -1] = 0.2 * wins, 0.2 * (1 - wins)
    P[states, :, -1] = 1
    R = np.zeros_like(P)
    R[states] = 1
    return World(P, R)


def lake(**options):
    """Gymnasium's slippery 8x8 lake, where a random walk finds the prize once in 500 episodes."""
    table = gymnasium.make("FrozenLake8x8-v1").unwrapped.P
    P, paid = np.zeros((2, 64, 4, 65))
    for state, action in np.ndindex(64, 4):
        for chance, reached, reward, ended in table[state][action]:
            P[state, action, -1 if ended else reached] += chance
            paid[state, action, -1 if ended else reached] += chance * reward
    return World(P, paid / np.maximum(P, 1e-9), **options)


WORLDS = {
    "noisy rewards": tangle(),
    "cut off at 4 steps": tangle(limit=4),
    "never ends, gamma 0.9": tangle(ending=0.0, gamma=0.9, limit=15),
    "horizon 5": tangle(limit=8, horizon=5),
    "win or lose": gamble(),
    "costs, with loops": corridor(),
    "prize, with loops": corridor(cost=0.0, prize=1.0),
    "prize, loops, gamma 0.95": replace(corridor(cost=0.0, prize=1.0), gamma=0.95, limit=30),
}

"""Small random tasks as tables of outcomes, and an environment that steps through such a table."""

import gymnasium as gym
import numpy as np

from textbook.experience import ACTIONS, LEGAL, STATES


def random_outcomes(seed, ending=0.2):
    """Three outcomes for each legal action, and one more that ends the episode."""
    rng = np.random.default_rng(seed)

    def outcomes():
        chances = rng.dirichlet([3, 3, 3]) * (1 - ending)
        onward = [(p, int(rng.integers(STATES)), rng.uniform(-1, 1), False) for p in chances]
        return onward + ([(ending, 0, rng.uniform(-1, 1), True)] if ending else [])

    return [[outcomes() if legal else [] for legal in row] for row in LEGAL]


def certain_outcomes(seed):
    """One outcome for each legal action, with self-loops and two ways to end."""
    rng = np.random.default_rng(seed)
    moves = [[1, 0, 2], [3, None, 0], [None, 4, 2], [0, 1, None], [None, 3, None]]
    endings = {(3, 1), (2, 2)}
    return [
        [
            [(1.0, moves[s][a], rng.normal(), (s, a) in endings)] if LEGAL[s, a] else []
            for a in range(ACTIONS)
        ]
        for s in range(STATES)
    ]


class TableEnv(gym.Env):
    """Starts in state 0, gives masks, and keeps a log of its steps."""

    def __init__(self, outcomes):
        self.outcomes, self.log = outcomes, []
        self.observation_space = gym.spaces.Discrete(len(outcomes))
        self.action_space = gym.spaces.Discrete(len(outcomes[0]))

    def info(self):
        return {"action_mask": np.array([bool(o) for o in self.outcomes[self.state]], np.int8)}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return self.state, self.info()

    def step(self, action):
        state, listed = self.state, self.outcomes[self.state][action]
        drawn = self.np_random.choice(len(listed), p=[o[0] for o in listed]) if listed[1:] else 0
        _, self.state, reward, terminated = listed[drawn]
        self.log.append((state, action, reward, self.state, terminated))
        return self.state, reward, terminated, False, self.info()

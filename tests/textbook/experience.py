"""Random episodes that come from no task in particular."""

from collections import Counter
from typing import NamedTuple

import numpy as np

LEGAL = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 1], [1, 1, 0], [0, 1, 0]], bool)
STATES, ACTIONS = LEGAL.shape
LENGTHS = (6, 1, 2, 45, 3, 1, 30, 4, 2, 9)


class Step(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    terminated: bool
    truncated: bool
    cell: int | tuple[int, int] = 0
    alpha: float = 0.0
    rho: float = 1.0


def random_episodes(seed, lengths=LENGTHS):
    """Episodes with self-loops, which end by termination, truncation and both, in turn."""
    rng = np.random.default_rng(seed)
    episodes = []
    for number, length in enumerate(lengths):
        states = [int(rng.integers(STATES))]
        for _ in range(length):
            states.append(states[-1] if rng.random() < 0.25 else int(rng.integers(STATES)))
        actions = [int(rng.choice(np.flatnonzero(LEGAL[state]))) for state in states]
        ending = [(True, False), (False, True), (True, True)][(number + seed) % 3]
        episode = []
        for t in range(length):
            flags = ending if t == length - 1 else (False, False)
            onward = states[t + 1], actions[t + 1]
            episode.append(Step(states[t], actions[t], rng.normal(), *onward, *flags))
        episodes.append(episode)
    return episodes


def random_policy(seed):
    """Probabilities that favour no legal action by more than two to one."""
    odds = np.random.default_rng(seed).uniform(1, 2, LEGAL.shape) * LEGAL
    return odds / odds.sum(axis=1, keepdims=True)


def annotated(episodes, rate, *, control, ratios=None, first_visit=False):
    """The episodes with each step's cell, its ratio, and alpha = rate(steps before, visit)."""
    visits, steps = Counter(), 0
    for episode in episodes:
        seen, notes = set(), []
        for step in episode:
            cell = (step.state, step.action) if control else step.state
            visits[cell] += not (first_visit and cell in seen)
            seen.add(cell)
            rho = 1.0 if ratios is None else ratios[step.state, step.action]
            notes.append(step._replace(cell=cell, alpha=rate(steps, visits[cell]), rho=rho))
            steps += 1
        yield notes

"""Methods with dense eligibility traces (chapter 12, and section 13.5)."""

import numpy as np

from textbook.experience import LEGAL
from textbook.policies import greedy, softmax
from textbook.targets import state_value


def traces(table, episode, gamma, target, lam, trace="accumulating", watkins=False, offline=False):
    """Equations 12.5 to 12.7, 12.11 and 12.12, with each visit's step size inside its trace."""
    read, z = table.copy() if offline else table, np.zeros_like(table)
    for step in episode:
        delta = step.reward + gamma * target(read, step) - read[step.cell]
        if watkins and not greedy(read[step.state], LEGAL[step.state])[step.action]:
            z[:] = 0
        z *= gamma * lam
        kept = {"accumulating": 1, "replacing": 0, "dutch": 1 - step.alpha}[trace]
        z[step.cell] = kept * z[step.cell] + step.alpha
        z *= step.rho
        table += delta * z


def actor_critic(v, h, episode, gamma, lam, actor_alpha):
    """The episodic actor-critic with traces, less its factor of gamma^t."""
    z_v, z_h = np.zeros_like(v), np.zeros_like(h)
    for step in episode:
        delta = step.reward + gamma * state_value(v, step) - v[step.state]
        z_v *= gamma * lam
        z_v[step.state] += 1
        z_h *= gamma * lam
        z_h[step.state] -= softmax(1.0)(h[step.state], LEGAL[step.state])
        z_h[step.state, step.action] += 1
        v += step.alpha * delta * z_v
        h += actor_alpha * delta * z_h

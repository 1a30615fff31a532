"""Linear methods with dense vectors (chapters 9 to 12).

`x[step.cell]` is a feature vector, and `w` is changed in place. `onward(w, step)` is what the
state that a step reached is worth.
"""

import numpy as np

from textbook.forward import discounted, mixed


def traces(w, x, episode, gamma, onward, lam, replacing=False):
    """Equations 12.5 to 12.7 and 12.12, with the ratio of 12.25."""
    z = np.zeros_like(w)
    for step in episode:
        delta = step.reward + gamma * onward(w, step) - w @ x[step.cell]
        z = gamma * lam * z
        z = step.rho * (np.where(x[step.cell] == 1, 1, z) if replacing else z + x[step.cell])
        w += step.alpha * delta * z


def n_step(w, x, episode, gamma, onward, n):
    """Equations 9.15 and 9.16."""
    for t, step in enumerate(episode):
        steps = episode[t : t + n]
        total = discounted(steps, gamma, onward(w, steps[-1]))
        w += step.alpha * (total - w @ x[step.cell]) * x[step.cell]


def online_lambda_return(w, x, episode, gamma, onward, lam):
    """Section 12.4: after each step, redo all of the episode's updates with the longer horizon."""
    first, values = w.copy(), []
    for horizon, newest in enumerate(episode, 1):
        values.append(onward(w, newest))
        w[:] = first
        for t, step in enumerate(episode[:horizon]):
            total = mixed(episode[t:horizon], values[t:], gamma, lam)
            w += step.alpha * (total - w @ x[step.cell]) * x[step.cell]


def gradient_td(w, v, x, episode, gamma, lam, beta):
    """GTD(lambda) of section 12.11, with rho on both terms of v's update as in section 11.7."""
    z = np.zeros_like(w)
    for step in episode:
        here, there = x[step.state], x[step.next_state] * (not step.terminated)
        delta = step.reward + gamma * w @ there - w @ here
        z = step.rho * (gamma * lam * z + here)
        w += step.alpha * (delta * z - gamma * (1 - lam) * (z @ v) * there)
        v += beta * (delta * z - step.rho * (v @ here) * here)


def least_squares(first, x, episodes, gamma, lam, ridge):
    """Equations 9.20 and 9.21 with traces, solved directly."""
    a, b = ridge * np.eye(len(first)), ridge * first
    for episode in episodes:
        z = np.zeros_like(first)
        for step in episode:
            here, there = x[step.state], x[step.next_state] * (not step.terminated)
            z = step.rho * (gamma * lam * z + here)
            a, b = a + np.outer(z, here - gamma * there), b + z * step.reward
    return np.linalg.solve(a, b)

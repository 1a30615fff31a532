"""Methods that move a value towards a return (chapters 5 to 7, and sections 12.1 to 12.4)."""

import math

from textbook.experience import LEGAL
from textbook.policies import greedy


def discounted(steps, gamma, last_value):
    rewards = sum(gamma**k * step.reward for k, step in enumerate(steps))
    return rewards + gamma ** len(steps) * last_value


def mixed(steps, values, gamma, lam):
    """Equation 12.9: every n-step return that `steps` allows; `values[n - 1]` ends the nth."""
    total, rewards = 0.0, 0.0
    for n, (step, value) in enumerate(zip(steps, values, strict=True), 1):
        rewards += gamma ** (n - 1) * step.reward
        weight = lam ** (n - 1) * (1 if n == len(steps) else 1 - lam)
        total += weight * (rewards + gamma**n * value)
    return total


def towards(make_return):
    """The method that updates each step in order, towards `make_return` of the next n steps."""

    def method(table, episode, gamma, n=None, offline=False, **settings):
        read = table.copy() if offline else table
        for t, step in enumerate(episode):
            target = make_return(read, episode[t : n and t + n], gamma, **settings)
            table[step.cell] += step.alpha * (target - read[step.cell])

    return method


@towards
def n_step(table, steps, gamma, target):
    """Equations 7.1, 7.4 and 7.7."""
    return discounted(steps, gamma, target(table, steps[-1]))


@towards
def lambda_return(table, steps, gamma, target, lam):
    """Equation 12.3."""
    return mixed(steps, [target(table, step) for step in steps], gamma, lam)


@towards
def per_decision(v, steps, gamma, target, lam=1.0):
    """Equations 7.13 and 12.22: importance sampling with control variates."""
    total = target(v, steps[-1])
    for step in reversed(steps):
        onward = step.reward + gamma * ((1 - lam) * target(v, step) + lam * total)
        total = step.rho * onward + (1 - step.rho) * v[step.state]
    return total


@towards
def tree_backup(q, steps, gamma, target):
    """Equation 7.16, for the greedy policy."""
    total = steps[-1].reward + gamma * target(q, steps[-1])
    for step in reversed(steps[:-1]):
        leaves = q[step.next_state].copy()
        chances = greedy(leaves, LEGAL[step.next_state])
        leaves[step.next_action] = total
        total = step.reward + gamma * chances @ leaves
    return total


def monte_carlo(table, episode, gamma, target, first_visit=False):
    """Equation 6.1, in time order. A truncated return ends with an estimate."""
    last_value, cells = target(table, episode[-1]), [step.cell for step in episode]
    for t, step in enumerate(episode):
        if not (first_visit and step.cell in cells[:t]):
            total = discounted(episode[t:], gamma, last_value)
            table[step.cell] += step.alpha * (total - table[step.cell])


def weighted_importance_sampling(episodes, gamma, state, first_visit):
    """Equation 5.6, for episodes that terminate."""
    above = below = 0.0
    for episode in episodes:
        times = [t for t, step in enumerate(episode) if step.state == state]
        for t in times[: 1 if first_visit else None]:
            weight = math.prod(step.rho for step in episode[t:])
            above += weight * discounted(episode[t:], gamma, 0.0)
            below += weight
    return above / below


def online_lambda_return(table, episode, gamma, target, lam, watkins=False):
    """Section 12.4: after each step, redo all of the episode's updates with the longer horizon."""
    first, values, cuts = table.copy(), [], []
    for horizon, newest in enumerate(episode, 1):
        values.append(target(table, newest))
        if watkins and not greedy(table[newest.state], LEGAL[newest.state])[newest.action]:
            cuts.append(horizon - 1)
        table[:] = first
        for t, step in enumerate(episode[:horizon]):
            end = min([cut for cut in cuts if cut > t], default=horizon)
            total = mixed(episode[t:end], values[t:end], gamma, lam)
            table[step.cell] += step.alpha * (total - table[step.cell])

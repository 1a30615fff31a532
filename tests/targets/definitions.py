"""Each target as the forward sum that defines it, in plain loops. Nothing here imports tdkit.

A function takes one sequence `s` and a step `t`, and gives that step's target.
"""

import inspect
import math
from types import SimpleNamespace

import numpy as np

NUMBERS = ("rewards", "values", "q_values", "next_values", "log_ratios")
FLAGS = ("terminated", "truncated")


def rest_of_episode(s, t):
    stop = t
    while not (s.terminated[stop] or s.truncated[stop] or stop == len(s.rewards) - 1):
        stop += 1
    return range(t, stop + 1)


def next_value(s, t):
    return 0.0 if s.terminated[t] else s.next_values[t]


def td_error(s, t, gamma):
    return s.rewards[t] + gamma * next_value(s, t) - s.values[t]


def n_step_return(s, t, gamma, n):
    steps = rest_of_episode(s, t)[:n]
    paid = sum(gamma ** (k - t) * s.rewards[k] for k in steps)
    return paid + gamma ** len(steps) * next_value(s, steps[-1])


def discounted_return(s, t, gamma):
    return n_step_return(s, t, gamma, len(s.rewards))


def lambda_return(s, t, gamma, lam):
    longest = len(rest_of_episode(s, t))
    shorter = sum(lam ** (n - 1) * n_step_return(s, t, gamma, n) for n in range(1, longest))
    return (1 - lam) * shorter + lam ** (longest - 1) * discounted_return(s, t, gamma)


def gae(s, t, gamma, lam):
    return sum((gamma * lam) ** (k - t) * td_error(s, k, gamma) for k in rest_of_episode(s, t))


def clipped(s, t, most):
    return min(most, math.exp(s.log_ratios[t]))


def vtrace(s, t, gamma, lam, rho_max, c_max):
    def correction(first):
        return sum(
            math.prod(gamma * lam * clipped(s, i, c_max) for i in range(first, k))
            * clipped(s, k, rho_max)
            * td_error(s, k, gamma)
            for k in rest_of_episode(s, first)
        )

    later = correction(t + 1) if len(rest_of_episode(s, t)) > 1 else 0.0
    action_value = s.rewards[t] + gamma * (next_value(s, t) + lam * later)
    return s.values[t] + correction(t), clipped(s, t, rho_max) * (action_value - s.values[t])


def retrace(s, t, gamma, lam, c_max):
    return s.q_values[t] + sum(
        math.prod(gamma * lam * clipped(s, i, c_max) for i in range(t + 1, k + 1))
        * (s.rewards[k] + gamma * next_value(s, k) - s.q_values[k])
        for k in rest_of_episode(s, t)
    )


TARGETS = {
    target.__name__: target
    for target in (td_error, discounted_return, n_step_return, lambda_return, gae, vtrace, retrace)
}
SETTINGS = {"gamma": 0.9, "lam": 0.8, "n": 3, "rho_max": 1.5, "c_max": 1.2}


def random_steps(rng, shape, dtype=np.float64, ends=0.15):
    steps = {name: rng.normal(size=shape).astype(dtype) for name in NUMBERS}
    return steps | {name: rng.random(shape) < ends for name in FLAGS}


def call(function, steps, **settings):
    """`function` of whichever arrays and settings it takes. Its results, as a tuple."""
    offered, taken = steps | SETTINGS | settings, inspect.signature(function).parameters
    result = function(**{name: value for name, value in offered.items() if name in taken})
    return result if isinstance(result, tuple) else (result,)


def defined(name, steps, axis=0, **settings):
    """The results by definition, in float64, stacked on a new first axis."""
    by_time = {key: np.moveaxis(np.asarray(x, float), axis, -1) for key, x in steps.items()}
    *batch, length = by_time["rewards"].shape
    results = np.empty((2 if name == "vtrace" else 1, *batch, length))
    for index in np.ndindex(*batch):
        s = SimpleNamespace(**{key: x[index].tolist() for key, x in by_time.items()})
        for t in range(length):
            results[:, *index, t] = call(TARGETS[name], {"s": s, "t": t}, **settings)
    return np.moveaxis(results, -1, axis % (len(batch) + 1) + 1)

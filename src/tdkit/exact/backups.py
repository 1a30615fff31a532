"""The compiled passes over a model's outcomes.

Indices are unsigned, which spares Numba's test for a negative index in every inner loop.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

ROUNDOFF = 2.0**-53  # the largest relative error of one float64 operation


def rounding(outcomes: int) -> float:
    """A bound on the rounding error of one backup, relative to the largest value."""
    return ROUNDOFF * (outcomes + 3)


class Rows(NamedTuple):
    """A `Table` as kernels read it."""

    offsets: NDArray[np.uint32]
    next_state: NDArray[np.uint32]
    probability: Floats
    reward: Floats
    leak: Floats
    n_actions: int
    gamma: float


@kernel
def expectations(
    offsets: NDArray[np.uint64], probability: Floats, reward: Floats, expected: Floats
) -> None:
    """Write each row's expected reward, or -inf if the row is empty."""
    for row in range(len(expected)):
        total = size = 0.0
        for k in range(offsets[row], offsets[row + 1]):
            term = probability[k] * reward[k]
            total += term
            size += abs(term)
        # A fair bet must come out as exactly 0, or repeating it for ever would seem unbounded.
        if abs(total) <= 8 * ROUNDOFF * size:
            total = 0.0
        expected[row] = total if offsets[row] < offsets[row + 1] else -np.inf


@kernel
def sweep(
    rows: Rows, v: Floats, policy: Indices, margin: float, backward: bool, improve: bool
) -> float:
    """Set v(s) to max_a q(s, a) in place, state by state, and return the largest change.

    An action gives way only to one better by more than `margin`, so ties never close a loop.
    Without `improve`, only the policy's own action is backed up.
    """
    offsets, next_state, probability, reward, leak, n_actions, gamma = rows
    change = 0.0
    for turn in range(len(v)):
        state = len(v) - 1 - turn if backward else turn
        held, kept = policy[state], -np.inf
        choice, greatest = 0, -np.inf
        for action in range(0 if improve else held, n_actions if improve else held + 1):
            pair = np.uint64(state * n_actions + action)
            total = away = 0.0
            stays = False
            for k in range(offsets[pair], offsets[pair + np.uint64(1)]):
                if next_state[k] == state:
                    stays = True
                else:
                    total += probability[k] * v[next_state[k]]
                    away += probability[k]
            q = reward[pair] + gamma * total
            if stays:  # the geometric series of repeating the action until it leaves
                leaving = leak[pair] + gamma * away
                q = q / leaving if leaving > 0 else q + v[state]
            if action == held:
                kept = q
            if q > greatest:
                choice, greatest = action, q
        if greatest > kept + margin:
            policy[state], kept = choice, greatest
        if abs(kept - v[state]) > change:
            change = abs(kept - v[state])
        v[state] = kept
    return change


@kernel
def advantages(rows: Rows, high: Floats, low: Floats, advantage: Floats, noise: Floats) -> None:
    """Write q(s, a) - v(s) for v = high + low, and a bound on its rounding error.

    It sums differences of values, so the error scales with one step's reward and not with v.
    """
    offsets, next_state, probability, reward, leak, n_actions, gamma = rows
    for state in range(len(high)):
        for pair in range(state * n_actions, (state + 1) * n_actions):
            total = size = 0.0
            for k in range(offsets[pair], offsets[pair + 1]):
                reached = next_state[k]
                step = (high[reached] - high[state]) + (low[reached] - low[state])
                total += probability[k] * step
                size += probability[k] * abs(step)
            lost = leak[pair] * high[state]
            advantage[pair] = reward[pair] - lost + gamma * total
            terms = offsets[pair + 1] - offsets[pair]
            noise[pair] = ROUNDOFF * (4 * (abs(reward[pair]) + abs(lost)) + (terms + 4.0) * size)


@kernel
def rule_out(
    offsets: NDArray[Any], entering: NDArray[Any], allowed: Mask, left: Indices, stack: Indices
) -> None:
    """Disallow each pair that can enter a state with no allowed pair, until none can.

    `entering` lists the pairs that enter each state, and `left` counts each state's allowed pairs.
    """
    n_actions = len(allowed) // len(left)
    height = 0
    for state in range(len(left)):
        if left[state] == 0:
            stack[height] = state
            height += 1
    while height:
        height -= 1
        lost = stack[height]
        for k in range(offsets[lost], offsets[lost + 1]):
            pair = entering[k]
            if allowed[pair]:
                allowed[pair] = False
                left[pair // n_actions] -= 1
                if left[pair // n_actions] == 0:
                    stack[height] = pair // n_actions
                    height += 1

"""Modified policy iteration, for discounted tasks that mix fast.

With d = Tv - v, MacQueen's bounds put v* - Tv between min d and max d, times gamma / (1 - gamma).
They close as fast as the chain mixes, however near 1 gamma is. The end of an episode counts as one
more state, whose v and d are 0.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import kernel
from tdkit.compiler.machine import prefetch
from tdkit.exact.backups import Floats, Indices, Rows, rounding
from tdkit.exact.interrupt import checkpoint
from tdkit.exact.prefetching import fetch_outcomes
from tdkit.exact.table import Table
from tdkit.exact.value_iteration import Optimum

_AHEAD = 12  # pairs between asking for outcomes and reading them

_Backup = tuple[Floats, Floats]  # values before and after


class _Packed(NamedTuple):
    """Each state's chosen action, with its outcomes copied side by side so that they stream."""

    action: Indices
    slot: NDArray[np.uint64]  # where each state's room starts; it fits any of its actions
    end: NDArray[np.uint64]
    reward: Floats
    next_state: NDArray[np.uint32]
    probability: Floats


class _Ceilings(NamedTuple):
    """Adding how far values have risen to these gives upper bounds on q."""

    pair: Floats
    rival: Floats  # the highest among each state's actions that are not chosen


def extrapolate(table: Table, tol: float) -> Optimum | None:
    """The optimum within `tol`; None if the task mixes too slowly."""
    n, gamma, rows = table.n_states, table.gamma, table.rows
    policy, best, slot = np.empty(n, np.intp), np.empty(n), np.zeros(n + 1, np.uint64)
    widest = _open(rows, policy, best, slot)
    outcomes = np.empty(slot[-1], np.uint32), np.empty(slot[-1])
    packed = _Packed(np.full(n, -1), slot, np.empty(n, np.uint64), np.empty(n), *outcomes)
    ceilings = _Ceilings(table.reward.copy(), np.full(n, np.inf))
    queue = np.empty(len(table.reward), np.intp)
    ends = bool(table.ending.any())

    def highest(x: Floats) -> float:
        return float(x.max(initial=0.0 if ends else -np.inf))

    v, rise, last = np.zeros(n), 0.0, np.inf
    for turn in range(50):
        least, most = -highest(v - best), highest(best - v)
        noise = 2 * rounding(widest) * (np.abs(best).max() + abs(rise))
        error = (gamma * (most - least) + noise) / (1 - gamma)
        if error <= tol:
            level = 0.0 if ends else gamma / (1 - gamma) * (least + most) / 2
            return Optimum(best + level, policy, error)
        if not error < last and turn > 3:
            break
        # Early policies are about to change, so they are not worth evaluating closely.
        goal = max((most - least) * max(0.1 ** (turn + 1), 1e-4), tol * (1 - gamma) / 2)
        leak = float(table.leak[table.pairs(policy)].mean()) if ends else None
        evaluated = _evaluated(rows, packed, policy, leak, (v, best), goal)
        if evaluated is None:
            break
        rise += gamma * highest(evaluated[0] - v)
        (v, best), last = evaluated, error
        _challenge(rows, v, ceilings, rise, gamma * highest(v), policy, best, queue)
    return None


def _evaluated(
    rows: Rows, packed: _Packed, policy: Indices, leak: float | None, start: _Backup, goal: float
) -> _Backup | None:
    """Follow a policy from `start`, to a backup whose change is even within `goal`.

    Sweeps find the shape of the values quickly, and their level slowly. With no ends the level does
    not matter. Otherwise it is set so that the mean change is 0, given the policy's mean `leak`.
    """
    before, after, last = start[0].copy(), start[1], np.inf
    if leak is None:
        after -= after.mean()
    for turn in range(400):
        checkpoint()
        if leak is not None:
            after += (after - before).mean() * (1 - leak) / leak
        before, after = after, before
        span = _follow(rows, packed, policy, before, after)
        if span <= goal:
            return before, after
        if turn % 8 == 0:
            if not span < last / 2:
                break
            last = span
    return None


@kernel
def _open(rows: Rows, policy: Indices, best: Floats, slot: NDArray[np.uint64]) -> int:
    """The backup of v = 0. Also lays out `slot`, and returns the most outcomes of any pair."""
    widest = 0
    for state in range(len(best)):
        choice, greatest, room = 0, -np.inf, 0
        for action in range(rows.n_actions):
            pair = np.uint64(state * rows.n_actions + action)
            width = int(rows.offsets[pair + np.uint64(1)]) - int(rows.offsets[pair])
            room = width if width > room else room
            if rows.reward[pair] > greatest:
                choice, greatest = action, rows.reward[pair]
        policy[state], best[state] = choice, greatest
        slot[state + 1] = slot[state] + np.uint64(room)
        widest = room if room > widest else widest
    return widest


@kernel
def _follow(rows: Rows, packed: _Packed, policy: Indices, v: Floats, backed: Floats) -> float:
    """Write the policy's backup of v, and return the span of the change."""
    action, slot, end, reward, next_state, probability = packed
    for state in range(len(v)):
        if action[state] != policy[state]:
            if state + _AHEAD < len(v):
                fetch_outcomes(rows, (state + _AHEAD) * rows.n_actions + policy[state + _AHEAD])
            pair, place = state * rows.n_actions + policy[state], slot[state]
            for k in range(rows.offsets[pair], rows.offsets[pair + 1]):
                next_state[place], probability[place] = rows.next_state[k], rows.probability[k]
                place += np.uint64(1)
            action[state], end[state], reward[state] = policy[state], place, rows.reward[pair]
    least, most = np.inf, -np.inf
    for state in range(len(v)):
        total = 0.0
        for k in range(slot[state], end[state]):
            total += probability[k] * v[next_state[k]]
        backed[state] = reward[state] + rows.gamma * total
        change = backed[state] - v[state]
        least = change if change < least else least
        most = change if change > most else most
    return most - least


@kernel
def _challenge(
    rows: Rows,
    v: Floats,
    ceilings: _Ceilings,
    rise: float,
    peak: float,
    policy: Indices,
    best: Floats,
    queue: Indices,
) -> None:
    """Given the q of `policy` in `best`, raise both to the greedy action's.

    Most actions lose on their ceiling, or on `reward + peak`, without their outcomes being read.
    The rest are queued first, so that their outcomes can be fetched ahead of use.
    """
    offsets, next_state, probability, reward, _, n_actions, gamma = rows
    ceiling, rival = ceilings
    queued, top = 0, peak - rise
    for state in range(len(v)):
        bar, held, highest = best[state] - rise, policy[state], -np.inf
        if rival[state] > bar:
            for action in range(n_actions):
                pair = state * n_actions + action
                height, cap = ceiling[np.uint64(pair)], reward[np.uint64(pair)] + top
                height = cap if cap < height else height
                height = -np.inf if action == held else height
                queue[np.uint64(queued)] = pair
                queued += int(height > bar)
                height = -np.inf if height > bar else height
                highest = height if height > highest else highest
            rival[state] = highest
    for turn in range(queued):
        if turn + 2 * _AHEAD < queued:
            prefetch(offsets, queue[turn + 2 * _AHEAD])
            fetch_outcomes(rows, queue[turn + _AHEAD])
        pair = queue[turn]
        total = 0.0
        for k in range(offsets[pair], offsets[pair + 1]):
            total += probability[k] * v[next_state[k]]
        ceiling[pair] = reward[pair] + gamma * total
    for turn in range(queued):
        pair = queue[turn]
        state, loser = pair // n_actions, ceiling[pair]
        ceiling[pair] -= rise
        if loser > best[state]:
            ceiling[state * n_actions + policy[state]] = best[state] - rise
            best[state], loser, policy[state] = loser, best[state], pair - state * n_actions
        if loser - rise > rival[state]:
            rival[state] = loser - rise

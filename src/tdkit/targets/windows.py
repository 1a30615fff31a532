"""n-step returns in two passes, whatever n is, and with no subtraction of one sum from another.

Cut time into blocks of n. A window is the end of one block and then the start of the next. A
forward pass values every such start, and a backward pass puts the right end in front of each.
"""

from typing import Any

import numpy as np

from tdkit.compiler import inline, kernel
from tdkit.compiler.machine import rarely, register
from tdkit.targets.arrays import Array
from tdkit.targets.recursions import Place, bootstrap, ends, extent, place


@inline
def _paid(steps: Any, at: Place, last: bool, lone: bool) -> tuple[Any, Any, bool]:
    """A step's reward, with its bootstrap if it is cut; the discount of what follows; soundness."""
    r, next_v, flags, gamma, _ = steps
    if lone and not rarely((flags[0][at] != 0) | (flags[1][at] != 0) | last):
        return r[at], gamma, True  # a branch would keep a row of sequences from being vectorised
    stopped, goes_on, sound = ends(flags, at, last)
    zero = np.float32(0)
    paid = r[at] + bootstrap(zero if stopped | goes_on else gamma, next_v[at])
    return paid, gamma if goes_on else zero, sound


@inline
def _extend(steps: Any, sums: Any, i: int, u: int, first: int, last: bool) -> None:
    """Put row u at the end of the running sums."""
    r, (total, weight, count) = steps[0], sums
    for j in range(np.uint64(count)):
        paid, onward, _ = _paid(steps, place(r, i, u, np.uint64(first) + j), last, count == 1)
        total[j], weight[j] = total[j] + bootstrap(weight[j], paid), weight[j] * onward


@inline
def _close(steps: Any, sums: Any, i: int, u: int, first: int, t: int) -> None:
    """Bootstrap the running sums from row u, and keep them for the window from t."""
    (r, next_v, _, _, out), (total, weight, count) = steps, sums
    for j in range(np.uint64(count)):
        value = bootstrap(weight[j], next_v[place(r, i, u, np.uint64(first) + j)])
        out[place(r, i, t, np.uint64(first) + j)] = total[j] + value


@inline
def _prefix(steps: Any, sums: Any, i: int, t: int, first: int, last: bool) -> bool:
    """Put row t in front of the running sums, and join them to what was kept for it."""
    (r, _, _, _, out), (total, weight, count), faults = steps, sums, np.int32(0)
    for j in range(np.uint64(count)):
        at = place(r, i, t, np.uint64(first) + j)
        paid, onward, fine = _paid(steps, at, last, count == 1)
        front, discount = paid + onward * total[j], onward * weight[j]
        result = front + bootstrap(discount, out[at])
        total[j], weight[j], out[at] = front, discount, result
        faults |= not (fine & (abs(result) < np.inf))
    return bool(faults == 0)


@inline
def _clear(sums: Any) -> None:
    total, weight, count = sums
    for j in range(np.uint64(count)):
        total[j], weight[j] = 0, 1


@inline
def _blocks(steps: Any, sums: Any, n: int, first: int) -> bool:
    """Both passes over every block. False if a flag or a result is unsound.

    `sums` has room for each sequence's rewards and their discount, and then the count of sequences.
    """
    (before, length, _), sound = extent(steps[0]), True
    for i in range(before):
        for start in range(0, length, n):
            stop = min(start + n, length)
            _clear(sums)
            for t in range(start, stop):
                end = t + n - 1
                if stop <= end < length:
                    _extend(steps, sums, i, end, first, end == length - 1)
                _close(steps, sums, i, min(end, length - 1), first, t)
            _clear(sums)
            for t in range(stop - 1, start - 1, -1):
                sound &= _prefix(steps, sums, i, t, first, t == length - 1)
    return sound


@kernel
def n_step_return(
    r: Array,
    next_v: Array,
    ended: Array,
    cut: Array,
    out: Array,
    gamma: Any,
    n: int,
    first: int,
    count: int,
) -> bool:
    steps, n = (r, next_v, (ended, cut), gamma, out), min(n, extent(r)[1])
    if r.ndim == 1 or count == 1:  # the compiler then drops the loops over a row
        return _blocks(steps, (register(r), register(r), 1), n, first)
    return _blocks(steps, (np.empty(count, r.dtype), np.empty(count, r.dtype), count), n, first)

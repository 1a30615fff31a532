"""n-step returns in two passes, whatever n is, and with no subtraction of one sum from another.

Cut time into blocks of n. A window is the end of one block and then the start of the next. A
forward pass values every such start, and a backward pass puts the right end in front of each.
"""

from typing import Any

import numpy as np

from tdkit.compiler import inline, kernel
from tdkit.targets.arrays import Array
from tdkit.targets.recursions import Flags, Place, bootstrap, ends, extent, place


@inline
def _paid(
    r: Array, next_v: Array, flags: Flags, gamma: Any, at: Place, last: bool
) -> tuple[Any, Any, bool]:
    """A step's reward, with its bootstrap if it is cut; the discount of what follows; soundness."""
    stopped, goes_on, sound = ends(flags, at, last)
    zero = np.float32(0)
    paid = r[at] + bootstrap(zero if stopped | goes_on else gamma, next_v[at])
    return paid, gamma if goes_on else zero, sound


@inline
def _extend(steps: Any, sums: Any, i: int, u: int, first: int, last: bool) -> None:
    """Put row u at the end of the running sums."""
    (r, next_v, flags, gamma, _), (total, weight) = steps, sums
    for j in range(np.uint64(len(total))):
        paid, onward, _ = _paid(r, next_v, flags, gamma, place(r, i, u, np.uint64(first) + j), last)
        total[j], weight[j] = total[j] + bootstrap(weight[j], paid), weight[j] * onward


@inline
def _close(steps: Any, sums: Any, i: int, u: int, first: int, t: int) -> None:
    """Bootstrap the running sums from row u, and keep them for the window from t."""
    (r, next_v, _, _, out), (total, weight) = steps, sums
    for j in range(np.uint64(len(total))):
        value = bootstrap(weight[j], next_v[place(r, i, u, np.uint64(first) + j)])
        out[place(r, i, t, np.uint64(first) + j)] = total[j] + value


@inline
def _prefix(steps: Any, sums: Any, i: int, t: int, first: int, last: bool) -> bool:
    """Put row t in front of the running sums, and join them to what was kept for it."""
    (r, next_v, flags, gamma, out), (total, weight), faults = steps, sums, np.int32(0)
    for j in range(np.uint64(len(total))):
        at = place(r, i, t, np.uint64(first) + j)
        paid, onward, fine = _paid(r, next_v, flags, gamma, at, last)
        front, discount = paid + onward * total[j], onward * weight[j]
        result = front + bootstrap(discount, out[at])
        total[j], weight[j], out[at] = front, discount, result
        faults |= not (fine & (abs(result) < np.inf))
    return bool(faults == 0)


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
    steps, (before, length, _) = (r, next_v, (ended, cut), gamma, out), extent(r)
    sums = np.empty(count, r.dtype), np.empty(count, r.dtype)  # of rewards, and their discount
    n, sound = min(n, length), True
    for i, block in np.ndindex(before, (length + n - 1) // n):
        start, stop = block * n, min(block * n + n, length)
        sums[0][:], sums[1][:] = 0, 1
        for t in range(start, stop):
            end = t + n - 1
            if stop <= end < length:
                _extend(steps, sums, i, end, first, end == length - 1)
            _close(steps, sums, i, min(end, length - 1), first, t)
        sums[0][:], sums[1][:] = 0, 1
        for t in range(stop - 1, start - 1, -1):
            sound &= _prefix(steps, sums, i, t, first, t == length - 1)
    return sound

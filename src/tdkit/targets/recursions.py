"""The backward pass, and what each target does at one step of it.

Arrays here have the shape (before, time, after), (time, after) or (time,). A target is a part whose
`step` writes its result at one place, and gives back the number that the step before needs, with
the result. `ahead` is that number from the step after, and `onward` is gamma if the episode goes on
to it, and else 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from tdkit.compiler import inline, part
from tdkit.compiler.machine import rarely
from tdkit.targets.arrays import Array

Place = tuple[Any, ...]
Flags = tuple[Array, Array]  # terminated and truncated


@inline
def bootstrap(weight: Any, next_value: Any) -> Any:
    """weight * next_value, except that a value with no weight may be anything, even NaN."""
    return weight * next_value if weight != 0 else weight


@inline
def ends(flags: Flags, at: Place, last: bool) -> tuple[bool, bool, bool]:
    """Whether a step terminated, whether the next row follows it, and whether both are flags."""
    stopped, cut = flags[0][at], flags[1][at]
    sound = ((stopped == 0) | (stopped == 1)) & ((cut == 0) | (cut == 1))
    return stopped != 0, not ((stopped != 0) | (cut != 0) | last), sound


def place(like: Array, i: Any, t: Any, j: Any) -> Place:
    """The index of time t in sequence (i, j)."""
    raise NotImplementedError("only compiled code calls this")


@overload(place, jit_options={"forceinline": True})
def _place(like, i, t, j):  # type: ignore[no-untyped-def]
    if like.ndim == 1:
        return lambda like, i, t, j: (np.uint64(t),)
    if like.ndim == 2:
        return lambda like, i, t, j: (np.uint64(t), np.uint64(j))
    return lambda like, i, t, j: (np.uint64(i), np.uint64(t), np.uint64(j))


def extent(like: Array) -> tuple[int, int, int]:
    """The sizes before, of and after the time axis."""
    raise NotImplementedError("only compiled code calls this")


@overload(extent, jit_options={"forceinline": True})
def _extent(like):  # type: ignore[no-untyped-def]
    if like.ndim == 1:
        return lambda like: (1, len(like), 1)
    return (lambda like: (1, *like.shape)) if like.ndim == 2 else (lambda like: like.shape)


@inline
def backwards(target: Any, flags: Flags, gamma: Any, first: int, carried: Array) -> bool:
    """Take every step from the last to the first. False if a flag or a result is unsound.

    It covers as many sequences as `carried` has room for, from number `first` on the last axis.
    """
    (before, length, after), sound, zero = extent(flags[0]), True, carried.dtype.type(0)
    for i in range(before):
        carried[:] = zero
        sound &= _row(target, flags, gamma, zero, i, length - 1, first, carried)
        if after == 1:
            sound &= _column(target, flags, gamma, i, carried[0])
        else:
            for t in range(length - 2, -1, -1):
                sound &= _row(target, flags, gamma, gamma, i, t, first, carried)
    return sound


@inline
def _column(target: Any, flags: Flags, gamma: Any, i: int, ahead: Any) -> bool:
    """All but the last step of a lone sequence, with what is carried kept in a register."""
    sound = True
    for t in range(extent(flags[0])[1] - 2, -1, -1):
        at = place(flags[0], i, t, 0)
        if rarely((flags[0][at] != 0) | (flags[1][at] != 0)):
            ahead, fine = _step(target, flags, gamma, gamma, at, ahead)
        else:  # here a branch beats a choice of numbers, which would lengthen every step
            ahead, result = target.step(at, gamma, gamma, ahead)
            fine = abs(result) < np.inf
        sound &= fine
    return sound


@inline
def _row(
    target: Any, flags: Flags, gamma: Any, onward: Any, i: int, t: int, first: int, carried: Array
) -> bool:
    """One step of many sequences side by side, which the compiler vectorises."""
    faults = np.int32(0)
    for j in range(np.uint64(len(carried))):
        at = place(flags[0], i, t, np.uint64(first) + j)
        carried[j], fine = _step(target, flags, gamma, onward, at, carried[j])
        faults |= not fine
    return bool(faults == 0)


@inline
def _step(
    target: Any, flags: Flags, gamma: Any, onward: Any, at: Place, ahead: Any
) -> tuple[Any, bool]:
    stopped, goes_on, sound = ends(flags, at, False)
    discount, onward = np.float32(0) if stopped else gamma, onward if goes_on else np.float32(0)
    carried, result = target.step(at, discount, onward, ahead)
    return carried, sound & (abs(result) < np.inf)


@inline
def td_error(target: Any, at: Place, discount: Any) -> Any:
    return target.rewards[at] + bootstrap(discount, target.next_values[at]) - target.values[at]


@part
class LambdaReturn(NamedTuple):
    """G = R + gamma ((1 - lambda) V' + lambda G')."""

    rewards: Array
    next_values: Array
    returns: Array
    lam: Any

    def step(self, at: Place, discount: Any, onward: Any, ahead: Any) -> tuple[Any, Any]:
        weight = onward * self.lam
        total = (
            self.rewards[at] + bootstrap(discount - weight, self.next_values[at]) + weight * ahead
        )
        self.returns[at] = total
        return total, total


@part
class Advantage(NamedTuple):
    """A = delta + gamma lambda A'."""

    rewards: Array
    values: Array
    next_values: Array
    advantages: Array
    lam: Any

    def step(self, at: Place, discount: Any, onward: Any, ahead: Any) -> tuple[Any, Any]:
        advantage = td_error(self, at, discount) + onward * self.lam * ahead
        self.advantages[at] = advantage
        return advantage, advantage


@part
class VTrace(NamedTuple):
    """v - V = min(rho_max, rho) delta + gamma lambda min(c_max, rho) (v' - V')."""

    rewards: Array
    values: Array
    next_values: Array
    targets: Array
    advantages: Array  # which holds the ratios until they are used
    lam: Any
    rho_max: Any
    c_max: Any

    def step(self, at: Place, discount: Any, onward: Any, ahead: Any) -> tuple[Any, Any]:
        delta, ratio, weight = td_error(self, at, discount), self.advantages[at], onward * self.lam
        rho = self.rho_max if ratio > self.rho_max else ratio
        error = rho * delta + weight * (self.c_max if ratio > self.c_max else ratio) * ahead
        self.targets[at] = self.values[at] + error
        self.advantages[at] = rho * (delta + weight * ahead)
        return error, error


@part
class Retrace(NamedTuple):
    """G = R + gamma (V' + lambda min(c_max, rho') (G' - Q'))."""

    rewards: Array
    q_values: Array
    next_values: Array
    targets: Array  # which holds the ratios until they are used
    lam: Any
    c_max: Any

    def step(self, at: Place, discount: Any, onward: Any, ahead: Any) -> tuple[Any, Any]:
        # An episode's first ratio and Q value are never needed, so they may be NaN.
        one_step = self.rewards[at] + bootstrap(discount, self.next_values[at])
        total, ratio = one_step + bootstrap(onward * self.lam, ahead), self.targets[at]
        self.targets[at] = total
        return (self.c_max if ratio > self.c_max else ratio) * (total - self.q_values[at]), total

"""The targets' entry points.

Each takes its inputs, its two flags, its outputs, its settings, and the sequences to cover: `count`
of them on the last axis, from number `first`. It returns False if a flag or a result is unsound.
"""

from typing import Any

import numpy as np

from tdkit.compiler import kernel
from tdkit.targets.arrays import Array
from tdkit.targets.recursions import Advantage, LambdaReturn, Retrace, VTrace, backwards


@kernel
def lambda_return(
    r: Array,
    next_v: Array,
    ended: Array,
    cut: Array,
    out: Array,
    gamma: Any,
    lam: Any,
    first: int,
    count: int,
) -> bool:
    target = LambdaReturn(r, next_v, out, lam)
    return backwards(target, (ended, cut), gamma, first, np.empty(count, r.dtype))


@kernel
def gae(
    r: Array,
    v: Array,
    next_v: Array,
    ended: Array,
    cut: Array,
    out: Array,
    gamma: Any,
    lam: Any,
    first: int,
    count: int,
) -> bool:
    target = Advantage(r, v, next_v, out, lam)
    return backwards(target, (ended, cut), gamma, first, np.empty(count, r.dtype))


@kernel
def vtrace(
    r: Array,
    v: Array,
    next_v: Array,
    ended: Array,
    cut: Array,
    out: Array,
    ratios: Array,
    gamma: Any,
    lam: Any,
    rho_max: Any,
    c_max: Any,
    first: int,
    count: int,
) -> bool:
    target = VTrace(r, v, next_v, out, ratios, lam, rho_max, c_max)
    return backwards(target, (ended, cut), gamma, first, np.empty(count, r.dtype))


@kernel
def retrace(
    r: Array,
    q: Array,
    next_v: Array,
    ended: Array,
    cut: Array,
    ratios: Array,
    gamma: Any,
    lam: Any,
    c_max: Any,
    first: int,
    count: int,
) -> bool:
    target = Retrace(r, q, next_v, ratios, lam, c_max)
    return backwards(target, (ended, cut), gamma, first, np.empty(count, r.dtype))

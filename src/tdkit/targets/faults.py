"""Naming the input and the step that spoiled a result. Kernels only say that something did."""

from typing import NoReturn

import numpy as np

from tdkit.errors import InputError
from tdkit.targets.arrays import Array


def refuse(arrays: dict[str, Array], result: Array, axis: int, window: int, lag: int) -> NoReturn:
    """A step bootstraps after at most `window` rows, and reads a ratio and Q `lag` rows on."""
    for name in ("terminated", "truncated"):
        flags = arrays[name]
        if len(bad := np.argwhere((flags != 0) & (flags != 1))):
            raise InputError(f"{name} must be 0 or 1, but is {flags[*bad[0]]} {_at(bad[0], axis)}")
    # A bad number spoils the steps before it, so the latest spoiled step is the nearest.
    spoiled = np.argwhere(~np.isfinite(result))
    at, onward = spoiled[spoiled[:, axis].argmax()], np.arange(result.ndim) == axis
    rows = (*at[:axis], slice(at[axis], at[axis] + window), *at[axis + 1 :])
    ends = (arrays["terminated"][rows] != 0) | (arrays["truncated"][rows] != 0)
    closing = at + onward * (ends.argmax() if ends.any() else len(ends) - 1)

    read: dict[str, Array] = {name: at for name in ("rewards", "values") if name in arrays}
    if not arrays["terminated"][*closing]:
        read["next_values"] = closing
    if not lag or (not ends[0] and at[axis] + lag < result.shape[axis]):
        read |= {name: at + onward * lag for name in ("q_values", "log_ratios") if name in arrays}
    for name, place in read.items():
        number = arrays[name][*place]
        if np.isnan(number) or (np.isinf(number) and name != "log_ratios"):
            raise InputError(f"{name} is {number} {_at(place, axis)}, where it is needed")
    raise InputError(f"the result is too large for {result.dtype} {_at(at, axis)}")


def check_fits_float16(result: Array, axis: int) -> None:
    """Sums are taken in float32, so one can be sound and still too large to hand back."""
    if len(large := np.argwhere(abs(result) > np.finfo(np.float16).max)):
        raise InputError(f"the result is too large for float16 {_at(large[0], axis)}")


def _at(place: Array, axis: int) -> str:
    index = f" (index {tuple(place.tolist())})" if len(place) > 1 else ""
    return f"at step {place[axis]}{index}"

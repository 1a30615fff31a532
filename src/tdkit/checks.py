"""Checks on scalar arguments. Each returns the plain Python value or raises `InputError`."""

import difflib
import math
from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from tdkit.errors import InputError

LARGEST_COUNT = 2**62


def number(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` to `high`; with `above`, `low` itself is left out."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    result = float(value)
    if not low <= result <= high or (above and result == low):
        bounds = [f"{'above' if above else 'at least'} {low:g}"] if low > -math.inf else []
        bounds += [f"at most {high:g}"] if high < math.inf else []
        raise InputError(f"{name} must be {' and '.join(bounds)}, not {result:g}")
    return result


def count(name: str, value: object, low: int = 1, high: int = LARGEST_COUNT) -> int:
    """A whole number from `low` to `high`. A float such as 1e6 is whole."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole:
        raise InputError(f"{name} must be a whole number, not {value!r}")
    result: int = int(value)  # type: ignore[call-overload]
    if result < low:
        raise InputError(f"{name} must be at least {low:,}, not {result:,}")
    if result > high:
        raise InputError(f"{name} must be at most {high:,}, not {result:,}")
    return result


def flag(name: str, value: object) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    """One of `options`."""
    if isinstance(value, str) and value in options:
        return value
    listed = ", ".join(options)
    raise InputError(f"{name} must be one of {listed}, not {value!r}.{suggestion(value, options)}")


def suggestion(value: object, options: Collection[str]) -> str:
    """A sentence that names the option closest to a misspelt `value`, if any is close."""
    by_lower_case = {option.lower(): option for option in options}
    close = difflib.get_close_matches(str(value).lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""

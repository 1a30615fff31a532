"""A bad number is harmless unless a definition reads it, and bad input is refused by name."""

import inspect
import re

import numpy as np
import pytest
from targets.definitions import FLAGS, NUMBERS, TARGETS, call, defined, random_steps

from tdkit import InputError, targets


def arrays_of(name):
    taken = inspect.signature(getattr(targets, name)).parameters
    return [key for key in NUMBERS + FLAGS if key in taken]


def spoils(name, steps, key, at, axis):
    """Whether any result depends on this number."""
    nudged = steps[key].copy()
    nudged[at] -= 5
    change = defined(name, steps | {key: nudged}, axis) - defined(name, steps, axis)
    return abs(change).max() > 1e-12


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.parametrize(("shape", "axis"), [((12,), 0), ((8, 2), 0), ((2, 8), 1)], ids=str)
def test_a_nan_is_an_error_just_where_it_is_needed(name, shape, axis):
    steps, function = random_steps(np.random.default_rng(1), shape), getattr(targets, name)
    axis = 0 if name == "td_error" else axis
    places = [(key, at) for key in arrays_of(name) if key in NUMBERS for at in np.ndindex(shape)]
    needed = [place for place in places if spoils(name, steps, *place, axis)]
    expected = defined(name, steps, axis)
    for key, at in set(places) - set(needed):
        steps[key][at] = np.nan
    np.testing.assert_allclose(call(function, steps, axis=axis), expected, atol=1e-12)
    for key, at in needed:
        spoiled = steps[key].copy()
        spoiled[at] = np.nan
        index = f" (index {at})" if len(at) > 1 else ""
        with pytest.raises(InputError, match=re.escape(f"{key} is nan at step {at[axis]}{index},")):
            call(function, steps | {key: spoiled}, axis=axis)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_termination_hides_a_next_value_and_truncation_does_not(bad):
    assert targets.gae([3], [1], [bad], [True], [False], gamma=0.5, lam=1).tolist() == [2]
    with pytest.raises(InputError, match=f"next_values is {bad} at step 0"):
        targets.gae([3], [1], [bad], [False], [True], gamma=0.5, lam=1)


@pytest.mark.parametrize(("log_ratio", "target"), [(np.inf, 2), (1e4, 2), (-np.inf, 1)])
def test_extreme_ratios_are_clipped(log_ratio, target):
    assert targets.vtrace([2], [1], [0], [True], [False], [log_ratio], gamma=1)[0] == [target]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_overflow_is_an_error(dtype):
    rewards, never = np.full(2, np.finfo(dtype).max), np.zeros(2, bool)
    with pytest.raises(InputError, match=f"too large for {dtype.__name__} at step 0"):
        targets.discounted_return(rewards, 0 * rewards, never, never, gamma=1)


@pytest.mark.parametrize("name", TARGETS)
def test_shapes_are_never_broadcast(name):
    steps = random_steps(np.random.default_rng(0), 4)
    for key in arrays_of(name):
        for wrong in (steps[key][:, None], steps[key][:1], steps[key][0]):
            with pytest.raises(InputError, match=f"{key} has.*never broadcast"):
                call(getattr(targets, name), steps | {key: wrong})


@pytest.mark.parametrize("name", ["gae", "n_step_return"])
@pytest.mark.parametrize("key", FLAGS)
@pytest.mark.parametrize("bad", [0.99, 2, -1, np.nan])
def test_a_flag_is_zero_or_one(name, key, bad):
    steps = random_steps(np.random.default_rng(0), (5, 3), np.float32)
    steps = {each: np.asfortranarray(x, np.float32) for each, x in steps.items()}
    steps[key][2, 1] = bad
    with pytest.raises(InputError, match=f"{key} must be 0 or 1.* at step 2"):
        call(getattr(targets, name), steps)


@pytest.mark.parametrize(
    ("name", "key", "values"),
    [
        *((name, "gamma", [2, 1.01, -0.1, np.nan, None, "0.9", True]) for name in TARGETS),
        *((name, "lam", [1.5, -1]) for name in ("lambda_return", "gae", "vtrace", "retrace")),
        ("n_step_return", "n", [0, -1, 1.5, True]),
        ("gae", "axis", [0.0, False, 2, -3, None]),
        ("vtrace", "rho_max", [-1.0, np.nan]),
        ("retrace", "c_max", [-1.0, np.nan]),
        ("gae", "rewards", [None, [[1], [1, 2]], [["a"]], np.ones((3, 2), complex)]),
    ],
)
def test_a_bad_argument_is_named(name, key, values):
    steps = random_steps(np.random.default_rng(0), (3, 2))
    for value in values:
        with pytest.raises(InputError, match=f"^{key} must"):
            call(getattr(targets, name), steps, **{key: value})


def test_single_numbers_have_no_time_axis():
    with pytest.raises(InputError, match="time axis"):
        targets.td_error(1.0, 1.0, 1.0, False, gamma=1)

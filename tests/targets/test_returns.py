"""Every target equals its definition, however its arrays are laid out."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from targets.definitions import FLAGS, NUMBERS, TARGETS, call, defined, random_steps

from tdkit import targets
from tdkit.targets import launching

every_target = pytest.mark.parametrize("name", TARGETS)


def computed(name, steps, **settings):
    return np.stack(call(getattr(targets, name), steps, **settings))


def strided(steps):
    """Read-only views that run backwards and skip, with time last in memory and float flags."""
    views = {
        key: np.asfortranarray(x.repeat(2, axis=0)[::-1], np.float32)[::-2]
        for key, x in steps.items()
    }
    for view in views.values():
        view.flags.writeable = False
    return views


@every_target
def test_any_shape_axis_and_settings(name):
    rng = np.random.default_rng(0)
    for _ in range(80):
        shape = rng.integers(1, 4, size=rng.integers(1, 5))
        axis = int(rng.integers(-len(shape), len(shape)))
        shape[axis] = rng.integers(1, 14)
        steps = random_steps(rng, shape, ends=rng.choice([0, 0.1, 0.5]))
        before = {key: x.copy() for key, x in steps.items()}
        settings = {key: rng.choice([0, 1, *rng.random(3)]) for key in ("gamma", "lam")}
        settings |= {key: rng.choice([0, 0.7, 1, np.inf]).item() for key in ("rho_max", "c_max")}
        settings |= {"axis": axis, "n": rng.integers(1, 16)}
        expected = defined(name, steps, **settings)
        assert_allclose(computed(name, steps, **settings), expected, atol=1e-10, strict=True)
        np.testing.assert_equal(steps, before)


@every_target
def test_rows_wide_enough_to_be_vectorised(name):
    steps = random_steps(np.random.default_rng(1), (9, 67))
    assert_allclose(computed(name, steps), defined(name, steps), atol=1e-12)


@every_target
def test_strided_read_only_float32(name):
    steps = random_steps(np.random.default_rng(2), (11, 19), np.float32)
    result = computed(name, strided(steps))
    assert result.dtype == np.float32
    assert_allclose(result, defined(name, steps), atol=1e-5)


@pytest.mark.parametrize("kinds", [(np.int64, np.uint8), (np.float16, ">i4")], ids=str)
def test_flags_of_any_type(kinds):
    steps = random_steps(np.random.default_rng(3), 40)
    flags = {key: steps[key].astype(kind) for key, kind in zip(FLAGS, kinds, strict=True)}
    assert_allclose(computed("gae", steps | flags), defined("gae", steps), atol=1e-12)


def test_half_precision_is_summed_in_float32():
    ones, never = np.ones(4096, np.float16), np.zeros(4096, bool)
    returns = targets.discounted_return(ones, 0 * ones, never, never, gamma=1)
    # In float16 itself, 2048 + 1 is 2048.
    assert_array_equal(returns, np.arange(4096, 0, -1).astype(np.float16), strict=True)


@pytest.mark.parametrize(
    ("rewards", "values", "result"),
    [("i8", "f4", "f4"), ("f8", "f4", "f8"), ("f2", "f4", "f4"), ("i8", "?", "f8")],
)
def test_the_widest_float_sets_the_dtype(rewards, values, result):
    never = np.zeros(2, bool)
    returns = targets.discounted_return(
        np.ones(2, rewards), np.ones(2, values), never, never, gamma=0.5
    )
    assert_array_equal(returns, np.array([1.75, 1.5], result), strict=True)


@every_target
@pytest.mark.parametrize("shape", [(0,), (0, 1), (0, 3), (3, 0), (2, 0, 3)], ids=str)
def test_empty_arrays_keep_their_shape(name, shape):
    steps = random_steps(np.random.default_rng(4), shape, np.float32)
    for axis in (0, -1):
        result = computed(name, steps, axis=axis)
        assert (result.shape[1:], result.dtype) == (shape, np.float32)


@every_target
@pytest.mark.parametrize(("shape", "axis"), [((7, 1031), 0), ((2, 7, 1031), 1)], ids=str)
def test_threads_share_out_every_sequence(name, shape, axis, monkeypatch):
    steps = random_steps(np.random.default_rng(5), shape)
    alone = computed(name, steps, axis=axis)
    monkeypatch.setattr(launching, "_WORTH_THREADS", 1)
    monkeypatch.setattr(launching, "cores", lambda: 3)
    assert_allclose(computed(name, steps, axis=axis), alone, atol=1e-12)
    steps["rewards"][..., 4, -1] = np.nan
    with pytest.raises(ValueError, match=r"rewards is nan at step .*4, 1030\)"):
        computed(name, steps, axis=axis)


def test_a_large_rollout():
    steps = random_steps(np.random.default_rng(6), (64, 2**14 + 1))
    some = {key: x[:, ::2048] for key, x in steps.items()}
    assert_allclose(computed("gae", steps)[..., ::2048], defined("gae", some), atol=1e-12)


@every_target
@pytest.mark.parametrize("arrange", [dict, strided])
def test_only_the_results_are_allocated(name, arrange):
    steps = arrange(random_steps(np.random.default_rng(7), (1000, 200)))
    call(getattr(targets, name), steps)  # compiling allocates too
    tracemalloc.start()
    results = call(getattr(targets, name), steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Less is left over than the smallest input, a flag of one byte a step.
    assert 0 <= peak - sum(x.nbytes for x in results) < results[0].size / 2


@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(False, True, 6), (True, False, 1), (True, True, 1)]
)
@every_target
def test_only_termination_removes_the_bootstrap(name, terminated, truncated, target):
    steps = {key: [0.0, 0.0] for key in NUMBERS} | {"rewards": [1, 50], "next_values": [10, 70]}
    steps |= {"terminated": [terminated, False], "truncated": [truncated, False]}
    assert (computed(name, steps, gamma=0.5)[:, 0] == target).all()


def test_no_episode_leaks_into_the_one_before():
    no, yes = False, True
    returns = targets.n_step_return(
        [1, 2, 100], [4, 8, 0], [no, no, yes], [no, yes, no], gamma=0.5, n=3
    )
    assert returns.tolist() == [4, 6, 100]
    advantages = targets.gae([1, 2, 4], [0] * 3, [0] * 3, [no, yes, no], [no] * 3, gamma=0.5, lam=1)
    assert advantages.tolist() == [2, 2, 4]


def test_importing_loads_no_other_heavy_package():
    # Numba itself imports the top of SciPy, to check its version.
    code = (
        "import sys, numba; before = set(sys.modules); import tdkit.targets;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "tdkit" in loaded
    assert loaded - sys.stdlib_module_names <= {
        "tdkit",
        "lazy_loader",
        "numba",
        "numpy",
        "llvmlite",
    }

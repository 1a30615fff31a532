"""Check `td.targets` against rlax, TorchRL and Stable-Baselines3, and time it beside rlax.

    python benchmarks/targets.py [agreement] [speed] [bandwidth]

tdkit is called through its public functions, with their checks on. rlax is jitted and vmapped, gets
JAX arrays with its discounts and ratios already worked out, and is timed in its fastest layout.
Compiling is left out for both.
"""

import functools
import statistics
from types import SimpleNamespace

import jax
import numpy as np
import rlax
from timing import race, run_sections

from tdkit import targets

GAMMA, LAM = 0.99, 0.95
SHAPES = [(128, 8), (2048, 1), (128, 1024), (1024, 4096), (10**6, 1)]
LARGE = [(1024, 4096), (2048, 16384), (10**7, 1)]
SETTINGS = {"gamma": GAMMA, "lam": LAM}


def rollout(shape, ends=0.01, cuts=0.0):
    """Float32 steps. With no `cuts`, each next value is the next row's, as most libraries need."""
    rng = np.random.default_rng(0)
    s = SimpleNamespace(terminated=rng.random(shape) < ends, truncated=rng.random(shape) < cuts)
    s.rewards, s.log_ratios = rng.standard_normal((2, *shape), np.float32)
    s.all_values = rng.standard_normal((shape[0] + 1, shape[1]), np.float32)
    s.values, s.next_values = s.all_values[:-1], s.all_values[1:].copy()
    s.next_values[s.truncated] = rng.normal(size=s.truncated.sum())
    s.flags, s.done = (s.terminated, s.truncated), s.terminated | s.truncated
    s.discounts, s.ratios = np.float32(GAMMA) * ~s.terminated, np.exp(s.log_ratios)
    return s


def our_calls(s):
    """By name: the function and its arrays."""
    steps = s.rewards, s.values, s.next_values, *s.flags
    return {
        "gae": (targets.gae, steps),
        "lambda_return": (targets.lambda_return, (s.rewards, s.next_values, *s.flags)),
        "vtrace": (targets.vtrace, (*steps, s.log_ratios)),
    }


def ours(name, s):
    function, arrays = our_calls(s)[name]
    return functools.partial(function, *arrays, **SETTINGS)


def rlax_calls(s):
    """By name: a function of one sequence, and its arrays."""

    def gae(rewards, discounts, values):
        return rlax.truncated_generalized_advantage_estimation(rewards, discounts, LAM, values)

    def vtrace(values, *others):
        result = rlax.vtrace_td_error_and_advantage(values, *others, lambda_=LAM)
        return values + result.errors, result.pg_advantage

    lambda_return = functools.partial(rlax.lambda_returns, lambda_=LAM)
    return {
        "gae": (gae, (s.rewards, s.discounts, s.all_values)),
        "lambda_return": (lambda_return, (s.rewards, s.discounts, s.next_values)),
        "vtrace": (vtrace, (s.values, s.next_values, s.rewards, s.discounts, s.ratios)),
    }


def by_column(function):
    return jax.vmap(function, in_axes=1, out_axes=1)


def rlax_layouts(function, arrays):
    """Ready calls with time first, with time last, and for a lone sequence with no batch axis."""
    layouts = [(by_column(function), arrays), (jax.vmap(function), [x.T for x in arrays])]
    if arrays[0].shape[1] == 1:
        layouts.append((function, [x[:, 0] for x in arrays]))
    return [
        functools.partial(finished, jax.jit(mapped), [jax.numpy.asarray(x) for x in given])
        for mapped, given in layouts
    ]


def finished(function, arrays):
    return jax.block_until_ready(function(*arrays))


def assert_equal(found, expected):
    np.testing.assert_allclose(np.asarray(found), np.asarray(expected), rtol=1e-4, atol=1e-4)


def agree(label, found, expected):
    assert_equal(found, expected)
    print(f"  {label:34} {abs(np.asarray(found) - np.asarray(expected)).max():.1e}")


def agree_with_rlax():
    """It has no truncation."""
    s = rollout((200, 16), ends=0.05)
    for name, (function, arrays) in rlax_calls(s).items():
        agree(f"rlax {name}", ours(name, s)(), by_column(function)(*arrays))
    steps, theirs = (s.rewards, s.next_values, *s.flags), (s.rewards, s.discounts, s.next_values)
    agree(
        "rlax discounted_return",
        targets.discounted_return(*steps, gamma=GAMMA),
        by_column(rlax.discounted_returns)(*theirs),
    )
    agree(
        "rlax n_step_return",
        targets.n_step_return(*steps, gamma=GAMMA, n=5),
        by_column(functools.partial(rlax.n_step_bootstrapped_returns, n=5))(*theirs),
    )
    q, traces = s.values + s.rewards, LAM * np.minimum(1, s.ratios)
    agree(
        "rlax retrace",
        targets.retrace(s.rewards, q, s.next_values, *s.flags, s.log_ratios, **SETTINGS),
        by_column(rlax.general_off_policy_returns_from_q_and_v)(
            q[1:], s.next_values, s.rewards, s.discounts, traces[1:]
        ),
    )


def agree_with_torchrl():
    import torch
    from torchrl.objectives.value import functional

    s = rollout((200, 16), ends=0.05, cuts=0.05)
    r, v, next_v, done, terminated = (
        torch.from_numpy(x).T[..., None]
        for x in (s.rewards, s.values, s.next_values, s.done, s.terminated)
    )
    agree(
        "TorchRL gae",
        targets.gae(r, v, next_v, terminated, done, **SETTINGS, axis=-2),
        functional.generalized_advantage_estimate(GAMMA, LAM, v, next_v, r, done, terminated)[0],
    )
    agree(
        "TorchRL lambda_return",
        targets.lambda_return(r, next_v, terminated, done, **SETTINGS, axis=-2),
        functional.td_lambda_return_estimate(GAMMA, LAM, next_v, r, done, terminated),
    )
    agree(
        "TorchRL td_error",
        targets.td_error(r, v, next_v, terminated, gamma=GAMMA),
        functional.td0_advantage_estimate(GAMMA, v, next_v, r, done, terminated),
    )


def agree_with_stable_baselines3():
    """Its collector adds a truncated step's bootstrap to the reward."""
    import torch
    from gymnasium.spaces import Discrete
    from stable_baselines3.common.buffers import RolloutBuffer

    s, space = rollout((200, 16), ends=0.05, cuts=0.05), Discrete(2)
    buffer = RolloutBuffer(200, space, space, "cpu", gae_lambda=LAM, gamma=GAMMA, n_envs=16)
    buffer.rewards[:] = s.rewards + s.truncated * s.discounts * s.next_values
    buffer.values[:], buffer.episode_starts[1:] = s.values, s.done[:-1]
    buffer.compute_returns_and_advantage(torch.from_numpy(s.all_values[-1]), s.done[-1])
    agree("Stable-Baselines3 gae", ours("gae", s)(), buffer.advantages)


def agreement():
    """The largest difference from each library, in float32, where the meanings coincide."""
    agree_with_rlax()
    agree_with_torchrl()
    agree_with_stable_baselines3()


def each_call(works, size):
    """Seconds a call. Short calls are timed in runs, so that each library has warm caches."""
    calls = max(1, 300_000 // size)

    def repeated(work):
        for _ in range(calls):
            work()

    return [t / calls for t in race(*(functools.partial(repeated, w) for w in works), rounds=9)]


def speed():
    """Microseconds a call, and how many times as fast as rlax tdkit is."""
    ratios = {}
    for shape in SHAPES:
        s = rollout(shape)
        for name, call in rlax_calls(s).items():
            work, peers = ours(name, s), rlax_layouts(*call)
            assert_equal(work(), peers[0]())
            own, *others = each_call([work, *peers], s.rewards.size)
            ratios.setdefault(name, []).append(min(others) / own)
            times = f"tdkit {own * 1e6:9.1f}   rlax {min(others) * 1e6:9.1f}"
            print(f"  {name:14} {shape!s:14} {times} {ratios[name][-1]:6.2f}x", flush=True)
    for name, each in ratios.items():
        mean = statistics.geometric_mean(each)
        print(f"  {name:14} geometric mean {mean:.2f}x, least {min(each):.2f}x")


def bandwidth():
    """GB/s read and written, beside a one-thread copy of as many bytes into memory in use."""
    for shape in LARGE:
        s = rollout(shape)
        for name, (_, arrays) in our_calls(s).items():
            work = ours(name, s)
            moved = sum(x.nbytes for x in (*arrays, *jax.tree.leaves(work())))
            source, copy = np.ones((2, moved // 2), np.uint8)  # half is read, and half written
            own, plain = race(work, functools.partial(np.copyto, copy, source), rounds=7)
            rates = f"tdkit {moved / own / 1e9:5.1f}   copy {moved / plain / 1e9:5.1f}"
            print(f"  {name:14} {shape!s:14} {rates} {plain / own:5.0%}", flush=True)


if __name__ == "__main__":
    run_sections(agreement, speed, bandwidth)

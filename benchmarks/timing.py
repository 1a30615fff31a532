"""What the benchmarks share: where the peers are, and how a call is timed."""

import os
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("TDKIT_SHARED", Path(__file__).resolve().parents[2] / "shared"))


def best_time(work, seconds=1.0):
    """The shortest of at least two calls, and the result."""
    times = []
    while len(times) < 2 or sum(times) < seconds:
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def race(*works, rounds=5):
    """Each call's shortest time. They take turns, so that a busy spell slows them all alike."""
    times = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            began = time.perf_counter()
            work()
            taken.append(time.perf_counter() - began)
    return [min(taken) for taken in times]


def stepping_alone(task, learn):
    """A call that repeats, with no learner, the very steps that `learn(env)` takes."""
    import gymnasium as gym

    taken = []
    noting = gym.wrappers.TransformAction(gym.make(task), lambda a: taken.append(a) or a, None)
    learn(noting)
    env = gym.Wrapper(gym.make(task))

    def alone():
        env.reset(seed=noting.np_random_seed)
        for action in taken:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return alone


def run_sections(*sections):
    """Run the sections named on the command line, or all of them."""
    for section in sections:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{section.__name__}: {section.__doc__}", flush=True)
            section()

"""Time learning through the public API, beside its peers.

python benchmarks/learning.py [tabular] [stepped] [agent] [family] [own] [shapes] [startup]

The JAX peer is baselines/jax_tabular.py under the folder TDKIT_SHARED. Compiling is left out on
both sides, except in `startup`.
"""

import compileall
import os
import runpy
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import scipy.sparse as sp
from timing import SHARED, race, run_sections, stepping_alone

import tdkit as td

SETTINGS = {"alpha": 0.5, "epsilon": 0.1}
Q_LEARNING, SARSA = td.QLearning(**SETTINGS), td.Sarsa(lam=0.9, **SETTINGS)
TASKS = "CliffWalking-v1", "Taxi-v4"


def tabular():
    """millions of steps a second, against the best tuned JAX loop"""
    job = runpy.run_path(str(SHARED / "baselines" / "jax_tabular.py"))["job"]
    for label, method, peers, runs, steps in [
        ("Q-learning, one run", Q_LEARNING, ["q"], 1, 50_000_000),
        ("Q-learning, 64 runs", Q_LEARNING, ["q"], 64, 2_000_000),
        ("Q-learning, 1,000 short runs", Q_LEARNING, ["q"], 1000, 20_000),
        ("SARSA(0.9), one run", SARSA, ["sarsa-dense", "sarsa-sparse"], 1, 10_000_000),
    ]:
        for task in TASKS:
            learn = td.train if runs == 1 else partial(td.compare, runs=runs)
            jobs = [job(task, peer, runs, steps) for peer in peers]
            ours, *theirs = race(partial(learn, task, method, steps=steps), *jobs)
            rates = [runs * steps / seconds / 1e6 for seconds in (ours, min(theirs))]
            print(
                f"{label:30} {task:16} {rates[0]:6.1f} {rates[1]:6.1f} {min(theirs) / ours:5.2f}x"
            )


def stepped():
    """thousands of steps a second, against the environment alone on the same actions"""
    steps = 50_000
    for task in *TASKS, "Blackjack-v1":
        learn = partial(td.train, method=Q_LEARNING, steps=steps)
        env = gym.Wrapper(gym.make(task))  # unknown to the bridge, so it is stepped
        ours, bare = race(partial(learn, env), stepping_alone(task, learn))
        print(f"{task:16} {steps / ours / 1e3:6.1f} {steps / bare / 1e3:6.1f} {bare / ours:5.0%}")


def agent():
    """microseconds for act and update, against the usual NumPy lines"""
    rng = np.random.default_rng(0)
    states = rng.integers(500, size=100_001).tolist()
    steps = list(zip(states, rng.normal(size=100_000).tolist(), states[1:], strict=False))

    def by_hand():
        q = np.zeros((500, 6))
        for state, reward, next_state in steps:
            action = rng.integers(6) if rng.random() < 0.1 else q[state].argmax()
            q[state, action] += 0.5 * (reward + 0.99 * q[next_state].max() - q[state, action])

    def by_agent(space):
        agent = td.Agent(Q_LEARNING, space, 6)
        for state, reward, next_state in steps:
            agent.update(state, agent.act(state), reward, next_state)

    for label, space in {"counted states": 500, "hashable states": None}.items():
        ours, theirs = (t / len(steps) * 1e6 for t in race(partial(by_agent, space), by_hand))
        print(f"{label:16} {ours:5.2f} {theirs:5.2f} {theirs / ours:5.2f}x")


def family():
    """nanoseconds for an update, and their ratio to Q-learning's"""
    updates = 10_000_000
    methods = [
        (td.DoubleQLearning(**SETTINGS), 1),
        (td.MonteCarloControl(alpha=0.05, epsilon=0.1), 1),
        (td.DynaQ(planning=9, **SETTINGS), 10),
        (td.QLearning(replay=9, **SETTINGS), 10),
        (td.QLearning(alpha=0.5, temperature=1), 1),
        (td.ActorCritic(), 1),
        (td.ActorCritic(lam=0.9), 1),
        (td.TD(alpha=0.1), 1),
        (td.QLearning(merge_loops=True, **SETTINGS), 1),
    ]
    for task in map(td.MDP.from_gymnasium, [*TASKS, "FrozenLake8x8-v1"]):
        for method, each in methods:
            off = {"behaviour": "uniform"} if method.predicts else {}
            gamma = 1 if method.aids.merge_loops else None
            new = partial(td.train, task, method, gamma=gamma, steps=updates // each, **off)
            ours, base = race(new, partial(td.train, task, Q_LEARNING, steps=updates), rounds=3)
            print(f"{task.name:17} {method!r:52} {ours / updates * 1e9:5.1f} {ours / base:5.2f}x")


class OwnQLearning(td.Rule):
    def update(self, values, step):
        target = step.reward + step.discount * values.best(step.next_state)
        delta = target - values.get(step.state, step.action)
        values.add(step.state, step.action, step.alpha * delta)
        return delta


def cliff_reset(rng):
    return 36


def cliff_step(state, action, rng):
    row = min(max(state // 12 + (action == 2) - (action == 0), 0), 3)
    column = min(max(state % 12 + (action == 1) - (action == 3), 0), 11)
    if row == 3 and 0 < column < 11:
        return 36, -100.0, False
    return row * 12 + column, -1.0, row == 3 and column == 11


def own():
    """the time of a user's rule or simulator, over that of the built-in one"""
    simulator = td.Simulator(cliff_reset, cliff_step, 48, 4, gamma=1)
    train = partial(td.train, steps=20_000_000)
    for label, task, method, usual in [
        *((f"rule on {task}", task, OwnQLearning(**SETTINGS), task) for task in TASKS),
        ("simulator of the cliff", simulator, Q_LEARNING, "cliff"),
    ]:
        ours, base = race(partial(train, task, method), partial(train, usual, Q_LEARNING))
        print(f"{label:26} {ours / base:5.2f}x")


def scattered(states, actions, successors, ending=0.02):
    rng, pairs = np.random.default_rng(0), states * actions
    columns = rng.integers(states, size=pairs * successors)
    arrays = np.full(len(columns), 1 / successors), columns, np.arange(pairs + 1) * successors
    ends = np.arange(1, max(2, int(ending * states)))
    P = sp.csr_array(arrays, shape=(pairs, states))
    return td.MDP.from_arrays(P, rng.normal(size=(states, actions)), ends, limit=1000)


def shapes():
    """millions of steps a second on other shapes: Q-learning, its defaults, SARSA(0.9), n = 64"""
    steps = 5_000_000
    methods = Q_LEARNING, td.QLearning(), SARSA, td.Sarsa(n=64, **SETTINGS)
    for label, task in {
        "1,000 states, 2 actions": scattered(1000, 2, 3),
        "100 states, 1,000 actions": scattered(100, 1000, 3),
        "1,000 successors a pair": scattered(1000, 4, 1000),
        "a million states": scattered(1_000_000, 4, 3),
        "two-step episodes": scattered(1000, 4, 3, ending=0.5),
    }.items():
        times = race(
            *(partial(td.train, task, method, steps=steps) for method in methods), rounds=2
        )
        print(f"{label:28}", *(f"{steps / seconds / 1e6:6.1f}" for seconds in times))


def startup():
    """seconds for a command, with an empty and then a full compile cache"""
    compileall.compile_dir(Path(td.__file__).parent, quiet=1)
    for command in [
        "--help",
        "train cliff --episodes 500",
        "train FrozenLake8x8-v1",
        "train mountain-car",
    ]:
        with tempfile.TemporaryDirectory() as cache:
            times = []
            for _ in range(3):
                began = time.perf_counter()
                arguments = [sys.executable, "-m", "tdkit", *command.split()]
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run(arguments, env=environment, capture_output=True, check=True)
                times.append(time.perf_counter() - began)
        print(f"tdkit {command:30} {times[0]:5.2f} {min(times[1:]):5.2f}")


if __name__ == "__main__":
    run_sections(tabular, stepped, agent, family, own, shapes, startup)

"""Learning over features: speed beside swiftsarsa, and how good the defaults are.

python benchmarks/linear.py [compiled] [stepped] [defaults]
"""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gymnasium as gym
import numpy as np
from timing import race, run_sections, stepping_alone

import tdkit as td

TILES = td.TileCoding(8, 8)
SARSA = td.Sarsa(alpha=0.5, epsilon=0.01, lam=0.9, trace="replacing")


def active_tiles(steps):
    """Each step's 8 tiles for the peer, worked out beforehand so that only its learner is timed."""
    env, points = gym.make("MountainCar-v0"), []
    point, _ = env.reset(seed=0)
    for _ in range(steps):
        points.append(point)
        point, _, terminated, truncated, _ = env.step(2 if point[1] >= 0 else 0)
        if terminated or truncated:
            point, _ = env.reset()
    space = env.observation_space
    across = 8 * (np.array(points) - space.low) / (space.high - space.low)
    cells = (across[:, None] + np.outer(range(8), [1, 3]) % 8 / 8).astype(int)
    return (81 * np.arange(8) + 9 * cells[..., 0] + cells[..., 1]).tolist()


def compiled():
    """millions of steps a second of SARSA(0.9): tdkit with the task, and swiftsarsa without"""
    import swiftsarsa

    steps, tiles = 5_000_000, active_tiles(100_000)

    def peer():
        # Features, actions, lambda, alpha, meta step, eta, decay, trace threshold, least step.
        learner = swiftsarsa.SwiftSarsaBinaryFeatures(
            648, 3, 0.9, 0.06, 1e-3, 0.5, 0.999, 1e-3, 1e-10
        )
        for active in tiles:
            values = learner.get_action_values(active)
            learner.learn(active, -1.0, 1.0, values.index(max(values)))

    ours, theirs = race(
        partial(td.train, "mountain-car", SARSA, features=TILES, steps=steps), peer, rounds=3
    )
    ours, theirs = steps / ours / 1e6, len(tiles) / theirs / 1e6
    print(f"{ours:.1f} {theirs:.2f} {ours / theirs:.0f}x")


def stepped():
    """thousands of steps a second, against the environment alone on the same actions"""
    for task in "MountainCar-v0", "Acrobot-v1":
        learn = partial(td.train, method=SARSA, features=TILES, steps=30_000)
        ours, bare = race(partial(learn, task), stepping_alone(task, learn), rounds=3)
        print(f"{task:16} {30 / ours:6.1f} {30 / bare:6.1f} {bare / ours:5.0%}")


def untuned(task, judge, seed):
    began = time.perf_counter()
    run = td.train(task, seed=seed)
    seconds, env, total = time.perf_counter() - began, gym.make(judge), 0.0
    for episode in range(100):
        (observation, _), ended = env.reset(seed=10**6 + episode), False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(run.act(observation))
            total, ended = total + reward, terminated or truncated
    return total / 100, seconds


def defaults():
    """for five seeds, the mean return of 100 fresh Gymnasium episodes; and the longest run"""
    judges = {
        "MountainCar-v0": "MountainCar-v0",
        "Acrobot-v1": "Acrobot-v1",
        "cart-pole": "CartPole-v1",
    }
    with ProcessPoolExecutor(2) as pool:
        results = {
            task: pool.map(partial(untuned, task, judge), range(10, 15))
            for task, judge in judges.items()
        }
        for task, pairs in results.items():
            scores, seconds = zip(*pairs, strict=True)
            print(
                f"{task:16}",
                *(f"{score:7.1f}" for score in scores),
                f"{max(seconds):4.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    run_sections(compiled, stepped, defaults)

"""How close `td.train(task)` comes to the optimum with no settings, over ten seeds.

python benchmarks/defaults.py [tables] [maps] [blackjack]
"""

import dataclasses
import functools
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from timing import run_sections

import tdkit as td

CARDS = [(card, (4 if card == 10 else 1) / 13) for card in range(1, 11)]


def tables():
    """seeds within 1% of the optimal start value, the worst gap, and seconds a run"""
    made = {
        "FrozenLake-v1": {},
        "FrozenLake-v1 dry": {"is_slippery": False},
        "FrozenLake-v1 0.75": {"success_rate": 0.75},
        "FrozenLake-v1 costs": {"reward_schedule": (1, -1, -0.01)},
        "FrozenLake8x8-v1": {},
        "FrozenLake8x8-v1 dry": {"is_slippery": False},
        "FrozenLake-v1 10x10": {"desc": generate_random_map(10, 0.85, seed=21)},
        "FrozenLake-v1 16x16": {"desc": generate_random_map(16, 0.85, seed=22)},
        "CliffWalking-v1": {},
        "CliffWalkingSlippery-v1": {},
        "Taxi-v4": {},
        "Taxi-v4 rain": {"is_rainy": True},
    }
    tasks = {k: td.MDP.from_gymnasium(gym.make(k.split()[0], **v)) for k, v in made.items()}
    for name in "FrozenLake8x8-v1", "CliffWalkingSlippery-v1":
        tasks[f"{name} x1000"] = dataclasses.replace(tasks[name], reward=1000 * tasks[name].reward)

    for name in "FrozenLake-v1", "FrozenLake8x8-v1":
        tasks[f"{name} gamma 1"] = dataclasses.replace(tasks[name], gamma=1)

    def timed(task, seed):
        began = time.perf_counter()
        return td.train(task, seed=seed).gap, time.perf_counter() - began

    with ThreadPoolExecutor(2) as pool:
        for name, task in tasks.items():
            gaps, seconds = np.transpose(list(pool.map(timed, [task] * 10, range(10))))
            shares = gaps / abs(td.solve(task, tol=1e-6).start_value)
            print(f"{name:30} {sum(shares <= 0.01):2} {max(shares):7.2%} {np.median(seconds):4.1f}")


def maps():
    """of ten random lakes, those within 1% and 10% of the optimum: by default, and unaided"""
    methods = td.QLearning(), td.QLearning(curious=False, merge_loops=False)

    def shortfalls(lake):
        return [td.train(lake, method).gap / td.solve(lake).start_value for method in methods]

    with ThreadPoolExecutor(2) as pool:
        for gamma, size in itertools.product((0.99, 1), (8, 12, 16)):
            drawn = (generate_random_map(size, seed=seed) for seed in range(200, 210))
            envs = (gym.make("FrozenLake-v1", desc=desc) for desc in drawn)
            lakes = [dataclasses.replace(td.MDP.from_gymnasium(env), gamma=gamma) for env in envs]
            shares = np.transpose(list(pool.map(shortfalls, lakes)))
            counts = [f"{sum(row <= 0.01):2} {sum(row <= 0.1):2}" for row in shares]
            print(f"gamma {gamma:<4} {size:2}x{size:<2}", *counts, sep="    ")


def dealt(total, soft, card):
    total += card
    if card == 1 and total <= 11:
        return total + 10, True
    return (total - 10, False) if total > 21 and soft else (total, soft)


@functools.cache
def showdown(total, dealer):
    if dealer[0] < 17:
        return sum(p * showdown(total, dealt(*dealer, card)) for card, p in CARDS)
    return 1 if dealer[0] > 21 else np.sign(total - dealer[0])


def blackjack_value(act):
    """A policy's exact mean return, by recursion over an infinite deck."""

    @functools.cache
    def value(hand, shown, natural=False):
        if hand[0] > 21:
            return -1
        if act((hand[0], shown, hand[1])):
            return sum(p * value(dealt(*hand, card), shown) for card, p in CARDS)
        if natural:
            return sum(p for card, p in CARDS if {card, shown} != {1, 10})
        return showdown(hand[0], dealt(0, False, shown))

    return sum(
        p * q * r * value(dealt(*dealt(0, False, one), two), shown, {one, two} == {1, 10})
        for one, p in CARDS
        for two, q in CARDS
        for shown, r in CARDS
    )


def blackjack():
    """the exact value of the learned policy (the optimum is -0.0431), and seconds"""
    for seed in range(3):
        began = time.perf_counter()
        run = td.train("Blackjack-v1", seed=seed)
        print(f"seed {seed} {blackjack_value(run.act):.4f} {time.perf_counter() - began:.0f}")


if __name__ == "__main__":
    run_sections(tables, maps, blackjack)

"""Do `evaluate` and `improve` tell the truth, and how fast? The figures in docs/decisions.md."""

import importlib.util
import itertools
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import SHARED, run_sections

import tdkit as td

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "logs"))
from decision_worlds import WORLDS, followed, lake


def intervals(seeds=50):
    """How often each estimator's 95% interval holds the truth, and its median width."""
    rows = []
    for name, world in WORLDS.items():
        logging, target = world.near_optimal(0.7), world.near_optimal(0.2)
        truth = world.value(target)
        for episodes in (50, 1000):
            for seed in range(seeds):
                result = world.fit(logging, episodes, seed).evaluate(target)
                table = result.table.set_index("estimator")[["low", "high"]]
                table.loc["recommended"] = result.low, result.high
                for estimator, low, high in table.itertuples():
                    rows.append((name, episodes, estimator, low <= truth <= high, high - low))
    found = pd.DataFrame(rows, columns=["world", "episodes", "estimator", "held", "width"])
    for by, part in (("estimator", found), ("world", found[found.estimator == "recommended"])):
        summary = part.groupby([by, "episodes"], sort=False).agg(
            {"held": "mean", "width": "median"}
        )
        print(summary.unstack().round(3).to_string())


def safety(seeds=range(5000, 5010)):
    """How often the improved policy is truly no worse than the logging one, and `low` holds."""
    rows = []
    for name, world in (WORLDS | {"FrozenLake8x8": lake(gamma=0.99, limit=200)}).items():
        for episodes, seed in itertools.product((5, 20, 200, 2000), seeds):
            loggers = {f"epsilon {e}": world.near_optimal(e) for e in (1, 0.5, 0.1)}
            for logger, logging in (loggers | {"habit": world.habitual(0.6, seed)}).items():
                try:
                    result = world.fit(logging, episodes, seed).improve()
                except td.InputError:  # a few cut-off episodes may show no end at all
                    continue
                truth = world.value(followed(result.policy, logging))
                safe, held = truth >= world.value(logging) - 1e-6, not result.low > truth + 1e-6
                rows.append((name, logger, episodes, safe, held, len(result.policy) > 0))
    shares = ["no worse", "low holds", "offered"]
    found = pd.DataFrame(rows, columns=["world", "logger", "episodes", *shares])
    for by in ("world", "logger"):
        print(found.pivot_table(shares, by, "episodes", margins=True).round(3).to_string())
    print(found.episodes.value_counts().sort_index().to_dict(), "logs")


def sepsis():
    """The improved policy's true value on the ICU-Sepsis log."""
    package = Path(importlib.util.find_spec("icu_sepsis").origin).parent
    dynamics = np.load(package / "envs" / "assets" / "dynamics.npz")
    moves, rewards = dynamics["tx_mat"][:713], dynamics["r_mat"][:713]
    expert, start = dynamics["expert_policy"][:713], dynamics["d_0"][:713]

    def value(policy):
        chain = np.einsum("sa,sat->st", policy, moves)[:, :713]
        reward = np.einsum("sa,sat,sat->s", policy, moves, rewards)
        return start @ np.linalg.solve(np.eye(713) - chain, reward)

    result = td.fit(SHARED / "data" / "icu_sepsis_expert_log.csv.gz", lam=0).improve()
    print(f"true {value(followed(result.policy, expert)):.4f}, logging {value(expert):.4f}")
    print(f"reported {result.value:.4f} ({result.low:.4f} to {result.high:.4f})")
    print(f"coverage {result.coverage:.3f}, {result.changed_states} states changed")


def speed(states=100_000, length=20):
    """Seconds for 100,000 states and 4 actions, each pair leading to one of 3 states."""
    rng = np.random.default_rng(0)
    successors, pay = rng.integers(states, size=(states, 4, 3)), rng.normal(size=(states, 4))
    for rows in (100_000, 1_000_000, 10_000_000):
        episodes = rows // length
        action = rng.integers(4, size=(length, episodes))
        state = np.tile(rng.integers(states, size=episodes), (length + 1, 1))
        for t in range(length):
            state[t + 1] = successors[state[t], action[t], rng.integers(3, size=episodes)]
        log = {"state": state[:-1], "next_state": state[1:], "action": action}
        log["reward"] = pay[state[:-1], action] + rng.normal(size=action.shape)
        frame = pd.DataFrame({name: column.T.ravel() for name, column in log.items()})
        frame["episode"] = np.arange(rows) // length
        fit = td.fit(frame, ends="truncated", gamma=0.9, lam=0)
        began = time.perf_counter()
        fit.evaluate(0)
        between = time.perf_counter()
        fit.improve()
        ended = time.perf_counter()
        print(f"{rows:>11,} rows: evaluate {between - began:.1f}, improve {ended - between:.1f}")


if __name__ == "__main__":
    run_sections(intervals, safety, sepsis, speed)

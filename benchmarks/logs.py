"""Fitting large logs, beside a hand-written pandas and SciPy script that gives no error bars.

    python benchmarks/logs.py [speed] [growth] [many_states] [memory]

The logs are the sepsis log of TDKIT_SHARED, repeated under new episode numbers. TDKIT_ROWS sets
their length (10,000,000), and `memory` takes ten times that.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv, parquet
from scipy import sparse
from scipy.sparse.linalg import spsolve
from timing import SHARED, race, run_sections

import tdkit as td

ROWS = int(float(os.environ.get("TDKIT_ROWS", 10_000_000)))
SEPSIS = SHARED / "data" / "icu_sepsis_expert_log.csv.gz"


@contextmanager
def repeated(rows, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"log.{suffix}")
        log = csv.read_csv(SEPSIS)
        episode = log["episode"].to_numpy()
        writer = csv.CSVWriter if suffix == "csv" else parquet.ParquetWriter
        with writer(path, log.schema) as file:
            for copy in range(round(rows / len(log))):
                file.write_table(
                    log.set_column(0, "episode", [episode + copy * (episode.max() + 1)])
                )
        yield path


def by_hand(path):
    """Batch TD(0) and every-visit Monte Carlo, as a careful pandas user would write them."""
    used = ["episode", "step", "state", "reward", "next_state", "terminated"]
    if path.suffix == ".csv":
        log = pd.read_csv(path, usecols=used)
    else:
        log = pd.read_parquet(path, columns=used)
    log = log.sort_values(["episode", "step"])
    rewards = log.groupby("episode").reward
    returns = rewards.transform("sum") - rewards.cumsum() + log.reward
    mc = returns.groupby(log.state).mean()
    state, labels = pd.factorize(log.state, sort=True)
    going = ~log.terminated.to_numpy(bool)
    successor = labels.get_indexer(log.next_state[going])
    shape = len(labels), len(labels)
    moves = sparse.csr_array((np.ones(len(successor)), (state[going], successor)), shape)
    system = sparse.diags_array(np.bincount(state).astype(float)) - moves
    return spsolve(system.tocsc(), np.bincount(state, log.reward)), mc


def fit(path, lam):
    return td.fit(path, action=[], lam=lam).table


def speed():
    """Seconds by hand, at lam=0 and at lam="auto". Goals: 1x from CSV, 2x from Parquet; 3x cost."""
    for suffix in "csv", "parquet":
        with repeated(ROWS, suffix) as path:
            table = fit(path, 0)
            np.testing.assert_allclose(table.td, by_hand(path)[0], atol=1e-6)
            works = partial(by_hand, path), partial(fit, path, 0), partial(fit, path, "auto")
            hand, plain, auto = race(*works, rounds=2)
        print(
            f"{suffix:8} {table.visits.sum():,} rows: by hand {hand:.2f}, lam=0 {plain:.2f} "
            f"({hand / plain:.2f}x as fast), auto {auto:.2f} ({auto / plain:.2f}x the cost)"
        )


def growth():
    """Seconds at lam=0 from Parquet, for a tenth of the rows and for all of them."""
    with repeated(ROWS // 10, "parquet") as short, repeated(ROWS, "parquet") as long:
        times = race(partial(fit, short, 0), partial(fit, long, 0), rounds=3)
    print(f"{times[0]:.2f} and {times[1]:.2f}: {times[1] / times[0]:.1f}x")


def many_states():
    """Seconds for 100,000 states that lead to each other at random, in episodes of ten steps."""
    random, rows = np.random.default_rng(0), ROWS // 5
    state = random.integers(100_000, size=rows)
    reward = state % 7 + random.normal(size=rows)
    log = pd.DataFrame({"episode": np.arange(rows) // 10, "state": state, "reward": reward})
    for lam in 0, "auto":
        (taken,) = race(partial(td.fit, log, ends="terminal", lam=lam), rounds=1)
        print(f"{rows:,} rows, lam={lam}: {taken:.2f}")


def memory():
    """The peak memory of a process that fits ten times the rows from Parquet. Goal: 8 GB."""
    # Linux's high-water mark starts afresh in a child, whereas getrusage inherits the parent's.
    script = (
        "import sys, time, tdkit as td; began = time.perf_counter(); "
        "fit = td.fit(sys.argv[1]); "
        "peak = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 / 1e9; "
        "print(f'{fit.audit.rows:,} rows: {peak:.2f} GB, {time.perf_counter() - began:.0f} s')"
    )
    with repeated(10 * ROWS, "parquet") as path:
        subprocess.run([sys.executable, "-c", script, path], check=True)


if __name__ == "__main__":
    run_sections(speed, growth, many_states, memory)

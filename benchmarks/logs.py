"""Fitting large logs, beside a hand-written pandas and SciPy script that gives no error bars.

    python benchmarks/logs.py [speed] [growth] [many_states] [memory]

The logs are those of TDKIT_SHARED, repeated under new episode names. TDKIT_ROWS sets their length
(10,000,000), and `memory` takes ten times that.
"""

import itertools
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
SEPSIS = {
    "file": "icu_sepsis_expert_log.csv.gz",
    "roles": {"episode": ["episode"], "order": "step", "state": ["state"], "reward": "reward"}
    | {"next_state": ["next_state"], "terminated": "terminated"},
    "ended": lambda log: log.terminated.to_numpy(bool),
}
BASEBALL = {
    "file": "retrosheet_2016.csv.gz",
    "roles": {"episode": ["game_id", "inn_ct", "bat_home_id"], "order": "event_id"}
    | {"state": ["bases", "outs_ct"], "next_state": ["new_bases", "new_outs"]}
    | {"reward": "runs_scored", "terminated": "new_outs = 3"},
    "ended": lambda log: log.new_outs.to_numpy() == 3,
}


@contextmanager
def repeated(rows, suffix, kind=SEPSIS):
    with tempfile.TemporaryDirectory() as folder:
        path, name = Path(folder, f"log.{suffix}"), kind["roles"]["episode"][0]
        text = csv.ConvertOptions(column_types=dict.fromkeys(["bases", "new_bases"], "string"))
        log = csv.read_csv(SHARED / "data" / kind["file"], convert_options=text)
        episode = log[name].to_pandas()
        unquoted = partial(csv.CSVWriter, write_options=csv.WriteOptions(quoting_style="none"))
        with (unquoted if suffix == "csv" else parquet.ParquetWriter)(path, log.schema) as file:
            for copy in range(round(rows / len(log))):
                renamed = episode + copy * len(log) if kind is SEPSIS else f"{copy:04}" + episode
                file.write_table(log.set_column(0, name, [renamed.to_numpy()]))
        yield path


def by_hand(path, kind):
    """Batch TD(0) and every-visit Monte Carlo, as a careful pandas user would write them."""
    episode, order, state, reward, next_state = (
        kind["roles"][role] for role in ("episode", "order", "state", "reward", "next_state")
    )
    used = [*episode, order, *state, reward, *next_state, *["terminated"] * (kind is SEPSIS)]
    if path.suffix == ".csv":
        log = pd.read_csv(path, usecols=used, dtype={"bases": str, "new_bases": str})
    else:
        log = pd.read_parquet(path, columns=used)
    log = log.sort_values([*episode, order])
    rewards = log.groupby(episode)[reward]
    returns = rewards.transform("sum") - rewards.cumsum() + log[reward]
    states = log.groupby(state)
    codes, visits = states.ngroup().to_numpy(), states.size()
    mc = np.bincount(codes, returns) / visits
    going = ~kind["ended"](log)
    successor = visits.index.get_indexer(log.loc[going, next_state].set_index(next_state).index)
    shape = len(visits), len(visits)
    moves = sparse.csr_array((np.ones(len(successor)), (codes[going], successor)), shape)
    system = sparse.diags_array(visits.to_numpy(float)) - moves
    return spsolve(system.tocsc(), np.bincount(codes, log[reward])), mc


def fit(path, lam, kind=SEPSIS):
    return td.fit(path, **kind["roles"], action=[], lam=lam).table


def speed():
    """Seconds by hand, at lam=0 and at lam="auto". Goals: 1x from CSV, 2x from Parquet; 3x cost."""
    for kind, suffix in itertools.product([BASEBALL, SEPSIS], ["csv", "parquet"]):
        with repeated(ROWS, suffix, kind) as path:
            table = fit(path, 0, kind)
            np.testing.assert_allclose(table.td, by_hand(path, kind)[0], atol=1e-6)
            ours = (partial(fit, path, lam, kind) for lam in (0, "auto"))
            hand, plain, auto = race(partial(by_hand, path, kind), *ours, rounds=2)
        print(
            f"{kind['file'][:10]} {suffix:8} {table.visits.sum():,} rows: by hand {hand:.2f}, "
            f"lam=0 {plain:.2f} ({hand / plain:.2f}x as fast), "
            f"auto {auto:.2f} ({auto / plain:.2f}x the cost)"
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

"""How fast studies run: python benchmarks/studies.py [SECTION ...]

`cluster` takes over two minutes, so it runs only when named. STUDY_SECONDS shortens it.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from timing import best_time, race, run_sections

import tdkit as td
from tdkit.experiments import drivers
from tdkit.experiments.conducting import conduct

SWEEP = td.grid(td.TD, n=[2**k for k in range(10)], alpha=np.linspace(0.02, 1, 50).tolist())
PAIR = {"SARSA": td.Sarsa(0.5, 0.1), "Q-learning": td.QLearning(0.5, 0.1)}


def sweep():
    return td.compare("random-walk-19", SWEEP, runs=100, episodes=10)


def short_runs():
    return td.compare("random-walk-19", td.TD(0.1), runs=200_000, episodes=10)


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def figure():
    """Figure 7.2 in full, and what keeping its runs on disk adds."""
    seconds, study = best_time(sweep)
    best = min(study.errors, key=lambda name: np.nan_to_num(study.errors[name].mean(), nan=np.inf))
    print(f"{seconds:.2f} s; least error at {best}")
    with tempfile.TemporaryDirectory() as folder:
        for what in "keeping", "recalling":
            began = time.perf_counter()
            conduct(study, 0, None, Path(folder))
            print(f"{what}: {time.perf_counter() - began:.2f} s")


def kernel():
    """The share of one core's time that is spent in calls of the kernel."""
    timed, inside = drivers.Pace.timed, []

    def counted(*arguments):
        began = time.perf_counter()
        status = timed(*arguments)
        inside.append(time.perf_counter() - began)
        return status

    drivers.Pace.timed = counted
    for work in sweep, short_runs:
        work()
        inside.clear()
        with one_core():
            began = time.perf_counter()
            work()
        print(f"{work.__name__}: {sum(inside) / (time.perf_counter() - began):.0%}")
    drivers.Pace.timed = timed


def scaling():
    """All cores against one."""

    def cliff():
        td.compare("cliff", PAIR, runs=8000, episodes=500)

    for work in sweep, short_runs, cliff:
        together, alone = race(work, one_core()(work), rounds=3)
        print(f"{work.__name__}: {alone:.2f} s, {together:.2f} s, {alone / together:.2f}x")


def memory():
    """Peak memory on a map of 10,000 states. Every 1,000 runs' policies would take 40 MB."""
    program = """if True:
        import re, sys, tdkit as td
        grid = td.MDP.from_grid("\\n".join(["SG" + "F" * 98] + ["F" * 100] * 99))
        td.compare(grid, td.QLearning(0.5, 0.1), runs=int(sys.argv[1]), steps=100)
        # Not getrusage, whose peak is inherited from the parent.
        print(int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) // 1024)
    """
    for runs in 1000, 4000, 16_000:
        peak = subprocess.check_output([sys.executable, "-c", program, str(runs)], text=True)
        print(f"{runs:,} runs: {peak.strip()} MB")


def cluster():
    """A study of a minute on threads, and on as many Dask worker processes."""
    from distributed import Client, LocalCluster

    def study(runs, client=None):
        began = time.perf_counter()
        done = td.compare("cliff", PAIR, runs=runs, steps=2_000_000, client=client)
        return time.perf_counter() - began, done.returns["SARSA"]

    study(2)
    runs = max(2, round(20 * float(os.environ.get("STUDY_SECONDS", 60)) / study(20)[0]))
    here, expected = study(runs)
    workers = len(os.sched_getaffinity(0))
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=quiet,
    )
    with local, Client(local) as client:
        study(4 * workers, client)
        there, returns = study(runs, client)
    same = np.array_equal(returns, expected, equal_nan=True)
    print(f"threads {here:.1f} s, Dask {there:.1f} s: {there / here - 1:+.1%}; same: {same}")


if __name__ == "__main__":
    run_sections(figure, kernel, scaling, memory, *[cluster] * ("cluster" in sys.argv))

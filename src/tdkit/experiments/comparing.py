"""`compare`: many runs of several methods, on all cores."""

import dataclasses
import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from tdkit import checks, tasks
from tdkit.errors import InputError, Interrupted
from tdkit.experiments.defaults import default_method
from tdkit.experiments.scoring import Answers
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.shares import Share
from tdkit.experiments.study import Block, Study
from tdkit.methods import Method
from tdkit.methods.catalogue import as_method
from tdkit.progress import Progress
from tdkit.tasks import MDP, Environment

STEP_BINS = 100
MOST_POINTS = 20_000_000  # methods x runs x bins; past this, a bin holds several episodes
MOST_RUNS = MOST_POINTS // 2  # of all methods together
MOST_HELD = 4_000_000  # numbers in one share's outcomes, and actions in policies not yet scored


def compare(
    task: Any,
    methods: Mapping[str, Method] | Iterable[Method | str] | Method | str | None = None,
    *,
    runs: int | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    gamma: float | None = None,
    limit: int | None = None,
    seed: int = 0,
    policy: Any = None,
    behaviour: Any = None,
    initial: Any = None,
) -> Study:
    """Run each method `runs` times. Run i of every method has the same random streams.

    The other arguments are those of `train`. By default there are 100 runs (10 of a task that is
    stepped in Python) of 500 episodes (100,000 steps of a task that never ends).

    >>> study = compare("cliff", ["sarsa", "q-learning"], runs=10, episodes=50)
    >>> study.returns["SARSA"].shape
    (10, 50)
    """
    budget, loaded = Budget(episodes, steps), tasks.load(task)
    if methods is None:
        methods = default_method(loaded, policy is not None or behaviour is not None)
    named = _named(methods)
    runs = (10 if isinstance(loaded, Environment) else 100) if runs is None else runs
    runs = checks.count("runs", runs, 1, MOST_RUNS // len(named))
    if not budget.size:
        endless = isinstance(loaded, MDP) and not loaded.can_end and not (limit or loaded.limit)
        budget = Budget(steps=100_000) if endless else Budget(episodes=500)
    arguments = {"policy": policy, "behaviour": behaviour, "initial": initial}
    setups, checked = {}, {}
    for name, method in named.items():
        kind = type(method)  # settings never change how the other arguments are checked
        if kind not in checked:
            checked[kind] = Setup.checked(
                loaded, method, gamma=gamma, limit=limit, seed=seed, **arguments
            )
        setups[name] = dataclasses.replace(
            checked[kind], method=method.resolved(checked[kind].layout)
        )
        setups[name].check_ends()
    bins = min(MOST_POINTS // (runs * len(named)), STEP_BINS if budget.steps else budget.size)
    answers = Answers.of(next(iter(setups.values())))
    study = Study(setups, budget, runs, -(-budget.size // bins), answers)
    _carry_out(study, 0)
    return study


@dataclasses.dataclass(frozen=True)
class Rerun:
    """Runs some of a study's methods again, on the run numbers that follow its own."""

    blank: Study
    first_run: int

    def __call__(self, names: Sequence[str], runs: int) -> Study:
        setups = {name: self.blank.setups[name] for name in names}
        study = dataclasses.replace(self.blank, setups=setups, runs=runs, blocks={})
        _carry_out(study, self.first_run)
        return study


def _named(methods: Any) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        pairs = [(str(name), as_method(method)) for name, method in methods.items()]
    else:
        several = isinstance(methods, Iterable) and not isinstance(methods, str)
        listed = [as_method(method) for method in (methods if several else [methods])]
        distinct = len({method.title for method in listed}) == len(listed)
        pairs = [(method.title if distinct else repr(method), method) for method in listed]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise InputError("methods must hold at least one method, and none of them twice")
    return dict(pairs)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shares(study: Study, first_run: int) -> Iterator[tuple[str, Share]]:
    """Enough shares to keep every core busy, taking the methods in turn."""
    largest = MOST_HELD // (5 * len(study.positions) + study.setup.layout.n_states)
    wanted = -(-4 * _cores() // len(study.setups))
    size = max(1, min(largest, -(-study.runs // wanted)))
    for first in range(0, study.runs, size):
        for name, setup in study.setups.items():
            measured = setup.method.predicts and study.answers
            truth = measured.policy_values if measured else None
            runs = min(size, study.runs - first)
            yield name, Share(setup, study.budget, study.bin_size, truth, first_run + first, runs)


def _carry_out(study: Study, first_run: int) -> None:
    study.rerun = Rerun(dataclasses.replace(study, blocks={}), first_run + study.runs)
    shares, stop = list(_shares(study, first_run)), threading.Event()
    total = study.runs * len(study.setups)
    workers = _cores() if study.setup.compiled else 1  # Python's own stepping holds the GIL
    held = 0

    def work(share: Share) -> Block:
        nonlocal held
        outcomes = share.work(lambda runs: progress.advance(runs / total), stop)
        block = Block.of(outcomes, share.truth is not None)
        held += block.policies.size
        if held > MOST_HELD and study.answers and block.policies.size and not stop.is_set():
            block.score(study.answers)
        return block

    with (
        Progress(f"Comparing on {study.task.name}") as progress,
        ThreadPoolExecutor(workers) as pool,
    ):
        futures = [pool.submit(work, share) for _, share in shares]
        try:
            for future in as_completed(futures):
                future.result()
        except KeyboardInterrupt:
            study.interrupted = True
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    for (name, _), future in zip(shares, futures, strict=True):
        if not future.cancelled() and len(future.result().totals):
            study.blocks.setdefault(name, []).append(future.result())
    if study.interrupted:
        if not study.blocks:
            raise KeyboardInterrupt
        warnings.warn(
            "stopped by Ctrl-C; only the finished runs are kept", Interrupted, stacklevel=3
        )

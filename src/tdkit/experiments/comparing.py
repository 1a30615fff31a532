"""`compare`: many runs of several methods, on all cores."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tdkit import checks, tasks
from tdkit.errors import InputError
from tdkit.experiments.clusters import require_client
from tdkit.experiments.conducting import conduct
from tdkit.experiments.defaults import default_method
from tdkit.experiments.scoring import Answers
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.study import Study
from tdkit.io.files import PathLike
from tdkit.methods import Method
from tdkit.methods.catalogue import as_method
from tdkit.shown import showing
from tdkit.tasks import MDP, Environment

STEP_BINS = 100
MOST_POINTS = 20_000_000  # methods x runs x bins; past this, a bin holds several episodes
MOST_RUNS = MOST_POINTS // 2  # of all methods together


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
    features: Any = None,
    initial: Any = None,
    client: Any = None,
    out: PathLike | None = None,
) -> Study:
    """Run each method `runs` times. Run i of every method has the same random streams.

    The other arguments are those of `train`. By default there are 100 runs (10 of a task that is
    stepped in Python) of 500 episodes (100,000 steps of a task that never ends).

    With a Dask `client` the runs are done on its cluster, and give the same numbers. With `out`,
    finished runs are kept in that folder as they come, so that the same call goes on from there
    after Ctrl-C or a kill, and the tables, figures and report are written there at the end.

    >>> study = compare("cliff", ["sarsa", "q-learning"], runs=10, episodes=50)
    >>> study.returns["SARSA"].shape
    (10, 50)
    """
    if client is not None:
        require_client(client)
    budget, loaded = Budget(episodes, steps), tasks.load(task)
    if methods is None:
        methods = default_method(loaded, policy is not None or behaviour is not None, features)
    named = _named(methods)
    runs = (10 if isinstance(loaded, Environment) else 100) if runs is None else runs
    runs = checks.count("runs", runs, 1, MOST_RUNS // len(named))
    if not budget.size:
        endless = isinstance(loaded, MDP) and not loaded.can_end and not (limit or loaded.limit)
        budget = Budget(steps=100_000) if endless else Budget(episodes=500)
    arguments = {"policy": policy, "behaviour": behaviour, "initial": initial, "features": features}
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
    folder = None if out is None else _folder(out)
    _carry_out(study, 0, client, folder)
    if folder is not None and not study.interrupted:
        study.write(folder)
    return study


@dataclasses.dataclass(frozen=True, eq=False)
class Rerun:
    """Runs some of a study's methods again, on the run numbers that follow its own."""

    blank: Study
    first_run: int
    client: Any = None
    out: Path | None = None

    def __call__(self, names: Sequence[str], runs: int) -> Study:
        if not names or set(names) - set(self.blank.setups):
            raise InputError(f"names must be some of the study's methods, not {names!r}")
        setups = {name: self.blank.setups[name] for name in names}
        runs = checks.count("runs", runs, 1, MOST_RUNS // len(setups))
        study = dataclasses.replace(self.blank, setups=setups, runs=runs, blocks={})
        connected = self.client is not None and self.client.status == "running"
        _carry_out(study, self.first_run, self.client if connected else None, self.out)
        return study

    def __reduce__(self) -> tuple[Any, ...]:
        return Rerun, (self.blank, self.first_run)  # a connection and a folder do not travel


def _carry_out(study: Study, first_run: int, client: Any, out: Path | None) -> None:
    study.rerun = Rerun(dataclasses.replace(study, blocks={}), first_run + study.runs, client, out)
    conduct(study, first_run, client, out)


def _folder(out: object) -> Path:
    if not isinstance(out, str | os.PathLike):
        raise InputError(f"out must be the path of a folder, not {out!r}")
    showing("folder").require_folder(out)
    return Path(out).expanduser().resolve()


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

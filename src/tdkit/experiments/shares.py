"""A share of a study, which is some consecutive runs of one method, and how it is worked."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from tdkit.engine.chance import seed_words
from tdkit.engine.history import History
from tdkit.engine.loops import Outcomes, Wipe, collect, run_many
from tdkit.engine.trial import DONE, FULL, PAUSED
from tdkit.errors import DivergenceError
from tdkit.experiments.drivers import CompiledDriver, Pace
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.stepped import SteppedDriver
from tdkit.experiments.study import Block
from tdkit.methods.method import Floats

OVERTIME = 2.0  # seconds, after which a batch starts no new run and hands the rest back

Report = Callable[[float], bool]  # told how many more runs are done; says whether to go on


class Share(NamedTuple):
    name: str
    first_run: int
    runs: int


class Result(NamedTuple):
    """The runs of a share that were finished, which are its first ones."""

    name: str
    first_run: int
    block: Block
    seconds: float = 0.0

    @property
    def runs(self) -> int:
        return len(self.block.totals)


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is needed to work any share of a study."""

    setups: dict[str, Setup]
    budget: Budget
    bin_size: int
    truth: Floats | None  # to measure a prediction's error against
    _allowances: dict[object, int] = field(default_factory=dict)  # steps in a slice, as last found

    @property
    def setup(self) -> Setup:
        """The first method's setup. All share its task, gamma, limit and seed."""
        return next(iter(self.setups.values()))

    @property
    def bins(self) -> int:
        return -(-self.budget.size // self.bin_size)

    def work(self, batch: Sequence[Share], report: Report = lambda runs: True) -> list[Result]:
        """Work the shares in order, until they are done, time is up or `report` says to stop."""
        results, deadline = [], time.perf_counter() + OVERTIME
        for share in batch:
            began = time.perf_counter()
            block = self._block(share, report, deadline)
            ended = time.perf_counter()
            results.append(Result(share.name, share.first_run, block, ended - began))
            if ended > deadline or not report(0):
                break
        return results

    def _block(self, share: Share, report: Report, deadline: float) -> Block:
        setup = self.setups[share.name]
        truth = self.truth if setup.method.predicts else None
        history = partial(History.empty, self.bins, self.bin_size, bool(self.budget.steps), truth)
        scored = setup.model is not None and not setup.method.predicts
        seeds = seed_words(setup.seed, share.first_run, share.runs)
        shape = History.empty(self.bins, 1, False, None).bins.shape
        outcomes = Outcomes.empty(seeds, shape, setup.layout.n_states if scored else 0)
        if setup.compiled:
            self._compiled(CompiledDriver(setup, history), outcomes, report, deadline)
        else:
            self._stepped(partial(SteppedDriver, setup, history), outcomes, report, deadline)
        return Block.of(outcomes, truth is not None)

    def _compiled(
        self, driver: CompiledDriver, outcomes: Outcomes, report: Report, deadline: float
    ) -> None:
        driver.allow(self.budget)
        status, done, world, pace = PAUSED, 0.0, driver.world, Pace()
        wipe, method = Wipe(driver.trial), driver.setup.method
        # Working up from a short slice takes several calls, and each must win the GIL back. Methods
        # that differ only in alpha cost about the same a step, so they do it once between them.
        kind = type(method), *(method.settings() | {"alpha": None}).values()
        pace.allowance = self._allowances.get(kind, pace.allowance)
        while status != DONE:
            if status == FULL:  # the trial has been rebuilt larger
                blank = driver.learning.blank()
                blank.budget.base[:] = driver.trial.budget.base
                wipe = Wipe(driver.trial, blank)
            self._allowances[kind] = pace.allowance
            status = pace.timed(run_many, driver.trial, world, wipe.plan, outcomes)
            driver.attend(status)
            filled = int(outcomes.filled["runs"])
            spent = driver.episodes if self.budget.episodes else driver.steps
            before, done = done, filled + spent / self.budget.size
            if not report(done - before):
                return
            if time.perf_counter() > deadline:  # the run in hand becomes the last
                outcomes = outcomes._replace(seeds=outcomes.seeds[: filled + 1])

    def _stepped(
        self, new: Callable[[], SteppedDriver], outcomes: Outcomes, report: Report, deadline: float
    ) -> None:
        for words in outcomes.seeds:
            driver, diverged = new(), False
            driver.trial.seed(words)
            try:
                if not all(map(report, driver.slices(self.budget))):
                    return
            except DivergenceError:
                diverged = True
            finally:
                driver.close()
            collect(outcomes, driver.trial, diverged)
            if time.perf_counter() > deadline:
                return

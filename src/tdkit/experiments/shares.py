"""A share of a study: some consecutive runs of one setup."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from tdkit.engine.chance import seed_words
from tdkit.engine.history import History
from tdkit.engine.loops import Outcomes, collect, copy_plan, run_many
from tdkit.engine.trial import DONE, FULL
from tdkit.errors import DivergenceError
from tdkit.experiments.drivers import CompiledDriver, Pace
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.stepped import SteppedDriver
from tdkit.methods.method import Floats

Report = Callable[[float], None]  # told how many more runs are done, in fractions too


@dataclass(frozen=True, eq=False)
class Share:
    setup: Setup
    budget: Budget
    bin_size: int
    truth: Floats | None  # to measure the error against
    first_run: int
    runs: int

    @property
    def bins(self) -> int:
        return -(-self.budget.size // self.bin_size)

    def history(self) -> History:
        return History.empty(self.bins, self.bin_size, bool(self.budget.steps), self.truth)

    def work(self, report: Report, stop: threading.Event) -> Outcomes:
        """Do the runs. If `stop` is set meanwhile, only the finished ones are filled in."""
        setup = self.setup
        scored = setup.model is not None and not setup.method.predicts
        seeds = seed_words(setup.seed, self.first_run, self.runs)
        shape = self.history().bins.shape
        outcomes = Outcomes.empty(seeds, shape, setup.layout.n_states if scored else 0)
        (self._compiled if setup.compiled else self._stepped)(outcomes, report, stop)
        return outcomes

    def _compiled(self, outcomes: Outcomes, report: Report, stop: threading.Event) -> None:
        driver, pace = CompiledDriver(self.setup, self.history), Pace()
        driver.allow(self.budget)
        status, done, world = FULL, 0.0, driver.world
        while status != DONE and not stop.is_set():
            if status == FULL:  # the trial is new, or has been rebuilt larger
                blank = driver.learning.blank()
                blank.budget.base[:] = driver.trial.budget.base
                wipe = copy_plan(driver.trial, blank)
            status = pace.timed(run_many, driver.trial, world, wipe, outcomes)
            driver.attend(status)
            spent = driver.episodes if self.budget.episodes else driver.steps
            before, done = done, outcomes.filled["runs"] + spent / self.budget.size
            report(done - before)

    def _stepped(self, outcomes: Outcomes, report: Report, stop: threading.Event) -> None:
        for words in outcomes.seeds:
            driver, diverged = SteppedDriver(self.setup, self.history), False
            driver.trial.seed(words)
            try:
                for share in driver.slices(self.budget):
                    report(share)
                    if stop.is_set():
                        return
            except DivergenceError:
                diverged = True
            finally:
                driver.close()
            collect(outcomes, driver.trial, diverged)

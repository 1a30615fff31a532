"""Seeing a study through: its hands at work, its finished runs kept, and Ctrl-C heard."""

import threading
import time
import warnings
from collections import deque
from pathlib import Path
from typing import Any

from tdkit.errors import InputError, Interrupted
from tdkit.experiments.clusters import Cluster
from tdkit.experiments.crews import Crew, Hire, Lost
from tdkit.experiments.dealing import MOST_HELD, Dealer
from tdkit.experiments.identity import Unidentified
from tdkit.experiments.keeping import Keeper, part_of
from tdkit.experiments.processes import Processes
from tdkit.experiments.shares import Plan, Result
from tdkit.experiments.study import Block, Study
from tdkit.progress import Progress

TICK = 0.05  # seconds between looks at the crew
KEEP_EVERY = 1.0  # seconds
GRACE = 0.3  # seconds for hands to put down their work. One that is compiling is left behind.


def conduct(study: Study, first_run: int, client: Any, out: Path | None) -> None:
    """Fill a study's blocks with the runs numbered from `first_run`."""
    predicts = any(setup.method.predicts for setup in study.setups.values())
    truth = study.answers.policy_values if predicts and study.answers else None
    plan = Plan(study.setups, study.budget, study.bin_size, truth)
    try:
        keeper = None if out is None else Keeper(out, plan)
    except Unidentified as reason:
        keeper = None
        warnings.warn(f"a stopped study will start afresh, because {reason}", stacklevel=4)
    local = Crew if plan.setup.compiled else Processes
    crew = local(plan) if client is None else Cluster(plan, client)
    dealer = Dealer(plan, range(first_run, first_run + study.runs))
    conductor = _Conductor(study, dealer, keeper)
    try:
        conductor.lead(crew)
    except KeyboardInterrupt:
        study.interrupted = bool(dealer.left)
    study.blocks = dealer.blocks()
    if conductor.losses:
        warnings.warn(f"fewer cores were used: {conductor.losses[0]}", stacklevel=4)
    if study.interrupted:
        if not study.blocks:
            raise KeyboardInterrupt
        warnings.warn(
            "stopped by Ctrl-C; only the finished runs are kept", Interrupted, stacklevel=4
        )


class _Conductor:
    def __init__(self, study: Study, dealer: Dealer, keeper: Keeper | None) -> None:
        self.answers, self.dealer, self.keeper = study.answers, dealer, keeper
        self.progress = Progress(f"Comparing on {study.task.name}")
        self.losses: list[Lost] = []
        self._errors: list[BaseException] = []
        self._hands: list[threading.Thread] = []
        self._unkept: deque[Result] = deque()
        self._held = 0

    def lead(self, crew: Crew) -> None:
        with self.progress:
            try:
                self._recall()
                self.dealer.open()
                self._oversee(crew)
            finally:
                self.dealer.close()
                crew.dismiss()
                deadline = time.monotonic() + (GRACE if self.dealer.left else 0)
                for hand in self._hands:
                    hand.join(max(0, deadline - time.monotonic()))
                self._keep()

    def _oversee(self, crew: Crew) -> None:
        kept = time.monotonic()
        while not self.dealer.over.is_set():
            crew.check()
            hires = crew.recruits() if self.dealer.waiting else []
            self.dealer.hands += len(hires)
            for hire in hires:
                # A daemon, because nothing can stop the compiler and exit must not wait for it.
                hand = threading.Thread(target=self._serve, args=(hire,), daemon=True)
                hand.start()
                self._hands.append(hand)
            self.dealer.over.wait(TICK)
            if time.monotonic() > kept + KEEP_EVERY:
                self._keep()
                kept = time.monotonic()
        if self._errors:
            raise self._errors[0]

    def _serve(self, hire: Hire) -> None:
        dealer, batch, reported = self.dealer, [], 0.0

        def report(runs: float) -> bool:
            nonlocal reported
            reported += runs
            self.progress.advance(runs / dealer.total)
            return not dealer.over.is_set()

        try:
            hand = hire()
            while batch := dealer.take():
                reported = 0.0
                results = [result for result in hand(batch, report) if result.runs]
                report(sum(result.runs for result in results) - reported)
                for result in results:
                    self._lighten(result.block)
                if self.keeper:
                    self._unkept.extend(results)
                dealer.settle(batch, results)
        except Lost as loss:
            if not dealer.over.is_set():
                self.losses.append(loss)
            dealer.settle(batch, [])
        except BaseException as error:
            self._errors.append(error)
            dealer.close()

    def _lighten(self, block: Block) -> None:
        """Score policies at once if there are many, so that memory is not runs times states."""
        self._held += block.policies.size
        crowded = self._held > MOST_HELD and block.policies.size
        if crowded and self.answers and not self.dealer.over.is_set():
            block.score(self.answers)

    def _recall(self) -> None:
        for kept in self.keeper.recall() if self.keeper else ():
            for name, first_run, runs in self.dealer.missing(kept.name, kept.first_run, kept.runs):
                block = part_of(kept.block, first_run - kept.first_run, runs)
                self._lighten(block)
                self.dealer.count(Result(name, first_run, block))
                self.progress.advance(runs / self.dealer.total)

    def _keep(self) -> None:
        if self.keeper and (results := list(self._unkept.copy())):
            try:
                self.keeper.keep(results)
            except InputError as error:  # stopping would lose the runs that are not yet on disk
                self.keeper = None
                warnings.warn(f"finished runs are no longer kept on disk: {error}", stacklevel=6)
            for _ in results:
                self._unkept.popleft()

"""Which runs of a study are done, and which to hand out next."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from tdkit.experiments.shares import Plan, Result, Share
from tdkit.experiments.study import Block

BATCH = 0.5  # seconds of work in a batch: little to lose, and much more than it costs to send
SLIVER = 0.02  # seconds of work that are not worth splitting
GROWTH = 32  # how many more runs than were timed a batch may hold, since few runs say little
MOST_HELD = 4_000_000  # numbers in one batch's outcomes, and actions in policies not yet scored


class Dealer:
    """Hands out batches of shares, and counts each run once. Any thread may call it."""

    def __init__(self, plan: Plan, runs: range) -> None:
        self.runs, self.total = runs, len(runs) * len(plan.setups)
        self.left = self.total  # runs that are not finished
        self.hands = 0
        self.over = threading.Event()
        self._largest = max(1, MOST_HELD // (5 * plan.bins + plan.setup.layout.n_states))
        self._done = {name: np.zeros(len(runs), np.bool_) for name in plan.setups}
        self._results: dict[str, dict[int, Block]] = {name: {} for name in plan.setups}
        self._waiting: deque[Share] = deque()
        self._paces: dict[str, float] = {}  # seconds a run
        self._pace, self._timed = 0.0, 0  # the latest of any method, and the runs timed so far
        self._changed = threading.Condition()

    def missing(self, name: str, first_run: int, runs: int) -> Iterator[Share]:
        """The stretches among these runs that the study wants and does not have."""
        first = max(first_run, self.runs.start)
        stop = max(first, first_run + runs)
        wanted = ~self._done[name][first - self.runs.start : stop - self.runs.start]
        edges = first + np.flatnonzero(np.diff(wanted, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            yield Share(name, start, end - start)

    def open(self) -> None:
        """Queue all that is missing."""
        for name in self._done:
            self._waiting.extend(self.missing(name, self.runs.start, len(self.runs)))
        if not self.left:
            self.close()

    def close(self) -> None:
        with self._changed:
            self.over.set()
            self._changed.notify_all()

    @property
    def waiting(self) -> bool:
        """Whether there are runs that nobody has taken."""
        return bool(self._waiting)

    def take(self) -> list[Share]:
        """The next batch, with the methods taking turns. It is empty once the study is over."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.over.is_set())
            # Batches shrink towards the end, so that all hands finish together.
            fair = max(self.left // (2 * self.hands), SLIVER / self._pace if self._pace else 1)
            room = max(1, int(min(self._largest, GROWTH * self._timed, fair)))
            batch: list[Share] = []
            rests, seconds = [], BATCH
            while self._waiting and room and not self.over.is_set():
                name, first_run, wanted = self._waiting[0]
                pace = self._paces.get(name, self._pace)
                runs = min(wanted, room, max(1, int(seconds / pace)) if pace else 1)
                if batch and runs < wanted:  # each split costs the setting up of a learner
                    break
                self._waiting.popleft()
                batch.append(Share(name, first_run, runs))
                if runs < wanted:
                    rests.append(Share(name, first_run + runs, wanted - runs))
                room, seconds = room - runs, seconds - runs * pace
                if seconds <= pace:
                    break
            self._waiting.extend(rests)
            return batch

    def settle(self, batch: Iterable[Share], results: Iterable[Result]) -> None:
        """Count the results, and queue again whatever of the batch they leave undone."""
        with self._changed:
            for result in results:
                self.count(result)
                self._pace = self._paces[result.name] = max(result.seconds / result.runs, 1e-9)
                self._timed += result.runs
            for share in batch:
                at = share.first_run - self.runs.start
                if not self._done[share.name][at : at + share.runs].all():
                    self._waiting.extendleft(self.missing(*share))
            if not self.left:
                self.over.set()
            self._changed.notify_all()

    def count(self, result: Result) -> None:
        """Take in runs that were missing."""
        at = result.first_run - self.runs.start
        self._done[result.name][at : at + result.runs] = True
        self._results[result.name][result.first_run] = result.block
        self.left -= result.runs

    def blocks(self) -> dict[str, list[Block]]:
        """Each method's runs up to its first unfinished one, so that row i is always run i."""
        blocks: dict[str, list[Block]] = {}
        with self._changed:
            for name, results in self._results.items():
                run = self.runs.start
                while run in results:
                    blocks.setdefault(name, []).append(results[run])
                    run += len(results[run].totals)
        return blocks

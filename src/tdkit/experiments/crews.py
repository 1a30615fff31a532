"""Who works a study's batches. Each hand is a thread here, which may pass its batch elsewhere."""

from collections.abc import Callable, Sequence

from tdkit.cores import cores
from tdkit.experiments.shares import Plan, Report, Result, Share

Hand = Callable[[Sequence[Share], Report], list[Result]]
Hire = Callable[[], Hand]  # may take its time, on the hand's own thread


class Lost(Exception):
    """A hand can do no more, for a reason that does not stop the others."""


class Crew:
    """Threads of this process, one for each core. Compiled kernels release the GIL."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.size = plan, 0

    def recruits(self) -> list[Hire]:
        """The hands to add now. It is asked again and again while runs are waiting."""
        wanted = cores() if self.plan.setup.compiled else 1  # Python's stepping holds the GIL
        return self._up_to(wanted, lambda: self.plan.work)

    def _up_to(self, size: int, hire: Hire) -> list[Hire]:
        hires = [hire] * (size - self.size)
        self.size += len(hires)
        return hires

    def check(self) -> None:
        """Raise if the work cannot go on."""

    def dismiss(self) -> None:
        """Let go of whatever was started."""

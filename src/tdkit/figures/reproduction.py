"""What an experiment measured, beside what was published."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure

from tdkit.experiments.intervals import mean_interval
from tdkit.show.plain import as_text
from tdkit.show.summary import Summary, Table
from tdkit.show.wording import MISSING, estimate, number

# How a published value is known.
TEXT = "transcribed text"
PLOT = "read from the plot"
RECALLED = "recalled, unchecked"
SECOND_HAND = "second-hand"


@dataclass(frozen=True)
class Finding:
    """A measured number and its 95% interval, if it has one, with any published counterpart."""

    name: str
    value: float
    published: float | str | None = None
    source: str | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def mean(
        cls, name: str, runs: Any, published: float | str | None = None, source: str = PLOT
    ) -> Self:
        """From one number for each run."""
        value, low, high = map(float, mean_interval(np.asarray(runs, float)))
        return cls(name, value, published, None if published is None else source, low, high)

    def cells(self) -> list[str]:
        measured = number(self.value) if self.high is None else estimate(self.value, self.high)
        published = MISSING if self.published is None else str(self.published)
        return [self.name, measured, published, self.source or ""]


@dataclass(frozen=True, repr=False)
class Reproduction:
    """A picture, whose title names the experiment, and the numbers behind it."""

    picture: Figure
    setup: str
    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    @property
    def title(self) -> str:
        return self.picture.get_suptitle()

    def plot(self) -> Figure:
        return self.picture

    def text(self, width: int = 100) -> str:
        rows = [finding.cells() for finding in self.findings]
        sampled = any(finding.high is not None for finding in self.findings)
        caption = "With 95% intervals over runs" if sampled else "Nothing here is random"
        table = Table(caption, ["", "measured", "published", "known how"], rows, words=(0, 3))
        return as_text(Summary(self.title, [("set-up", self.setup)], table, self.notes), width)

    def __repr__(self) -> str:
        return self.text()

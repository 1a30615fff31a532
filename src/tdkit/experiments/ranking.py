"""Which of many methods did best, and which cannot be told from it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tdkit.methods.method import Floats

RISK = 0.05  # that the method which is truly best is told apart from the winner


@dataclass(frozen=True)
class Ranking:
    measure: str  # a column of the study's summary
    order: list[str]  # the best first
    tied: list[str]  # the best, and those that cannot be told from it

    @property
    def best(self) -> str:
        return self.order[0]


@dataclass(frozen=True)
class Confirmation:
    """The winner's score on seeds that had no part in choosing it, with a 95% interval."""

    method: str
    measure: str
    mean: float
    low: float
    high: float
    runs: int
    diverged: int


def sign(measure: str) -> int:
    """The factor that turns a measure into a loss, of which less is better."""
    return -1 if measure == "return" else 1


def ranked(measure: str, scores: Mapping[str, Floats], *, paired: bool) -> Ranking | None:
    """Order methods by their share of runs with no score (NaN), and then by their mean score.

    A method is told from the winner by more such runs, or by a one-sided t test at level
    RISK / (methods - 1). The truly best one is then among the tied with chance 1 - RISK, whichever
    rival happened to win. None if no run has a score.

    >>> errors = {"a": [1, 5, 9], "b": [2, 6.1, 10], "c": [0, 7, 9], "d": [0, 0, np.nan]}
    >>> ranked("error", {name: np.array(runs) for name, runs in errors.items()}, paired=True)
    Ranking(measure='error', order=['a', 'c', 'b', 'd'], tied=['a', 'c'])
    """
    losses = {name: sign(measure) * runs for name, runs in scores.items()}
    failed = {name: np.isnan(runs).mean() for name, runs in losses.items()}
    means = {name: np.nanmean(losses[name]) if failed[name] < 1 else np.inf for name in losses}
    best, *rest = order = sorted(losses, key=lambda name: (failed[name], means[name]))
    if failed[best] == 1:
        return None
    level, worse = RISK / max(len(rest), 1), _worse_in_pairs if paired else _worse_apart
    tied = [
        name
        for name in rest
        if failed[name] == failed[best] and not worse(losses[name], losses[best], level)
    ]
    return Ranking(measure, order, [best, *tied])


def _worse_in_pairs(losses: Floats, best: Floats, level: float) -> bool:
    excess = _known(losses - best)
    if len(excess) < 2:
        return False
    # One run that blows up inflates the spread as much as the mean, and so would hide a method
    # that is worse in every run. Capping such runs only lowers the mean, in the method's favour.
    lower, upper = np.quantile(excess, [0.25, 0.75])
    capped = np.minimum(excess, upper + 3 * (upper - lower))
    return any(
        _beyond_chance(one.mean(), one.var(ddof=1) / len(one), len(one), level)
        for one in (excess, capped)
    )


def _worse_apart(losses: Floats, best: Floats, level: float) -> bool:
    losses, best = _known(losses), _known(best)
    if (fewest := min(len(losses), len(best))) < 2:
        return False
    variance = sum(one.var(ddof=1) / len(one) for one in (losses, best))
    return _beyond_chance(losses.mean() - best.mean(), variance, fewest, level)


def _beyond_chance(mean: float, variance: float, count: int, level: float) -> bool:
    from scipy.special import stdtrit

    return bool(mean > stdtrit(count - 1, 1 - level) * np.sqrt(variance))


def _known(samples: Floats) -> Floats:
    return samples[~np.isnan(samples)]

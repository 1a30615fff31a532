"""Estimates with 95% intervals, from each cluster's influence on them."""

import math
from typing import NamedTuple

from scipy.special import stdtrit

from tdkit.exact.backups import Floats


class Estimate(NamedTuple):
    value: float = math.nan
    stderr: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def widened(self, below: float, above: float) -> "Estimate":
        """The same estimate, with room for an error that is not one of sampling."""
        return self._replace(low=self.low - max(below, 0), high=self.high + max(above, 0))


def clustered(
    value: float, influence: Floats, clusters: int, unseen_variance: float, borrowed: float = 0.0
) -> Estimate:
    """value +- t stderr, where stderr^2 = G / (G - 1) sum_g influence_g^2 + unseen_variance.

    When a few clusters carry most of the sum, t has fewer degrees of freedom (Satterthwaite's).
    `borrowed` is the standard error of an input from the same log. It is added in full, because
    the two errors may move together.
    """
    squares = influence**2
    seen = float(squares.sum())
    if not math.isfinite(value + seen):
        return Estimate()
    if clusters < 2:
        return Estimate(value, math.inf, -math.inf, math.inf)
    variance = seen * clusters / (clusters - 1) + unseen_variance
    unevenness = float(((squares / variance) ** 2).sum())
    freedom = min(clusters - 1, 3 / unevenness if unevenness else math.inf)
    stderr = math.sqrt(variance) + borrowed
    reach = float(stdtrit(freedom, 0.975)) * stderr
    return Estimate(value, stderr, value - reach, value + reach)

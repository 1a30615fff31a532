"""One sample's values by state or by pair, for any lambda, shrunk or plain, with their errors."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tdkit.logs.estimation.bounded import Bounded
from tdkit.logs.estimation.edges import Floats
from tdkit.logs.estimation.sample import FEWEST_TO_VALIDATE, Keyed, Sample, Tally
from tdkit.logs.estimation.unbounded import Unbounded

Columns = dict[str, NDArray[Any]]


class Estimate(NamedTuple):
    """Values by key, their errors by group, and the variance of whatever bias they may have."""

    values: Floats
    errors: Floats
    bias: Floats | float = 0.0

    @property
    def variance(self) -> Floats:
        return np.asarray(np.einsum("...j,...j", self.errors, self.errors) + self.bias)

    def mean(self, weights: Floats) -> "Estimate":
        shares = weights / weights.sum()
        return Estimate(shares @ self.values, shares @ self.errors)

    def at(self, keys: NDArray[np.intp]) -> "Estimate":
        bias = np.broadcast_to(self.bias, len(self.values))
        return Estimate(self.values[keys], self.errors[keys], bias[keys])

    def shrunk(self, centre: "Estimate", visits: Floats, shrinkage: float) -> "Estimate":
        """As if each key had `shrinkage` more visits, all with the return `centre`."""
        if not shrinkage:
            return self
        pull = shrinkage / (visits + shrinkage)
        offsets = Estimate(self.values - centre.values, self.errors - centre.errors)
        return Estimate(
            self.values - pull * offsets.values,
            self.errors - pull[:, None] * offsets.errors,
            pull**2 * (_spread(offsets, pull * (1 - pull)) + centre.bias),
        )


def _spread(offsets: Estimate, weights: Floats) -> float:
    """The variance of true values about their centre, among the keys that are pulled towards it.

    It is what sampling noise does not explain, plus a standard error of that, to err wide.
    """
    shares, squares, noise = weights**2 / (weights**2).sum(), offsets.values**2, offsets.variance
    doubt = np.sqrt(2 * ((shares * np.maximum(squares, noise)) ** 2).sum())
    return float(max(shares @ (squares - noise), 0.0) + doubt)


class Reading(NamedTuple):
    """One lambda's returns by key."""

    tally: Tally
    estimate: Estimate
    next_values: Floats


class Analysis:
    """Solves a sample for each lambda only when it is asked for."""

    def __init__(self, sample: Sample, gamma: float, horizon: int | None) -> None:
        self.sample, self.can_validate = sample, sample.n_groups >= FEWEST_TO_VALIDATE
        self.solver = (
            Unbounded(sample, gamma) if horizon is None else Bounded(sample, gamma, horizon)
        )
        self._readings: dict[tuple[Keyed, float], Reading] = {}

    def reading(self, keyed: Keyed, lam: float) -> Reading:
        if (keyed, lam) not in self._readings:
            solved = self.solver.solve(lam)
            tally = solved.by_state if keyed is self.sample.states else keyed.tally(solved.returns)
            estimate = Estimate(tally.means, keyed.errors(tally) + solved.inherited(keyed))
            self._readings[keyed, lam] = Reading(tally, estimate, solved.next_values)
        return self._readings[keyed, lam]

    @cached_property
    def mean_return(self) -> float:
        observed = self.reading(self.sample.states, 1.0).tally
        return float(observed.sums.sum() / observed.counts.sum())

    def state_values(self, lam: float, shrinkage: float) -> Estimate:
        """Thin states are shrunk towards the mean over all steps."""
        states = self.sample.states
        plain, visits = self.reading(states, lam).estimate, states.rewards.visits
        return plain.shrunk(plain.mean(visits), visits, shrinkage)

    def recommended(self, keyed: Keyed, estimate: Estimate) -> Columns:
        """A table's `value` and its interval, with NaN for a key that has no steps to go by."""
        value, stderr = _with_stderr(estimate, keyed.rewards)
        half = stdtrit(_freedom(estimate, self.sample.n_groups), 0.975) * stderr
        return {"value": value, "stderr": stderr, "low": value - half, "high": value + half}

    def plain(self, keyed: Keyed) -> Columns:
        """A table's batch TD(0) and Monte Carlo."""
        complete = keyed.tally(self.solver.complete_returns())
        mc, mc_stderr = _with_stderr(Estimate(complete.means, keyed.errors(complete)), complete)
        td, td_stderr = _with_stderr(self.reading(keyed, 0.0).estimate, keyed.rewards)
        return {"td": td, "td_stderr": td_stderr, "mc": mc, "mc_stderr": mc_stderr}


def _freedom(estimate: Estimate, n_groups: int) -> Floats:
    """Degrees of freedom, which are few where a handful of groups supply most of the variance."""
    shares = estimate.errors[:, :n_groups] ** 2 / np.maximum(estimate.variance, 1e-300)[:, None]
    # Equal-sized normal terms have fourth powers three times their squared variance.
    freedom = 3 / np.maximum(np.einsum("ij,ij->i", shares, shares), 1e-9)
    return np.asarray(np.clip(freedom, 1, max(n_groups - 1, 1)))


def _with_stderr(estimate: Estimate, tally: Tally) -> tuple[Floats, Floats]:
    missing = np.where(tally.visits > 0, 0.0, np.nan)
    return estimate.values + missing, np.sqrt(estimate.variance) + missing

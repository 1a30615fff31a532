"""Scoring estimates on episodes that they never saw, and testing TD against Monte Carlo."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from tdkit.logs.estimation.edges import FOLDS, Floats
from tdkit.logs.estimation.sample import Keyed, Tally

LAMBDAS = 0.0, 0.4, 0.7, 0.9, 1.0
SHRINKAGES = np.append(0.0, 2.0 ** np.arange(-1, 9))  # pseudo-visits
SIGNIFICANCE = 0.005
_FEWEST_WITNESSES = 5
_FEWEST_TO_COMPARE = 20  # groups that visit a state


@dataclass(frozen=True)
class Validation:
    """RMS errors in predicting the returns of held-out episodes, and a test of the states."""

    td: float
    mc: float
    constant: float
    value: float
    p_value: float  # of TD and Monte Carlo differing this much, if the states hold all that matters

    @property
    def disagree(self) -> bool:
        return self.p_value < SIGNIFICANCE


class Losses(NamedTuple):
    """Squared errors by group, for each lambda and shrinkage, and for the centre alone."""

    candidates: Floats
    centre: Floats
    shared: float  # the part of the total that no estimate can remove
    steps: float
    witnesses: float  # the effective number of groups whose returns were surprising

    def rms(self, losses: Floats) -> float:
        return float(np.sqrt(max(self.shared + losses.sum(), 0.0) / self.steps))

    def choice(self, disagree: bool) -> tuple[int, int]:
        """The least lambda and shrinkage that do about as well as the best.

        The apparent winner is often only lucky. But once TD is shown to be biased, the lambda
        with the least loss is taken as it is.
        """
        if self.witnesses < _FEWEST_WITNESSES and not disagree:
            return 0, 0  # a few episodes decide every comparison, so none can be trusted
        shrinkages = [_first_good(losses, 1.0) for losses in self.candidates.swapaxes(0, 1)]
        by_lambda = self.candidates[:, np.arange(len(shrinkages)), shrinkages]
        lam = _first_good(by_lambda, 0.0 if disagree else 2.5)
        return lam, shrinkages[lam]


def _first_good(losses: Floats, standard_errors: float) -> int:
    """The first column whose total is within so many standard errors of the least."""
    excess = losses - losses[:, [losses.sum(axis=0).argmin()]]
    allowed = standard_errors * excess.std(axis=0) * np.sqrt(len(excess))
    return int(np.argmax(excess.sum(axis=0) <= allowed))


def shrunk(
    values: Floats, visits: Floats, centre: Floats | float, shrinkage: Floats | float
) -> Floats:
    """Values as if each had `shrinkage` more visits, all with the return `centre`."""
    return np.asarray(centre + visits / np.maximum(visits + shrinkage, 1e-9) * (values - centre))


def held_out_losses(keyed: Keyed, observed: Tally, values: Floats, centres: Floats) -> Losses:
    """Score `values` (by key, fold and lambda), shrunk towards `centres` (likewise)."""
    means, n_groups = observed.means, observed.counts.shape[1]
    residuals = observed.sums - observed.counts * means[:, None]
    candidates = np.empty((n_groups, values.shape[2], len(SHRINKAGES)))
    alone = np.empty(n_groups)

    def loss(fold: int, predicted: Floats) -> Floats:
        miss = predicted - means[:, None]
        counts, rest = observed.counts[:, fold::FOLDS], residuals[:, fold::FOLDS]
        return np.asarray(counts.T @ miss**2 - 2 * rest.T @ miss)

    for fold in range(FOLDS):
        alone[fold::FOLDS] = loss(fold, centres[:, fold, [-1]]).ravel()
        for column in range(values.shape[2]):
            centre, visits = centres[:, fold, [column]], keyed.trained[:, [fold]]
            predicted = shrunk(values[:, fold, [column]], visits, centre, SHRINKAGES)
            candidates[fold::FOLDS, column] = loss(fold, predicted)
    surprises = (residuals**2).sum(axis=0)
    witnesses = surprises.sum() ** 2 / max((surprises**2).sum(), 1e-300)
    return Losses(candidates, alone, observed.squares, observed.counts.sum(), witnesses)


def disagreement(tally: Tally, difference: Floats, errors: Floats) -> float:
    """The chance of so large a visit-weighted squared `difference`, given its errors by group.

    Its distribution is taken to be the F with the same mean and variance (Satterthwaite).
    """
    compared = np.count_nonzero(tally.counts, axis=1) >= _FEWEST_TO_COMPARE
    root = np.sqrt(tally.visits[compared])
    terms = errors[compared] * root[:, None]
    by_group = (terms**2).sum(axis=0)
    if not by_group.sum() > 0:
        return 1.0
    gram = terms @ terms.T if len(terms) < terms.shape[1] else terms.T @ terms
    own = (by_group**2).sum()
    freedom = by_group.sum() ** 2 / max((gram**2).sum() - own, own / len(terms))
    ratio = ((difference[compared] * root) ** 2).sum() / by_group.sum()
    return float(fdtrc(max(freedom, 1.0), by_group.sum() ** 2 / own, ratio))

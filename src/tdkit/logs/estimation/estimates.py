"""The tables of a fit: which estimates they hold, and how wide their intervals are."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tdkit.errors import InputError
from tdkit.logs.estimation.bounded import Bounded
from tdkit.logs.estimation.edges import FOLDS, Floats
from tdkit.logs.estimation.estimable import estimable, trimmed
from tdkit.logs.estimation.sample import FEWEST_TO_VALIDATE, Keyed, Sample, Tally
from tdkit.logs.estimation.unbounded import Unbounded
from tdkit.logs.estimation.validation import (
    LAMBDAS,
    SHRINKAGES,
    SIGNIFICANCE,
    Losses,
    Validation,
    disagreement,
    held_out_losses,
    shrunk,
)
from tdkit.logs.steps import Steps

Columns = dict[str, NDArray[Any]]


class Reading(NamedTuple):
    """One lambda's returns by key, with the errors of their means by group."""

    tally: Tally
    errors: Floats
    next_values: Floats


class _Analysis:
    """One sample read by one kind of key, solved for each lambda only when it is asked for."""

    def __init__(self, keyed: Keyed, gamma: float, horizon: int | None) -> None:
        self.keyed, sample = keyed, keyed.sample
        self.solver = (
            Unbounded(sample, gamma) if horizon is None else Bounded(sample, gamma, horizon)
        )
        self.can_validate = sample.n_groups >= FEWEST_TO_VALIDATE
        self._readings: dict[float, Reading] = {}

    def reading(self, lam: float) -> Reading:
        if lam not in self._readings:
            solved = self.solver.solve(lam)
            self._readings[lam] = Reading(*solved.by(self.keyed), solved.next_values)
        return self._readings[lam]

    @cached_property
    def mean_return(self) -> float:
        observed = self.reading(1.0).tally
        return float(observed.sums.sum() / observed.counts.sum())

    def columns(self, lam: float, shrinkage: float, centre: Any, centre_error: Any) -> Columns:
        complete = self.keyed.tally(self.solver.complete_returns())
        mc, mc_stderr = self._with_stderr(complete, self.keyed.errors(complete))
        td, td_stderr = self._with_stderr(*self.reading(0.0)[:2])
        value, stderr = self._with_stderr(*self.reading(lam)[:2])
        if shrinkage:
            visits = self.keyed.rewards.visits
            pull = shrinkage / (visits + shrinkage)
            spread = _spread(value - centre, stderr, pull) + centre_error**2
            stderr = np.sqrt(((1 - pull) * stderr) ** 2 + pull**2 * spread)
            value = shrunk(value, visits, centre, shrinkage)
        half = stdtrit(max(self.keyed.sample.n_groups - 1, 1), 0.975) * stderr
        recommended = {"value": value, "stderr": stderr, "low": value - half, "high": value + half}
        return recommended | {"td": td, "td_stderr": td_stderr, "mc": mc, "mc_stderr": mc_stderr}

    @staticmethod
    def _with_stderr(tally: Tally, errors: Floats) -> tuple[Floats, Floats]:
        missing = np.where(tally.visits > 0, 0.0, np.nan)
        return tally.means + missing, np.sqrt(np.einsum("ij,ij->i", errors, errors)) + missing


def _spread(offsets: Floats, stderr: Floats, pull: Floats) -> float:
    """The variance of true values about their centre, among the keys that are pulled towards it.

    It is what sampling noise does not explain, plus a standard error of that, to err wide.
    """
    seen = ~np.isnan(offsets)
    weights = (pull * (1 - pull))[seen] ** 2
    weights /= weights.sum()
    excess = (offsets**2 - stderr**2)[seen]
    doubt = np.sqrt(2 * (weights**2 * np.maximum(offsets**2, stderr**2)[seen] ** 2).sum())
    return float(max(weights @ excess, 0.0) + doubt)


class Estimation:
    """The values of a log's states and, on request, of its state-action pairs.

    With `lam="auto"`, cross-validation over whole clusters picks lambda and how far thin states
    are shrunk towards the mean return. With a number, `value` is plain batch TD(lambda).
    """

    def __init__(
        self, steps: Steps, gamma: float, horizon: int | None, lam: float | Literal["auto"]
    ) -> None:
        self._given, self._settings, self._auto = steps, (gamma, horizon), lam == "auto"
        sample = Sample.of(steps, steps.n_states)
        if horizon != 1 and gamma > 0:
            known = estimable(sample.states.edges.steps, gamma < 1 or horizon is not None)
            if not known.any():
                raise InputError(
                    "no value can be estimated: no episode ends, and no state is seen twice. "
                    "Use coarser states, or bins"
                )
            if (kept := trimmed(steps, known)) is not steps:
                sample = Sample.of(kept, steps.n_states)
        self.set_aside = len(steps.state) - len(sample.steps.state)
        self._analysis = analysis = _Analysis(sample.states, gamma, horizon)
        self.lam, self.shrinkage = (0.0 if lam == "auto" else float(lam)), 0.0
        self._lambdas = sorted({0.0, self.lam, 1.0} | set(LAMBDAS if self._auto else ()))
        centre = 0.0
        if self._auto and analysis.can_validate:
            column, shrinkage = self._losses.choice(self._p_value < SIGNIFICANCE)
            self.lam, self.shrinkage = self._lambdas[column], float(SHRINKAGES[shrinkage])
            centre = analysis.mean_return
        visits = np.bincount(steps.state, minlength=steps.n_states)
        self.states = {"visits": visits} | analysis.columns(self.lam, self.shrinkage, centre, 0.0)

    @property
    def shorter(self) -> Floats:
        """Each state's value over one step less than the horizon."""
        horizon, value = self._settings[1], self.states["value"]
        if horizon is None:
            return value
        next_values = self._analysis.reading(self.lam).next_values
        return np.where(np.isnan(value) & (horizon > 1), np.nan, next_values)

    @cached_property
    def validation(self) -> Validation | None:
        """None if there are too few episodes to hold any out."""
        if not self._analysis.can_validate:
            return None
        losses = self._losses
        chosen = self._lambdas.index(self.lam), list(SHRINKAGES).index(self.shrinkage)
        td, mc, value = (losses.rms(losses.candidates[:, *at]) for at in ((0, 0), (-1, 0), chosen))
        return Validation(td, mc, losses.rms(losses.centre), value, self._p_value)

    @cached_property
    def pairs(self) -> tuple[NDArray[np.intp], NDArray[np.intp], Columns]:
        """The state and action of each pair that was seen, and its values.

        The logging policy acts afterwards. Thin pairs are shrunk towards their state's value.
        """
        import pandas as pd

        given, kept = self._given, self._analysis.keyed.sample.steps
        visits = pd.Series(_pair_codes(given)).value_counts(sort=False).sort_index()
        keys = visits.index.get_indexer(pd.Index(_pair_codes(kept))).astype(np.int32)
        states, actions = np.divmod(visits.index.to_numpy(), given.n_actions)
        keyed = Keyed(Sample.of(kept, max(len(visits), given.n_states)), keys, len(visits))
        analysis, shrinkage = _Analysis(keyed, *self._settings), 0.0
        if self._auto and analysis.can_validate:
            by_state, usual = keyed.sample.states, self._analysis.mean_return
            centres = analysis.solver.held_out(by_state, [self.lam], usual)[:, :, 0]
            centres = shrunk(centres, by_state.trained, usual, self.shrinkage)[states]
            values = analysis.solver.held_out(keyed, [self.lam], usual)
            losses = held_out_losses(keyed, analysis.reading(1.0).tally, values, centres)
            shrinkage = float(SHRINKAGES[losses.choice(False)[1]])
        centre = self.states["value"][states], self.states["stderr"][states]
        columns = analysis.columns(self.lam, shrinkage, *centre)
        return states, actions, {"visits": visits.to_numpy()} | columns

    @cached_property
    def _losses(self) -> Losses:
        analysis = self._analysis
        keyed, observed = analysis.keyed, analysis.reading(1.0).tally
        values = analysis.solver.held_out(keyed, self._lambdas, analysis.mean_return)
        inside = np.array([observed.sums[:, fold::FOLDS].sum() for fold in range(FOLDS)])
        means = (inside.sum() - inside) / keyed.trained.sum(axis=0)
        return held_out_losses(keyed, observed, values, np.tile(means, (keyed.size, 1)))

    @cached_property
    def _p_value(self) -> float:
        td, mc = self._analysis.reading(0.0), self._analysis.reading(1.0)
        return disagreement(td.tally, mc.tally.means - td.tally.means, mc.errors - td.errors)


def _pair_codes(steps: Steps) -> NDArray[np.int64]:
    assert steps.action is not None, "the log has no actions"
    return steps.state.astype(np.int64) * steps.n_actions + steps.action

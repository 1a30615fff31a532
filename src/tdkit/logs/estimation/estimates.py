"""The tables of a fit: which lambda and shrinkage they use, and why."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.logs.estimation.analysis import Analysis, Columns
from tdkit.logs.estimation.edges import Floats
from tdkit.logs.estimation.estimable import estimable, evened, trimmed
from tdkit.logs.estimation.sample import Keyed, Sample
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


class Estimation:
    """The values of a log's states and, on request, of its state-action pairs.

    With `lam="auto"`, cross-validation over whole clusters picks lambda and how far thin states
    are shrunk towards the mean return, and excess ends are left out of `value`. With a
    number, `value` is plain batch TD(lambda).
    """

    def __init__(
        self, steps: Steps, gamma: float, horizon: int | None, lam: float | Literal["auto"]
    ) -> None:
        self._given, self._settings, self._auto = steps, (gamma, horizon), lam == "auto"
        self._plain = plain = _analysed(steps, gamma, horizon)
        even = evened(steps) if self._auto else steps
        self._analysis = analysis = plain if even is steps else _analysed(even, gamma, horizon)
        self.set_aside = len(steps.state) - len(plain.sample.steps.state)
        self.excess_ends = len(steps.state) - len(even.state)
        self.lam, self.shrinkage = (0.0 if lam == "auto" else float(lam)), 0.0
        self._lambdas = sorted({0.0, self.lam, 1.0} | set(LAMBDAS if self._auto else ()))
        if self._auto and analysis.can_validate:
            column, shrinkage = self._losses.choice(self._p_value < SIGNIFICANCE)
            self.lam, self.shrinkage = self._lambdas[column], float(SHRINKAGES[shrinkage])
        values = analysis.state_values(self.lam, self.shrinkage)
        self.states: Columns = (
            {"visits": np.bincount(steps.state, minlength=steps.n_states)}
            | analysis.recommended(analysis.sample.states, values)
            | plain.plain(plain.sample.states)
        )

    @property
    def shorter(self) -> Floats:
        """Each state's value over one step less than the horizon."""
        horizon, value = self._settings[1], self.states["value"]
        if horizon is None:
            return value
        next_values = self._analysis.reading(self._analysis.sample.states, self.lam).next_values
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
        pair, states, actions = self._given.pairs()
        codes = pd.Index(states * self._given.n_actions + actions)

        def by_pair(kept: Steps) -> tuple[Analysis, Keyed]:
            keys = pair if kept is self._given else codes.get_indexer(pd.Index(kept.pair_codes()))
            sample = Sample.of(kept, max(len(codes), kept.n_states))
            keyed = Keyed(sample, keys.astype(np.int32), len(codes))
            return Analysis(sample, *self._settings), keyed

        analysis, keyed = by_pair(self._analysis.sample.steps)
        plain, every = by_pair(self._plain.sample.steps) if self.excess_ends else (analysis, keyed)
        by_state = keyed.sample.states
        estimate = analysis.reading(keyed, self.lam).estimate
        if self._auto and analysis.can_validate:
            usual = self._analysis.mean_return
            centres = analysis.solver.held_out(by_state, [self.lam], usual)
            trained = by_state.trained[:, :, None]
            centres = shrunk(centres, trained, _fold_means(by_state, centres), self.shrinkage)
            values = analysis.solver.held_out(keyed, [self.lam], usual)
            observed = analysis.reading(keyed, 1.0).tally
            _, best = held_out_losses(keyed, observed, values, centres[states]).choice(False)
            centre = analysis.state_values(self.lam, self.shrinkage).at(states)
            estimate = estimate.shrunk(centre, keyed.rewards.visits, SHRINKAGES[best])
        columns = analysis.recommended(keyed, estimate) | plain.plain(every)
        return states, actions, {"visits": np.bincount(pair)} | columns

    @cached_property
    def _losses(self) -> Losses:
        analysis, states = self._analysis, self._analysis.sample.states
        values = analysis.solver.held_out(states, self._lambdas, analysis.mean_return)
        centres = np.broadcast_to(_fold_means(states, values), values.shape)
        return held_out_losses(states, analysis.reading(states, 1.0).tally, values, centres)

    @cached_property
    def _p_value(self) -> float:
        states = self._analysis.sample.states
        td, mc = (self._analysis.reading(states, lam).estimate for lam in (0.0, 1.0))
        return disagreement(states.rewards, mc.values - td.values, mc.errors - td.errors)


def _analysed(steps: Steps, gamma: float, horizon: int | None) -> Analysis:
    """The analysis of the steps that lead to something of known worth."""
    sample = Sample.of(steps, steps.n_states)
    if horizon != 1 and gamma > 0:
        known = estimable(sample.states.edges.steps, gamma < 1 or horizon is not None)
        if not known.any():
            raise InputError(
                "no value can be estimated: no episode ends, and no state leads back to itself. "
                "Use coarser states, or bins"
            )
        if (kept := trimmed(steps, known)) is not steps:
            sample = Sample.of(kept, steps.n_states)
    return Analysis(sample, gamma, horizon)


def _fold_means(states: Keyed, values: Floats) -> Floats:
    """The mean over the steps outside each fold, for each lambda."""
    return np.asarray(np.einsum("sf,sfl->fl", states.trained / states.trained.sum(axis=0), values))

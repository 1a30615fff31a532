"""Batch TD(lambda) for the whole future: the V that equals the mean of its own lambda-returns.

    G_t = R + gamma ((1 - lambda) V(S') + lambda G_(t+1))

Where the log is cut off, G_t = R + gamma V(S'). At lambda 0 this is one sparse linear system.
Otherwise the system would fill in, so it is solved by GMRES with a pass over the log for a product.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, linalg

from tdkit.compiler import kernel
from tdkit.exact.table import Matrix
from tdkit.logs.estimation.chain import Chain, operator, require_converged
from tdkit.logs.estimation.edges import FOLDS, Floats, Groups, Keys
from tdkit.logs.estimation.estimable import leading_to
from tdkit.logs.estimation.sample import Keyed, Sample
from tdkit.logs.estimation.solved import Solved, inherited
from tdkit.logs.steps import ENDED

_ERROR_TOL = 1e-3  # a standard error needs few digits


class Unbounded:
    def __init__(self, sample: Sample, gamma: float) -> None:
        self.sample, self.states, self.gamma = sample, sample.states, gamma

    def solve(self, lam: float) -> Solved:
        states, v = self.states, self._td[:, None]
        stuck = self._stuck(None) if lam == 1 else np.zeros(states.size, np.bool_)
        if lam:
            free = ((states.rewards.visits > 0) & ~stuck)[:, None]
            v = self._fixed_points(
                np.array([lam]), np.ones((FOLDS, 1)), free, v * ~free, precise=True
            )
        returns = self._returns(v, lam)
        tally = states.tally(returns)
        solved, own = partial(Solved, returns, tally, v.ravel()), states.errors(tally)
        if lam < 1:
            fresh = own - self.gamma * lam * (states.onward @ own) if lam else own
            errors = self._chain.carried(fresh, _ERROR_TOL)
            return solved(partial(inherited, self.gamma, lam, errors, own))
        # A whole return bootstraps only at a cut, so what it inherits is known exactly.
        if stuck.any():
            own[stuck] = self.solve(0.0).inherited(states)[stuck]
        errors = Chain((diags_array(1.0 - stuck) @ self._cuts(states)).tocsr()).carried(
            own, _ERROR_TOL
        )
        return solved(lambda keyed: np.asarray(self._cuts(keyed) @ errors))

    def complete_returns(self) -> Floats:
        """Each step's return, or NaN if its episode was cut off."""
        steps = self.sample.steps
        returns = self._returns(np.zeros((steps.n_states, 1)), 1.0)
        returns[np.repeat(steps.reached != ENDED, np.diff(steps.offsets))] = np.nan
        return returns

    def held_out(self, keyed: Keyed, lams: Sequence[float], usual: float) -> Floats:
        """Values by key, fold and lambda, each learned without that fold.

        A state on which the other folds can put no value is taken to be worth `usual`.
        """
        free = self.states.trained > 0
        if self.gamma == 1:
            for fold in range(FOLDS):
                free[:, fold] &= leading_to(self.states.edges.without(fold), ~free[:, fold])
        fixed = np.repeat(np.where(free, self._td[:, None], usual), len(lams), axis=1)
        free = np.repeat(free, len(lams), axis=1)
        if lams[-1] == 1:
            for fold in range(FOLDS):
                free[:, (fold + 1) * len(lams) - 1] &= ~self._stuck(fold)
        weights, each = np.repeat(1 - np.eye(FOLDS), len(lams), axis=1), np.tile(lams, FOLDS)
        v = self._fixed_points(each, weights, free, fixed * ~free, precise=False)
        sums = self._sums(keyed, v, each, weights, 1.0).reshape(keyed.size, FOLDS, len(lams))
        return np.asarray(sums / np.maximum(keyed.trained, 1)[:, :, None])

    @cached_property
    def _td(self) -> Floats:
        return self._chain.carried(self.states.rewards.means[:, None], 1e-12).ravel()

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.gamma * self.states.moves)

    def _stuck(self, fold: int | None) -> NDArray[np.bool_]:
        """The states whose whole returns only ever bootstrap from each other, outside a fold.

        That leaves them no value at lambda 1 and gamma 1, so they keep the one from TD(0).
        """
        steps, size = self.sample.steps, self.states.size
        if self.gamma < 1 or (steps.reached == ENDED).all():
            return np.zeros(size, np.bool_)
        reached = np.repeat(steps.reached, np.diff(steps.offsets))
        used = (
            np.ones(len(reached), np.bool_) if fold is None else self.sample.groups % FOLDS != fold
        )
        grounded = np.ones(size, np.bool_)
        grounded[steps.state[used]] = False
        grounded[steps.state[used & (reached == ENDED)]] = True
        used &= ~grounded[steps.state]
        links: Any = np.ones(used.sum()), (steps.state[used], reached[used])
        return ~leading_to(csr_array(links, shape=(size, size + 1)), grounded)

    def _cuts(self, keyed: Keyed) -> Matrix:
        """How much of each state's value is in each key's mean return, by way of the cuts."""
        steps = self.sample.steps
        lengths, cut = np.diff(steps.offsets), steps.reached != ENDED
        rows, columns = np.repeat(cut, lengths), np.repeat(steps.reached[cut], lengths[cut])
        discounts = self._returns(np.ones((steps.n_states, 1)), 1.0, paid=0.0)[rows]
        keys = keyed.keys[rows]
        entries: Any = discounts / keyed.rewards.visits[keys], (keys, columns)
        return csr_array(entries, shape=(keyed.size, steps.n_states))

    def _fixed_points(
        self, lams: Floats, weights: Floats, free: NDArray[np.bool_], fixed: Floats, precise: bool
    ) -> Floats:
        """Many systems at once, a column each, so that they share their passes over the log."""
        states, direct = self.states, self._chain.direct
        visits = states.rewards.visits[:, None] - states.trained
        share = free / np.maximum(visits @ weights, 1)

        def mean_returns(v: Floats, paid: float) -> Floats:
            return share * self._sums(states, v, lams, weights, paid)

        def markov_inverse(b: Floats) -> Floats:
            """The exact inverse, if the states hold everything that matters."""
            b = b - self.gamma * lams * (states.onward @ b)
            return direct(b) if direct else b

        start = np.where(free, self._td[:, None], fixed)
        miss = fixed + mean_returns(start, 1.0) - start
        guide = markov_inverse if direct else np.asarray
        system = operator(lambda x: (v := guide(x)) - mean_returns(v, 0.0), start.shape)
        size = float(np.linalg.norm(start) + np.linalg.norm(miss))
        tol, restart, rounds = (1e-11, 50, 100) if precise else (1e-5, 15, 4)
        change, failed = linalg.gmres(
            system, miss.ravel(), rtol=0, atol=tol * size + 1e-300, restart=restart, maxiter=rounds
        )
        require_converged(precise and failed)  # a rough held-out value only scores worse
        return np.asarray(start + guide(change.reshape(start.shape)))

    def _returns(self, v: Floats, lam: float, paid: float = 1.0) -> Floats:
        returns = np.empty(len(self.sample.groups))
        self._sums(self.states, v, np.array([lam], float), np.ones((FOLDS, 1)), paid, returns)
        return returns

    def _sums(
        self,
        keyed: Keyed,
        v: Floats,
        lams: Floats,
        weights: Floats,
        paid: float,
        returns: Floats | None = None,
    ) -> Floats:
        steps, sums = self.sample.steps, np.zeros((keyed.size, len(lams)))
        log = steps.state, steps.reward, steps.offsets, steps.reached, self.sample.groups
        kept = np.empty(0) if returns is None else returns
        v = np.ascontiguousarray(v)
        _sum_returns(*log, keyed.keys, v, self.gamma, lams, weights, paid, sums, kept)
        return sums


@kernel
def _sum_returns(
    state: Keys,
    reward: Floats,
    offsets: NDArray[np.int64],
    reached: Keys,
    groups: Groups,
    keys: Keys,
    v: Floats,
    gamma: float,
    lams: Floats,
    weights: Floats,
    paid: float,
    sums: Floats,
    returns: Floats,
) -> None:
    """Add each step's lambda-return, for each column of `v`, to its key's sums.

    A fold counts as much as `weights` says, and rewards as much as `paid`. The first column's
    returns are also written to `returns`, unless that is empty.
    """
    ahead = np.empty(len(lams))  # (1 - lambda) V(S') + lambda G'
    for stretch in range(len(reached)):
        for j in range(len(lams)):
            ahead[j] = 0.0 if reached[stretch] == ENDED else v[reached[stretch], j]
        for t in range(offsets[stretch + 1] - 1, offsets[stretch] - 1, -1):
            here, key, fold = np.uint32(state[t]), np.uint32(keys[t]), groups[t] % np.uint16(FOLDS)
            gain = paid * reward[t]
            if len(returns):
                returns[t] = gain + gamma * ahead[0]
            for j in range(len(lams)):
                total = gain + gamma * ahead[j]
                sums[key, j] += weights[fold, j] * total
                ahead[j] = (1 - lams[j]) * v[here, j] + lams[j] * total

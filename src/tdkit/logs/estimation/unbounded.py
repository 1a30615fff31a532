"""Batch TD(lambda) for the whole future: the V that equals the mean of its own lambda-returns.

    G_t = R + gamma ((1 - lambda) V(S') + lambda G_(t+1))

Where the log is cut off, G_t = R + gamma V(S'). At lambda 0 this is one sparse linear system.
Otherwise the system would fill in, so it is solved by GMRES with a pass over the log for a product.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import linalg

from tdkit.compiler import kernel
from tdkit.errors import InputError
from tdkit.exact import linear
from tdkit.exact.table import Table
from tdkit.logs.estimation.edges import FOLDS, Floats, Groups, Keys
from tdkit.logs.estimation.estimable import leading_to
from tdkit.logs.estimation.sample import Keyed, Sample
from tdkit.logs.estimation.solved import Solved
from tdkit.logs.steps import ENDED

_LARGEST_INVERTED = 2000  # states


class Unbounded:
    def __init__(self, sample: Sample, gamma: float) -> None:
        self.sample, self.states, self.gamma = sample, sample.states, gamma

    def solve(self, lam: float) -> Solved:
        states, v = self.states, self._td[:, None]
        if lam:
            everything, free = np.ones((FOLDS, 1)), states.rewards.visits[:, None] > 0
            v = self._fixed_points(np.array([lam]), everything, free, 0 * v, precise=True)
        returns = self._returns(v, lam)
        own = states.errors(states.tally(returns))
        errors = self._carried(own - self.gamma * lam * (states.onward @ own) if lam else own, 1e-4)
        return Solved(self.gamma, lam, returns, v.ravel(), errors, own)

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
        free = np.repeat(free, len(lams), axis=1)
        weights, each = np.repeat(1 - np.eye(FOLDS), len(lams), axis=1), np.tile(lams, FOLDS)
        v = self._fixed_points(each, weights, free, np.where(free, 0.0, usual), precise=False)
        sums = self._sums(keyed, v, each, weights, 1.0).reshape(keyed.size, FOLDS, len(lams))
        return np.asarray(sums / np.maximum(keyed.trained, 1)[:, :, None])

    @cached_property
    def _td(self) -> Floats:
        return self._carried(self.states.rewards.means[:, None], 1e-12).ravel()

    @cached_property
    def _direct(self) -> Callable[[Floats], Floats] | None:
        """Multiplies by the inverse of I - gamma P, if that is cheap to have."""
        moves = self.states.moves
        if self.states.size <= _LARGEST_INVERTED:
            return np.linalg.inv(np.eye(self.states.size) - self.gamma * moves.toarray()).__matmul__
        ending = np.maximum(1 - moves.sum(axis=1), 0)
        return linear.factored(Table(moves, np.zeros_like(ending), ending, self.gamma))

    def _carried(self, b: Floats, tol: float) -> Floats:
        """x = b + gamma P x, for each column."""
        if self._direct:
            return self._direct(b)
        moves = self.gamma * self.states.moves
        system = _operator(lambda x: x - moves @ x, b.shape)
        x, failed = linalg.bicgstab(system, b.ravel(), rtol=tol, maxiter=500)
        if failed:
            x, failed = linalg.gcrotmk(system, b.ravel(), rtol=tol, m=10, k=5)
        _require_converged(failed)
        return np.asarray(x).reshape(b.shape)

    def _fixed_points(
        self, lams: Floats, weights: Floats, free: NDArray[np.bool_], fixed: Floats, precise: bool
    ) -> Floats:
        """Many systems at once, a column each, so that they share their passes over the log."""
        states, direct = self.states, self._direct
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
        system = _operator(lambda x: (v := guide(x)) - mean_returns(v, 0.0), start.shape)
        size = float(np.linalg.norm(start) + np.linalg.norm(miss))
        tol, restart, rounds = (1e-11, 50, 100) if precise else (1e-5, 15, 4)
        change, failed = linalg.gmres(
            system, miss.ravel(), rtol=0, atol=tol * size + 1e-300, restart=restart, maxiter=rounds
        )
        _require_converged(precise and failed)  # a rough held-out value only scores worse
        return np.asarray(start + guide(change.reshape(start.shape)))

    def _returns(self, v: Floats, lam: float) -> Floats:
        returns = np.empty(len(self.sample.groups))
        self._sums(self.states, v, np.array([lam], float), np.ones((FOLDS, 1)), 1.0, returns)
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


def _operator(apply: Callable[[Floats], Floats], shape: tuple[int, ...]) -> Any:
    """A map of tables as a map of flat vectors, which is what SciPy's solvers take."""
    size = shape[0] * shape[1]
    return linalg.LinearOperator(
        (size, size), lambda x: apply(x.reshape(shape)).ravel(), dtype=float
    )


def _require_converged(failed: object) -> None:
    if failed:
        raise InputError(
            "the values did not converge, as too few episodes are followed to an end: "
            "give a smaller gamma or lam, or a horizon"
        )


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

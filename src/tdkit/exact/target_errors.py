"""How far n-step and lambda targets fall from a policy's true values, with no sampling.

With e = v - v_pi, and delta the TD error under v_pi, a target misses v_pi(S_0) by

    sum_{t < n} gamma^t delta_t + gamma^n e(S_n)                        (n steps)
    sum_t (gamma lam)^t (delta_t + gamma (1 - lam) e(S_{t+1}))          (lambda)

so the mean and the spread of the miss each obey a linear recursion over states.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import block_array, csr_array

from tdkit.errors import InputError
from tdkit.exact import graphs
from tdkit.exact.backups import Floats
from tdkit.exact.evaluation import chain_values
from tdkit.exact.interrupt import checkpoint
from tdkit.exact.table import Matrix, Table
from tdkit.tasks import MDP

_LONG_RUN = 1 - 1e-9  # the discount under which visits are in their long-run proportions
_MOST_SQUARED = 400  # states for which powers of a dense matrix are quick
_STRIDE = 64  # steps between tests of whether the recursion has settled
_MOST_WORK, _STEP_WORK = 5e9, 5000  # in entries multiplied: in all, and for a step of any size


class TargetErrors:
    """The bias and variance, by state, of the targets that one policy and one estimate give."""

    def __init__(self, mdp: MDP, policy: Floats, gamma: float, truth: Floats, v: Floats) -> None:
        self.mdp, self.gamma, self.error = mdp, gamma, np.where(mdp.terminal, 0.0, v - truth)
        self.chain = Table.of(mdp, gamma).mixing(policy)
        pair = np.repeat(np.arange(policy.size), np.diff(mdp.offsets))
        self.state = pair // mdp.n_actions
        self.chance = policy.ravel()[pair] * mdp.probability
        self.discount = np.where(mdp.terminated, 0.0, gamma)
        self.delta = mdp.reward + self.discount * truth[mdp.next_state] - truth[self.state]
        self.endless = graphs.endless_loops(self.chain) >= 0

    def visits(self) -> Floats:
        """Each state's share of the steps; in the long run, if the policy may never end."""
        reached = graphs.steps_from(self.chain.moves, self.mdp.start > 0) < np.inf
        inflow = self.chain.moves.T.tocsr()
        lasting = _LONG_RUN if (reached & self.endless).any() else 1.0
        visits = self._solved(Table(inflow, self.mdp.start, 1 - inflow.sum(axis=1), lasting))
        return np.asarray(visits / visits.sum())

    def of_lambda(self, lam: float) -> tuple[Floats, Floats]:
        """b = gamma P u, where u = (1 - lam) e + lam b; and w = spread + (gamma lam)^2 P w."""
        decay, leaning = self.gamma * lam, (1 - lam) * self.error
        first = np.asarray(self.chain.moves @ leaning) * self.gamma
        bias = self._solved(replace(self.chain, reward=first, gamma=decay))
        ahead = self.discount * (leaning + lam * bias)[self.mdp.next_state]
        spread = self._mean_square(self.delta + ahead - bias[self.state])
        if decay == 1 and spread[self.endless].any():
            state = self.mdp.describe_state(np.flatnonzero(self.endless & (spread > 0))[0])
            raise InputError(
                f"the return from {state} has no bounded variance: the policy never ends there, "
                "and its rewards are random. Use a gamma below 1."
            )
        return bias, self._solved(replace(self.chain, reward=spread, gamma=decay**2))

    def of_steps(self, counts: Iterable[int]) -> Iterator[tuple[Floats, Floats]]:
        """For rising counts: b' = gamma P b, and the mean square q' = d + 2 D b + gamma^2 P q."""
        size, moves = self.mdp.n_states, self.chain.moves
        crossed = 2 * self.chance * self.discount * self.delta
        cross = csr_array((crossed, (self.state, self.mdp.next_state)), (size, size))
        own = csr_array(self._mean_square(self.delta)[:, None])
        blocks: list[list[Matrix | None]] = [
            [self.gamma * moves, None, None],
            [cross, self.gamma**2 * moves, own],
            [None, None, csr_array(np.ones((1, 1)))],
        ]
        step = block_array(blocks, format="csr")
        moments, done = np.concatenate([self.error, self.error**2, [1.0]]), 0
        for count in counts:
            moments, done = self._advanced(step, moments, done, count), count
            bias = moments[:size]
            yield bias, np.maximum(moments[size:-1] - bias**2, 0.0)

    def _advanced(self, step: Matrix, moments: Floats, done: int, count: int) -> Floats:
        size, scale = self.mdp.n_states, np.abs(self.error).max()
        for taken in range(count - done):
            if taken == 16 * _STRIDE and size <= _MOST_SQUARED:
                power = np.linalg.matrix_power(step.toarray(), count - done - taken)
                return np.asarray(power @ moments)
            if taken * (step.nnz + _STEP_WORK) > _MOST_WORK:
                raise InputError(
                    f"n = {count:,} is too many steps to follow on {self.mdp.name}, whose targets "
                    f"still change after {done + taken:,}. Use a smaller n, or lam."
                )
            before, moments = moments, np.asarray(step @ moments)
            if taken % _STRIDE == 0:
                checkpoint()
                change = np.abs(moments - before) / 1e-15
                squares = moments[size:-1].max() + 1e-15 * scale**2
                if change[:size].max() <= scale and change[size:].max() <= squares:
                    break
        return moments

    def _mean_square(self, misses: Floats) -> Floats:
        noise = 0.0 if self.mdp.noise is None else self.mdp.noise
        squares = self.chance * (misses**2 + noise**2)
        return np.asarray(np.bincount(self.state, squares, self.mdp.n_states), np.float64)

    def _solved(self, chain: Table) -> Floats:
        values = chain_values(chain)
        if not np.isfinite(values.error):
            raise InputError(
                f"the targets of {self.mdp.name} are beyond float64: rewards or estimates are too "
                "large, or episodes too long"
            )
        return values.v

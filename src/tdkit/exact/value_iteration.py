"""Cheap iterations that settle most problems, and give up early on the rest."""

from typing import NamedTuple

import numpy as np

from tdkit.exact import backups, graphs
from tdkit.exact.backups import ROUNDOFF, Floats, Indices
from tdkit.exact.interrupt import checkpoint
from tdkit.exact.table import Table


class Optimum(NamedTuple):
    """Values and a policy. Both v and the policy's own values are within `error` of v*."""

    v: Floats
    policy: Indices
    error: float


class Horizon:
    """Bounds the expected discounted number of steps that a good policy takes.

    A Bellman residual of d then means an error of at most d times that number.
    """

    def __init__(self, table: Table) -> None:
        ends = table.ending > 0
        self.longest = float(1 / table.leak[table.reward > -np.inf].min())
        # If every step that cannot end costs something, a good policy cannot afford many.
        self.cost = float(-table.reward[~ends].max(initial=-np.inf))
        self.prize = float(((table.reward[ends] + self.cost) / table.leak[ends]).max(initial=0))

    @property
    def known(self) -> bool:
        return self.longest < np.inf or self.cost > 0

    def given(self, v: Floats, residual: float) -> float:
        if residual < self.cost < np.inf:
            return min(self.longest, (self.prize - float(v.min())) / (self.cost - residual))
        return self.longest


def floor(table: Table) -> float:
    """A low value to start from. From below, one sweep carries good news along a whole path."""
    repeated = np.where(table.reward == 0, 0.0, table.reward / table.leak)
    lowest = table.greatest(repeated).min()
    worst_step = table.greatest(table.reward).min()
    return float(min(0.0, max(lowest, 100 * table.n_states * worst_step)))


def steps_to_gain(table: Table, start: float) -> Floats:
    """Each state's distance from where values first rise above `start`: the order to sweep in."""
    gain = table.greatest(table.reward - table.leak * start)
    return graphs.steps_to(table, gain >= (gain.max() + gain.min()) / 2)


def patience(steps: Floats) -> int:
    """How many rounds of sweeps a stall may last."""
    depth = 1 + int(steps[steps < np.inf].max(initial=0))
    # Long thin models are cheap to factor and shallow ones suit Krylov methods. Sweeps are worth
    # waiting for only in between.
    return 4 + min(depth, len(steps) // depth)


def relax(
    table: Table, v: Floats, policy: Indices, horizon: Horizon, tol: float, patience: int
) -> float:
    """Gauss-Seidel value iteration on `v` and `policy`, in place. Returns a bound on the error.

    It stops within `tol`, or once `patience` rounds fail to cut the change tenfold.
    """
    mark, waited, turn = np.inf, 0, 0
    scale = float(np.abs(v).max())
    while True:
        checkpoint()
        turn += 1
        margin = 2 * table.rounding * scale
        # These read one action a state, so they are cheap. They pay more as the policy settles.
        for _ in range(min(3 + turn // 4, 16) if turn > 1 else 0):
            backups.sweep(table.rows, v, policy, margin, False, False)
        # An occasional sweep the other way serves paths that lead away before they come back.
        change = backups.sweep(table.rows, v, policy, margin, turn % 4 == 0, True)
        scale = float(np.abs(v).max())
        residual = change + margin + table.rounding * scale
        error = 2 * residual * horizon.given(v, residual)
        mark, waited = (change, 0) if change < mark / 10 else (mark, waited + 1)
        if error <= tol or waited >= patience or not change > 4 * ROUNDOFF * scale:
            return error

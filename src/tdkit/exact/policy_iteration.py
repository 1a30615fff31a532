"""Policy iteration: slower than sweeps, but sure at gamma 1 and accurate to rounding."""

import numpy as np

from tdkit.exact import graphs
from tdkit.exact.backups import Indices
from tdkit.exact.errors import Endless
from tdkit.exact.evaluation import chain_values, loop_totals
from tdkit.exact.table import Table
from tdkit.exact.value_iteration import Horizon, Optimum, relax

# Where nothing bounds an episode's length, optimal ones are taken to last no longer than this.
LONGEST_EPISODE = 1e12
_IDLE_ROUNDS = 3


def iterate(table: Table, policy: Indices, horizon: Horizon, tol: float, patience: int) -> Optimum:
    """Evaluate and improve until the error is within `tol`, or rounding hides any gain.

    At gamma 1, `policy` must surely end or rest, and be worth at least 0 wherever it could rest.
    Strict improvements keep both true, unless they close a loop that gains without bound.
    """
    values = chain_values(table.following(policy))
    record, idle = values.v, 0
    while values.error < np.inf:
        advantage, noise = table.advantages(values.v, values.low)
        clear = np.where(advantage > noise, advantage - noise, 0.0)
        gain = table.greatest(clear) - np.abs(advantage[table.pairs(policy)])
        largest = max(float(gain.max()), 0.0)
        steps = horizon.given(values.v, largest)
        steps = steps if steps < np.inf else max(LONGEST_EPISODE, values.horizon)
        error = 2 * values.error + largest * steps
        if error <= tol or largest == 0:
            return Optimum(values.v, policy, error)

        better = np.where(gain * steps > tol / 4, table.by_state(clear).argmax(axis=1), policy)
        # Improvement alone moves news one step a round. Sweeps carry it much further.
        relax(table, values.v.copy(), better, horizon, tol, patience)
        if table.gamma == 1:
            better = _without_new_loops(table, better, policy)
        if idle == _IDLE_ROUNDS or np.array_equal(better, policy):
            # What is left is rounding among tied actions, which does not add up along a path.
            return Optimum(values.v, policy, 2 * values.error + largest * values.horizon)
        improved = chain_values(table.following(better))
        if improved.error == np.inf:
            return Optimum(values.v, policy, error)
        idle = 0 if (improved.v - record).max() > improved.error + values.error else idle + 1
        policy, values, record = better, improved, np.maximum(record, improved.v)
    return Optimum(values.v, policy, np.inf)


def _without_new_loops(table: Table, policy: Indices, safe: Indices) -> Indices:
    """Go back to `safe` wherever `policy` closes an endless loop. Refuse one that gains."""
    while True:
        chain = table.following(policy)
        loops = graphs.endless_loops(chain)
        new = (loops >= 0) & (policy != safe)
        if not new.any():
            return policy
        gaining = loop_totals(chain, loops) == np.inf
        if gaining.any():
            raise Endless(np.flatnonzero(gaining), "a policy can collect reward for ever")
        policy = np.where(new, safe, policy)

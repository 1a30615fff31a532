"""The optimum of a table: each method in turn, until one proves its answer."""

import numpy as np

from tdkit.exact import graphs, policy_iteration, value_iteration
from tdkit.exact.backups import Floats
from tdkit.exact.errors import Endless
from tdkit.exact.extrapolation import extrapolate
from tdkit.exact.table import Table
from tdkit.exact.value_iteration import Horizon, Optimum


def optimum(table: Table, tol: float) -> Optimum:
    """v* and a policy that attains it, within `tol` if float64 allows."""
    may_mix = table.gamma < 1 and (not table.ending.any() or graphs.fans_out(table))
    if may_mix and (found := extrapolate(table, tol)):
        return found

    v, policy = np.zeros(table.n_states), table.by_state(table.reward).argmax(axis=1)
    states = graphs.rewarded_states(table)
    if not len(states):
        return Optimum(v, policy, 0.0)
    table = table.among(states)
    start = value_iteration.floor(table)
    steps = value_iteration.steps_to_gain(table, start)
    order = np.argsort(steps, kind="stable")
    table, states = table.among(order), states[order]
    try:
        v[states], policy[states], error = _ordered_optimum(table, start, steps[order], tol)
    except Endless as endless:
        raise Endless(states[endless.states], endless.reason) from None
    return Optimum(v, policy, error)


def _ordered_optimum(table: Table, start: float, steps: Floats, tol: float) -> Optimum:
    if table.gamma < 1:
        policy = graphs.heading(table, steps)
    else:
        policy, stuck = graphs.settling_policy(table)
        if stuck.any():
            reason = "the episode never ends under any policy, and rewards or costs never stop"
            raise Endless(np.flatnonzero(stuck), reason)
    horizon, patience = Horizon(table), value_iteration.patience(steps)
    if horizon.known:
        v, swept = np.full(table.n_states, start), policy.copy()
        error = value_iteration.relax(table, v, swept, horizon, tol, patience)
        if error <= tol:
            return Optimum(v, swept, error)
        # Where values sank, the sweeps only fled from their own costs, perhaps away from the end.
        if table.gamma < 1 and v.min() >= start - 1e-9 * abs(start):
            policy = swept
    return policy_iteration.iterate(table, policy, horizon, tol, patience)

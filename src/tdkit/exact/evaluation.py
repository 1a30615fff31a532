"""The values of a Markov chain, with a bound on their error."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdkit.exact import graphs, linear
from tdkit.exact.backups import ROUNDOFF, Floats, Indices
from tdkit.exact.interrupt import checkpoint
from tdkit.exact.table import Table


class Values(NamedTuple):
    """Values to twice float64's precision, as v + low."""

    v: Floats
    low: Floats
    error: float  # a bound on the error of v; inf if the values could not be computed
    horizon: float  # a bound on the expected discounted number of steps


def chain_values(chain: Table) -> Values:
    """Solve v = r + gamma P v. At gamma 1, every endless loop must pay nothing."""
    v, low = np.zeros(chain.n_states), np.zeros(chain.n_states)
    states = graphs.rewarded_states(chain)
    if not len(states):
        return Values(v, low, 0.0, 1.0)
    v[states], low[states], error, horizon = _solved(chain.among(states))
    return Values(v, low, error if np.isfinite(v + error).all() else np.inf, horizon)


def loop_totals(chain: Table, loops: Indices) -> Floats:
    """The total reward of each state's endless loop, and 0 for a state in none.

    It is inf or -inf by the sign of the average reward, 0 if no step pays, and NaN if gains and
    costs cancel, so that the total swings for ever.
    """
    totals = np.zeros(chain.n_states)
    gains = np.isin(loops, loops[(loops >= 0) & (chain.reward > 0)])
    costs = np.isin(loops, loops[(loops >= 0) & (chain.reward < 0)])
    totals[gains], totals[costs] = np.inf, -np.inf
    mixed = np.flatnonzero(gains & costs)
    if len(mixed):
        # The average has the sign of one round trip from any state of the loop.
        _, homes, loop = np.unique(loops[mixed], return_index=True, return_inverse=True)
        trips = chain.among(mixed).ending_at(np.isin(np.arange(len(mixed)), homes))
        net = chain_values(trips).v[homes]
        gross = chain_values(replace(trips, reward=np.abs(trips.reward))).v[homes]
        totals[mixed] = np.where(np.abs(net) > 1e-13 * gross, net * np.inf, np.nan)[loop]
    return totals


def _solved(chain: Table) -> Values:
    ones, zeros = np.ones(chain.n_states), np.zeros(chain.n_states)
    for solve in linear.solvers(chain):
        steps = solve(ones)
        miss = _largest_residual(chain, ones, steps)
        if not miss < 0.1:
            continue
        # The inverse of I - gamma P is nonnegative, so its norm is the longest horizon.
        horizon = steps.max() / (1 - miss)
        if refined := _refined(chain, solve):
            v, low, doubt = refined
            spread = solve(doubt)
            error = spread.max() + horizon * _largest_residual(chain, doubt, spread)
            return Values(v, low, error + np.abs(low).max(), horizon)
    exact = linear.eliminate(chain, np.column_stack([chain.reward, np.abs(chain.reward), ones]))
    if exact is None:
        return Values(zeros + np.nan, zeros, np.inf, np.inf)
    v, gross, steps = exact.T
    return Values(v, zeros, 8 * chain.n_states * ROUNDOFF * gross.max(), steps.max())


def _refined(chain: Table, solve: linear.Solver) -> tuple[Floats, Floats, Floats] | None:
    """Correct v + low until rounding hides its residual. Also gives a bound on that residual."""
    v, low = np.zeros(chain.n_states), np.zeros(chain.n_states)
    residual, last = chain.reward, np.inf
    while True:
        checkpoint()
        low += solve(residual)
        total = v + low
        v, low = total, low - (total - v)
        residual, noise = chain.advantages(v, low)
        size = np.abs(residual).max()
        if size <= noise.max():
            return v, low, np.abs(residual) + noise
        if not size < last / 2:
            return None
        last = size


def _largest_residual(chain: Table, b: Floats, x: Floats) -> float:
    residual, noise = replace(chain, reward=b).advantages(x, np.zeros_like(x))
    return float((np.abs(residual) + noise).max())

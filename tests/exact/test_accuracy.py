"""Error bounds hold on large, slow and badly conditioned tasks."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp

import tdkit as td


def scattered(n, successors, ends, gamma):
    rng = np.random.default_rng(n + successors)
    P = np.zeros((n, 3, n))
    for _ in range(successors):
        P[np.arange(n)[:, None], np.arange(3), rng.integers(n, size=(n, 3))] += 1 / successors
    R = rng.normal(size=(n, 3))
    mdp = td.MDP.from_arrays(P, R, range(n - ends, n), gamma=gamma)
    P[n - ends :], R[n - ends :] = 0, 0
    return mdp, P, R


def walk(n, right, reward=-1.0):
    """Steps right with probability `right`, else left; a wall on the left and an end at n."""
    here = np.arange(n + 1)
    reached = np.column_stack([np.maximum(here - 1, 0), np.minimum(here + 1, n)]).ravel()
    P = sp.csr_array((np.tile([1 - right, right], n + 1), reached, np.arange(n + 2) * 2))
    return td.MDP.from_arrays(P, np.full((n + 1, 1), reward), [n], gamma=1)


@pytest.mark.parametrize("tol", [1e-1, 1e-4, 1e-8])
@pytest.mark.parametrize("ends", [0, 3, 100])
@pytest.mark.parametrize("successors", [1, 2, 8])
def test_tol_bounds_the_error(successors, ends, tol):
    mdp, P, R = scattered(500, successors, ends, 0.995)
    here, policy, last = np.arange(500), np.zeros(500, int), None

    def values(policy):
        return np.linalg.solve(np.eye(500) - 0.995 * P[here, policy], R[here, policy])

    while not np.array_equal(policy, last):
        expected = values(policy)
        policy, last = (R + 0.995 * P @ expected).argmax(axis=1), policy
    best = td.solve(mdp, tol=tol)
    assert best.error_bound <= tol
    assert not best.v[500 - ends :].any()
    assert np.abs(best.v - expected).max() <= best.error_bound + 1e-10
    assert np.abs(values(best.policy) - expected).max() <= best.error_bound + 1e-10


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_a_well_connected_chain(gamma):
    mdp, P, R = scattered(900, 4, 2, gamma)
    expected = np.linalg.solve(np.eye(900) - gamma * P.mean(axis=1), R.mean(axis=1))
    assert td.evaluate(mdp, "uniform").v == pytest.approx(expected, abs=1e-9)


def test_a_long_fair_walk_is_right_to_rounding():
    n = 100_000
    here = np.arange(n + 1.0)
    steps = td.evaluate(walk(n, 0.5), "uniform")
    assert np.abs(steps.v + n * (n + 1) - here * (here + 1)).max() <= 1e-15 * n * n


def test_a_long_one_way_road():
    assert td.evaluate(walk(5000, 1), "uniform").v.tolist() == list(range(-5000, 1))


@pytest.mark.parametrize("n", [20, 30, 36, 60, 400])
def test_a_walk_against_the_wind_takes_exponentially_long(n):
    expected = -sum(2 * (3 ** (k + 1) - 1) for k in range(n))
    solution = td.evaluate(walk(n, 0.25), "uniform")
    assert abs(solution.start_value - expected) <= solution.error_bound <= -1e-11 * expected


def test_a_tiny_advantage_that_lasts_long_is_found():
    def wait(state):
        return [(1 - 1e-10, state, 0, False), (1e-10, 0, 1.000001, True)]

    stop = [(1, 0, 1, True)]
    best = td.solve(td.MDP.from_outcomes([[stop, wait(1)], [stop, wait(0)]], gamma=1))
    assert best.v == pytest.approx([1.000001] * 2, abs=1e-12)


@pytest.mark.parametrize("gamma", [1 - 1e-6, 1 - 1e-10, 1 - 2**-53])
def test_gamma_near_one(gamma):
    lake = td.solve("FrozenLake-v1", gamma=gamma)
    assert 14 / 17 - 100 * (1 - gamma) - 1e-8 <= lake.start_value <= 14 / 17 + 1e-8
    cliff = td.solve("CliffWalking-v1", gamma=gamma)
    assert cliff.start_value == pytest.approx(-sum(gamma**k for k in range(13)), abs=1e-8)


def test_a_tol_beyond_float64_warns_and_gives_a_true_bound():
    gamma = 1 - 1e-12
    mdp = td.MDP.from_outcomes([[[(1, 1, 1, False)]], [[(1, 0, 2, False)]]], gamma=gamma)
    with pytest.warns(td.PrecisionWarning, match="not 1e-08"):
        best = td.solve(mdp)
    expected = (1 + 2 * Fraction(gamma)) / (1 - Fraction(gamma) ** 2)
    assert abs(Fraction(best.v[0]) - expected) <= best.error_bound <= 1e-14 * expected


def test_values_that_overflow_are_refused():
    with pytest.raises(td.InputError, match="beyond float64"):
        td.solve(td.MDP.from_outcomes([[[(1, 0, 1e307, False)]]], gamma=0.999))
    with pytest.raises(td.InputError, match="beyond float64"):
        td.evaluate(walk(1000, 0.25), "uniform")

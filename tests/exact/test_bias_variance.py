import math
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tdkit as td
from tdkit.exact import target_errors

# (probability, next state, reward, terminated, noise); one outcome ends in a state that goes on.
P = [
    [
        [(0.5, 1, 1, False, 0.5), (0.3, 1, -2, False, 0), (0.2, 0, 0, True, 0)],
        [(1, 2, 0, False, 1)],
    ],
    [[(0.6, 0, 2, False, 0), (0.4, 2, -1, False, 0)], [(1, 1, 3, True, 0)]],
    [[(0.5, 2, 1, False, 0), (0.5, 0, -1, True, 2)]],
]
POLICY, V = [[0.7, 0.3], [0.6, 0.4], [1, 0]], [2.0, -1.0, 3.0]


def episode(state, rng):
    """Each step's state, reward, and the estimate of what follows."""
    steps, ended = [], False
    while not ended:
        outcomes = P[state][rng.choices([0, 1], POLICY[state])[0]]
        _, after, reward, ended, noise = rng.choices(outcomes, [o[0] for o in outcomes])[0]
        steps.append((state, rng.gauss(reward, noise), 0.0 if ended else V[after]))
        state = after
    return steps


def target(steps, gamma, n=None, lam=1.0):
    total = steps[:n][-1][2]
    for _, reward, estimate in reversed(steps[:n]):
        total = reward + gamma * ((1 - lam) * estimate + lam * total)
    return total


@pytest.mark.parametrize("gamma", [0.8, 1])
def test_against_sampled_targets(gamma):
    mdp, rng = td.MDP.from_outcomes(P, gamma=gamma), random.Random(0)
    truth = td.evaluate(mdp, POLICY).v
    by_n = td.bias_variance(mdp, POLICY, V, n=[3, 1, 2])
    by_lam = td.bias_variance(mdp, POLICY, V, lam=[0, 0.4, 0.8])
    for state in reversed(range(3)):
        episodes = [episode(state, rng) for _ in range(10_000)]
        for result, values in (by_n, [1, 2, 3, None]), (by_lam, [0, 0.4, 0.8, 1]):
            for row, value in enumerate(values):
                drawn = np.array([target(e, gamma, **{result.setting: value}) for e in episodes])
                squares = (drawn - drawn.mean()) ** 2
                mean = truth[state] + result.bias[row, state]
                assert abs(drawn.mean() - mean) < 4 * drawn.std() / 100
                assert abs(squares.mean() - result.variance[row, state]) < 4 * squares.std() / 100
    visits = np.bincount([step[0] for steps in episodes for step in steps])
    assert_allclose(by_n.weights, visits / visits.sum(), atol=0.01)


def test_closed_forms_on_one_state_that_never_ends():
    gamma, noise, error = 0.9, 2.0, 5.0
    mdp = td.MDP.from_outcomes([[[(1, 0, 1, False, noise)]]], gamma=gamma)
    n, lam = np.array([1, 2, 10, 1e15, math.inf]), np.array([0, 0.5, 0.9, 1])
    result = td.bias_variance(mdp, "uniform", 10 + error, n=n)
    assert_allclose(result.bias[:, 0], gamma**n * error, atol=1e-12)
    assert_allclose(result.table["variance"], noise**2 * (1 - gamma ** (2 * n)) / (1 - gamma**2))
    result = td.bias_variance(mdp, "uniform", 10 + error, lam=lam)
    bias, variance = gamma * (1 - lam) * error / (1 - gamma * lam), 4 / (1 - (gamma * lam) ** 2)
    assert_allclose(result.table["mse"], bias**2 + variance)
    assert result.best == lam[np.argmin(bias**2 + variance)]
    assert f"at lam = {result.best:g}," in repr(result)
    assert_allclose(result.plot().axes[0].lines[2].get_ydata(), result.table["mse"])


def test_a_huge_n_on_a_slow_chain_is_exact_or_refused(monkeypatch):
    stay, n = 1 - 1e-8, 10**8
    mdp = td.MDP.from_outcomes([[[(stay, 0, 0, False), (1 - stay, 0, 1, True)]]], gamma=1)
    result, going = td.bias_variance(mdp, "uniform", 0, n=n), stay**n
    assert_allclose([result.bias[0, 0], result.variance[0, 0]], [-going, going * (1 - going)], 1e-6)
    assert result.plot().axes[0].get_xticklabels()[-1].get_text() == "Monte\nCarlo"
    monkeypatch.setattr(target_errors, "_MOST_WORK", 1e6)
    with pytest.raises(td.InputError, match="too many steps"):
        td.bias_variance(mdp, "uniform", 0, n=n)


def test_endless_visits_are_in_their_long_run_shares():
    chain = [[[0, 1, 0]], [[0, 0.5, 0.5]], [[0, 1, 0]]]
    result = td.bias_variance(td.MDP.from_arrays(chain, [[0], [1], [2]]), "uniform", 0)
    assert_allclose(result.weights, [0, 2 / 3, 1 / 3], atol=1e-6)


def test_endless_noise_without_discount_is_refused():
    mdp = td.MDP.from_outcomes([[[(1, 0, 0, False, 1)]]], gamma=1)
    with pytest.raises(td.InputError, match="no bounded variance"):
        td.bias_variance(mdp, "uniform", 0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"n": [1], "lam": [0]}, "not both"),
        ({"n": [0]}, "n must be at least 1"),
        ({"n": []}, "at least one value"),
        ({"lam": 2}, "at most 1"),
        ({"v": [0, 1]}, "one for each of 3 states"),
        ({"v": [0, math.nan, 0]}, "state 1"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(td.InputError, match=message):
        td.bias_variance(td.MDP.from_outcomes(P), POLICY, **({"v": V} | given))

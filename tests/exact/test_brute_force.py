"""Random small tasks, against every policy evaluated by dense algebra."""

import itertools

import numpy as np
import pytest

import tdkit as td
from tdkit.exact import start_values


def random_outcomes(seed):
    """Small whole rewards and few successors, so that ties and loops of every sign are common."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 6)
    rewards = [[0, 0, 1], [0, 0, -1], [-2, -1, 0, 0, 1], [-3, -2, -1, 1], [-2, -1]][seed % 5]
    ends = rng.choice([0, 0.15, 0.4])

    def outcomes():
        split = [[1], [1], [0.5, 0.5], [0.25, 0.75]][rng.integers(4)]
        return [(p, rng.integers(n), rng.choice(rewards), rng.random() < ends) for p in split]

    return [
        [outcomes() if a == 1 or rng.random() < 0.7 else [] for a in range(3)] for _ in range(n)
    ]


def policy_values(outcomes, probabilities, gamma):
    """v, with +-inf where the policy may loop at a gain or cost, and NaN where that is unclear."""
    n = len(outcomes)
    P, r, ends = np.zeros((n, n)), np.zeros(n), np.zeros(n, bool)
    for state, action in zip(*np.nonzero(probabilities), strict=True):
        for p, reached, reward, terminated in outcomes[state][action]:
            weight = probabilities[state, action] * p
            r[state] += weight * reward
            P[state, reached] += weight * (not terminated)
            ends[state] |= terminated
    if gamma < 1:
        return np.linalg.solve(np.eye(n) - gamma * P, r)
    reaches = np.linalg.matrix_power(np.eye(n) + P, n) > 0
    looping = ~(reaches @ ends) & (reaches <= reaches.T).all(axis=1)
    v = np.linalg.solve(np.eye(n) - P * ~looping[:, None], r * ~looping)
    for state in np.flatnonzero(looping & (np.abs(r) > 1e-12)):
        gain = (np.linalg.matrix_power((np.eye(n) + P) / 2, 2**16) @ r)[state]
        with np.errstate(invalid="ignore"):
            v[reaches[:, state]] += gain * np.inf if abs(gain) > 1e-9 else np.nan
    return v


@pytest.mark.parametrize("gamma", [0, 0.5, 0.99, 1])
def test_solve_finds_the_best_of_all_policies(gamma):
    refused = 0
    for seed in range(400 if gamma == 1 else 60):
        outcomes = random_outcomes(seed)
        mdp = td.MDP.from_outcomes(outcomes, gamma=gamma)
        policies = itertools.product(*map(np.flatnonzero, mdp.legal))
        values = [policy_values(outcomes, np.eye(3)[list(policy)], gamma) for policy in policies]
        expected = np.fmax.reduce(values)
        if not np.isfinite(expected).all():
            with pytest.raises(td.UnboundedError) as caught:
                td.solve(mdp)
            assert not np.isfinite(expected[caught.value.states]).any(), seed
            refused += 1
            continue
        best = td.solve(mdp)
        assert np.abs(best.v - expected).max() <= best.error_bound + 1e-11 <= 1.01e-8, seed
        attained = policy_values(outcomes, np.eye(3)[best.policy], gamma)
        assert attained == pytest.approx(expected, abs=1e-8), seed
        assert best.q.max(axis=1) == pytest.approx(expected, abs=1e-8), seed
    assert 50 < refused < 300 if gamma == 1 else refused == 0


@pytest.mark.parametrize("gamma", [0, 0.9, 1])
def test_evaluate_and_start_value_equal_dense_algebra(gamma):
    for seed in range(300 if gamma == 1 else 50):
        outcomes = random_outcomes(seed)
        mdp = td.MDP.from_outcomes(outcomes, gamma=gamma)
        weights = np.random.default_rng(seed).random(mdp.legal.shape) * mdp.legal
        weights *= weights >= weights.max(axis=1, keepdims=True) * (1 if seed % 2 else 0.5)
        policy = weights / weights.sum(axis=1, keepdims=True)
        expected = policy_values(outcomes, policy, gamma)
        batch = (np.random.default_rng(seed).random((4, *mdp.legal.shape)) * mdp.legal).argmax(2)
        starts = [policy_values(outcomes, np.eye(3)[actions], gamma)[0] for actions in batch]
        assert start_values(mdp, batch, gamma) == pytest.approx(starts, abs=1e-9, nan_ok=True), seed
        if np.isfinite(expected).all():
            assert td.evaluate(mdp, policy).v == pytest.approx(expected, abs=1e-9), seed
        else:
            with pytest.raises(td.UnboundedError):
                td.evaluate(mdp, policy)

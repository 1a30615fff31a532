"""What is drawn at random is drawn as often as it should be."""

import numpy as np
import pytest
from scipy import stats

import tdkit as td

DRAWS = 20_000


def assert_frequencies(draws, chances):
    counts, chances = np.bincount(np.asarray(draws, int), minlength=len(chances)), np.array(chances)
    assert not counts[chances == 0].any()
    assert stats.chisquare(counts[chances > 0], len(draws) * chances[chances > 0]).pvalue > 1e-4


def returns(P, start=None, policy=None):
    task = td.MDP.from_outcomes(P, start=start)
    policy = task.legal / task.legal.sum(axis=1, keepdims=True) if policy is None else policy
    return td.train(task, td.TD(), episodes=DRAWS, policy=policy).returns


def pays(*chances, base=0):
    return [(chance, 0, base + k, True) for k, chance in enumerate(chances)]


def test_outcomes_with_the_same_next_state_keep_their_own_rewards():
    chances = [0.5, 0.0, 0.01, 0.29, 0.2]
    assert_frequencies(returns([[pays(*chances)]]), chances)


def test_starts_actions_and_outcomes_are_drawn_independently():
    start, policy, outcome = [0.3, 0.0, 0.7], [0.6, 0.4, 0.0], [0.2, 0.8]
    P = [[pays(*outcome, base=6 * state + 2 * action) for action in range(3)] for state in range(3)]
    joint = np.einsum("i,j,k", start, policy, outcome).ravel()
    assert_frequencies(returns(P, np.array(start), np.array([policy] * 3)), joint)


def test_successive_draws_are_independent():
    draws = returns([[pays(0.5, 0.5)]])
    assert_frequencies(2 * draws[::2] + draws[1::2], [0.25] * 4)


def test_reward_noise_is_gaussian():
    draws = returns([[[(1.0, 0, 3.0, True, 2.0)]]])
    assert stats.kstest(draws, stats.norm(3, 2).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("method", "q", "mask", "chances"),
    [
        (td.QLearning(0.1, 0.3), [2, 2, 0], None, [0.45, 0.45, 0.1]),
        (td.QLearning(0.1, 0.2), [-4, 9, -2], [1, 0, 1], [0.1, 0, 0.9]),
        (td.QLearning(0.1, 0.0), [1, 0, 1, 1, 1], [1, 1, 1, 0, 1], [1 / 3, 0, 1 / 3, 0, 1 / 3]),
        (td.QLearning(0.1, 1.0), [5, 0, 1], None, [1 / 3] * 3),
        (td.Sarsa(0.1, 0.3, lam=0.5), [0, 2, 2], None, [0.1, 0.45, 0.45]),
        (td.DoubleQLearning(0.1, 0.3), [2, 0, 2], None, [0.45, 0.1, 0.45]),
        (td.ExpectedSarsa(0.1, temperature=2), np.log([1, 9, 16]), None, [1 / 8, 3 / 8, 1 / 2]),
        (td.ExpectedSarsa(0.1, temperature=1e-3), [900, 900, 1e4], [1, 1, 0], [0.5, 0.5, 0]),
    ],
)
def test_actions_are_chosen_with_the_stated_probabilities(method, q, mask, chances):
    agent = td.Agent(method, 1, len(q), initial=np.array([q], float))
    np.testing.assert_allclose(agent.probabilities(0, mask), chances, atol=1e-12)
    assert_frequencies([agent.act(0, mask) for _ in range(DRAWS)], chances)


def test_ties_are_shared_among_more_than_64_actions():
    agent = td.Agent(td.QLearning(1, 0), 1, 100)
    agent.update(0, 70, -1, 0, terminated=True)
    chances = np.where(np.arange(100) == 70, 0, 1 / 99)
    assert_frequencies([agent.act(0, greedy=True) for _ in range(DRAWS)], chances)


def test_the_greedy_actions_stay_right_as_values_rise_fall_and_tie():
    rng, agent, q = np.random.default_rng(0), td.Agent(td.QLearning(1, 0), 1, 4), np.zeros(4)
    mask = np.ones(4, bool)
    for _ in range(3000):
        if rng.random() < 0.1:
            mask = rng.permutation([True, *(rng.random(3) < 0.7)])
        agent.act(0, mask)
        action, reward = rng.choice(np.flatnonzero(mask)), rng.integers(-2, 3)
        agent.update(0, action, reward, 0, terminated=True)
        q[action] = reward
        best = mask & (q == q[mask].max())
        assert agent.value(0) == q[mask].max()
        assert best[agent.act(0, mask)]
        np.testing.assert_allclose(agent.probabilities(0, mask), best / best.sum())


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (td.Linear(1, 0, 4), [1, 0.75, 0.5, 0.25, 0, 0]),
        (td.Exponential(1, 0.25, 2), [1, 0.5, 0.25, 0.25]),
        (td.PerVisit(), [1, 1 / 2, 1 / 3, 1 / 4]),
    ],
)
def test_epsilon_follows_its_schedule(schedule, rates):
    agent = td.Agent(td.QLearning(td.PerVisit(), schedule), 1, 2, initial=[[1, 0]])
    for rate in rates:
        assert agent.probabilities(0)[1] == pytest.approx(rate / 2)
        agent.update(0, 0, 1, 0, terminated=True)

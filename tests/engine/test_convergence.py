"""With Robbins-Monro steps, learning on random MDPs reaches the exact answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from textbook.experience import LEGAL, random_policy
from textbook.worlds import random_outcomes

import tdkit as td

ALPHA = td.PerVisit(delay=10, start=0.5)
GAMMA, STEPS = 0.8, 1_000_000
TOLERANCE = 0.025  # rewards lie within 1 of zero, and a wrong fixed point is several times as far
POLICY = random_policy(1) ** 4
POLICY /= POLICY.sum(axis=1, keepdims=True)
# Much further from the policy, and products of ratios over whole episodes have infinite variance.
BEHAVIOUR = (POLICY + random_policy(2)) / 2


def tasks(method):
    """Episodic, episodic at gamma 1, often truncated and, if the method allows, continuing."""
    forms = [(0.2, GAMMA, None), (0.2, 1.0, None), (0.1, GAMMA, 3)]
    if not isinstance(method, td.MonteCarlo | td.MonteCarloControl | td.LambdaReturn):
        forms.append((0.0, GAMMA, None))
    for seed, (ending, gamma, limit) in enumerate(forms):
        outcomes = random_outcomes(seed, ending)
        yield td.MDP.from_outcomes(outcomes, start=np.full(5, 0.2), gamma=gamma, limit=limit)


@pytest.mark.parametrize("behaviour", [POLICY, BEHAVIOUR], ids=["on-policy", "off-policy"])
@pytest.mark.parametrize(
    "method",
    [
        td.TD(ALPHA),
        td.TD(ALPHA, n=3),
        td.TD(ALPHA, lam=0.6),
        td.TD(ALPHA, lam=0.6, trace="replacing"),
        td.LambdaReturn(ALPHA, 0.6),
        td.MonteCarlo(ALPHA),
    ],
    ids=repr,
)
def test_prediction_reaches_the_policys_values(method, behaviour):
    given = {} if behaviour is POLICY else {"behaviour": behaviour}
    for task in tasks(method):
        run = td.train(task, method, steps=3 * STEPS, policy=POLICY, **given)
        exact = td.evaluate(task, POLICY).v
        assert np.abs(exact - td.evaluate(task, BEHAVIOUR).v).max() > TOLERANCE
        assert_allclose(run.v, exact, atol=TOLERANCE)
        assert run.error == pytest.approx(np.sqrt(np.mean((run.v - exact) ** 2)), abs=1e-7)


@pytest.mark.parametrize(
    "method",
    [
        td.QLearning(ALPHA, 0.5),
        td.QLearning(ALPHA, 0.5, n=3),
        td.QLearning(ALPHA, 0.5, lam=0.6),
        td.QLearning(ALPHA, 0.5, replay=1),
        td.DoubleQLearning(ALPHA, 0.5),
        td.DynaQ(ALPHA, 0.5, planning=1),
    ],
    ids=repr,
)
def test_off_policy_control_reaches_the_optimum(method):
    for task in tasks(method):
        run = td.train(task, method, steps=2 * STEPS)
        assert_allclose(run.q[LEGAL], td.solve(task).q[LEGAL], atol=TOLERANCE)
        assert run.gap < TOLERANCE


@pytest.mark.parametrize(
    "method",
    [td.Sarsa(ALPHA, 0.5), td.ExpectedSarsa(ALPHA, 0.5, n=2), td.MonteCarloControl(ALPHA, 0.5)],
    ids=repr,
)
def test_on_policy_control_reaches_the_values_of_its_exploring_policy(method):
    for task in tasks(method):
        run = td.train(task, method, steps=3 * STEPS)
        exploring = 0.5 * LEGAL / LEGAL.sum(axis=1, keepdims=True) + 0.5 * np.eye(3)[run.policy]
        assert_allclose(run.q[LEGAL], td.evaluate(task, exploring).q[LEGAL], atol=TOLERANCE)


@pytest.mark.parametrize("method", [td.Sarsa(), td.ActorCritic()], ids=repr)
def test_control_that_explores_less_and_less_finds_the_best_policy(method):
    for task in tasks(method):
        assert td.train(task, method, steps=STEPS).gap < TOLERANCE

"""Each rule over a feature matrix, against its literal dense version."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from textbook import backward, forward, linear, targets
from textbook.experience import ACTIONS, STATES, annotated, random_episodes, random_policy

import tdkit as td

GAMMA, ALPHA, SIZE = 0.9, 0.07, 4
EPISODES = random_episodes(0)
_rng = np.random.default_rng(1)
BINARY = np.array([[1, 0, 1, 0], [0, 1, 0, 0], [1, 1, 0, 1], [0, 0, 0, 0], [0, 0, 1, 1]], float)
REAL = BINARY * _rng.normal(size=BINARY.shape)
FIRST, FIRST_Q = _rng.normal(size=SIZE), _rng.normal(size=(SIZE, ACTIONS))
POLICY, BEHAVIOUR = random_policy(1), random_policy(2)
RATIOS = POLICY / np.where(BEHAVIOUR > 0, BEHAVIOUR, 1)
either_policy = pytest.mark.parametrize("off_policy", [False, True])


def taught(method, features, initial, off_policy=False):
    given = {"policy": POLICY, "behaviour": BEHAVIOUR if off_policy else None}
    given = given if method.predicts else {}
    agent = td.Agent(method, STATES, ACTIONS, GAMMA, 0, initial, features=features, **given)
    for episode in EPISODES:
        for s in episode:
            ends = s.terminated, s.truncated
            agent.update(s.state, s.action, s.reward, s.next_state, *ends, s.next_action)
    return agent


def episodes(off_policy=False, control=False):
    ratios = RATIOS if off_policy else None
    return annotated(EPISODES, lambda *_: ALPHA, control=control, ratios=ratios)


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "x", "oracle", "own", "off_policy"),
    [
        ({"lam": 0.8, "trace": "accumulating"}, REAL, linear.traces, (0.8,), False),
        ({"lam": 0.8, "trace": "accumulating"}, REAL, linear.traces, (0.8,), True),
        ({"lam": 0.8, "trace": "replacing"}, BINARY, linear.traces, (0.8, True), False),
        ({"lam": 0.8, "trace": "dutch"}, REAL, linear.online_lambda_return, (0.8,), False),
        ({"lam": 1, "trace": "dutch"}, REAL, linear.online_lambda_return, (1,), False),
        ({"n": 4}, REAL, linear.n_step, (4,), False),
    ],
)
def test_prediction(settings, x, oracle, own, off_policy):
    w = FIRST.copy()
    for episode in episodes(off_policy):
        oracle(w, x, episode, GAMMA, lambda w, step: targets.state_value(x @ w, step), *own)
    agent = taught(td.TD(ALPHA, **settings), x, FIRST, off_policy)
    assert_close(agent.weights, w)
    assert_close(agent.v, x @ w)


def greatest(q, step):
    return 0.0 if step.terminated else q[step.next_state].max()


@pytest.mark.parametrize(
    ("method", "oracle", "target", "own"),
    [
        (td.Sarsa(ALPHA, 0.1, lam=0.8), linear.online_lambda_return, targets.sampled, 0.8),
        (td.QLearning(ALPHA, 0.1), linear.n_step, greatest, 1),
    ],
)
def test_control(method, oracle, target, own):
    x = np.kron(REAL, np.eye(ACTIONS)).reshape(STATES, ACTIONS, -1)
    w = FIRST_Q.flatten()
    for episode in episodes(control=True):
        oracle(w, x, episode, GAMMA, lambda w, step: target(x @ w, step), own)
    agent = taught(method, REAL, FIRST_Q)
    assert_close(agent.weights.ravel(), w)
    assert_close(agent.q, x @ w)


@either_policy
@pytest.mark.parametrize("lam", [0, 0.7, 1])
def test_gradient_td(lam, off_policy):
    w, v = FIRST.copy(), np.zeros(SIZE)
    for episode in episodes(off_policy):
        linear.gradient_td(w, v, REAL, episode, GAMMA, lam, 0.1)
    assert_close(taught(td.GradientTD(ALPHA, lam, 0.1), REAL, FIRST, off_policy).weights, w)


@either_policy
@pytest.mark.parametrize("lam", [0, 0.7])
def test_lstd_is_the_direct_solution(lam, off_policy):
    w = linear.least_squares(FIRST, REAL, episodes(off_policy), GAMMA, lam, 0.01)
    assert_close(taught(td.LSTD(lam=lam, ridge=0.01), REAL, FIRST, off_policy).weights, w)


@pytest.mark.parametrize("trace", ["accumulating", "replacing", "dutch"])
@pytest.mark.parametrize("features", [np.eye(STATES), td.Bins(STATES)], ids=["matrix", "bins"])
def test_one_hot_features_are_the_table(features, trace):
    v = np.full(STATES, 0.5)
    for episode in episodes():
        if trace == "dutch":
            forward.online_lambda_return(v, episode, GAMMA, targets.state_value, 0.8)
        else:
            backward.traces(v, episode, GAMMA, targets.state_value, 0.8, trace)
    assert_close(taught(td.TD(ALPHA, lam=0.8, trace=trace), features, 0.5).v, v)

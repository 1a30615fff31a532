"""Each method equals its literal version, after every episode of a random trajectory."""

from functools import partial

import numpy as np
import pytest
from textbook import backward, forward, policies, targets
from textbook.experience import (
    ACTIONS,
    LEGAL,
    LENGTHS,
    STATES,
    annotated,
    random_episodes,
    random_policy,
)

import tdkit as td

ALPHA, LAM, EPSILON = 0.15, 0.7, 0.2
LONG = (*LENGTHS, 600, 5)  # outgrows a rule's first memory
POLICY, BEHAVIOUR = random_policy(1), random_policy(2)
RATIOS = np.divide(POLICY, BEHAVIOUR, out=np.zeros(LEGAL.shape), where=LEGAL)
EXPECTED = targets.expected(policies.epsilon_greedy(EPSILON))

close = partial(np.testing.assert_allclose, rtol=0, atol=1e-9)


def teach(agent, episode):
    agent.act(episode[0].state, LEGAL[episode[0].state])
    for step in episode:
        agent.update(
            *step[:4], step.terminated, step.truncated, step.next_action, LEGAL[step.next_state]
        )


def check(method, literal, *, rate=lambda steps, visit: ALPHA, off_policy=False, **settings):
    control = not method.predicts
    shape = LEGAL.shape if control else STATES
    given = {"policy": POLICY, "behaviour": BEHAVIOUR} if off_policy else {}
    slow = literal is forward.online_lambda_return
    for seed, gamma in enumerate([0.9, 1.0, 0.3, 0.0]):
        # A start at zero has ties; a random one makes every bootstrap count.
        table = np.random.default_rng(seed).normal(size=shape) * (seed > 0)
        agent = td.Agent(method, STATES, ACTIONS, gamma, initial=table.copy(), **given)
        for episode in annotated(
            random_episodes(seed, LENGTHS if slow or seed else LONG),
            rate,
            control=control,
            ratios=RATIOS if off_policy else None,
            first_visit=settings.get("first_visit", False),
        ):
            teach(agent, episode)
            literal(table, episode, gamma, **settings)
            close(agent.q if control else agent.v, table)


check_prediction = partial(check, target=targets.state_value)


@pytest.mark.parametrize("first_visit", [False, True])
def test_monte_carlo(first_visit):
    check_prediction(
        td.MonteCarlo(ALPHA, first_visit), forward.monte_carlo, first_visit=first_visit
    )


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize("n", [1, 2, 5, 300])
def test_n_step_td(n, offline):
    check_prediction(td.TD(ALPHA, n=n, offline=offline), forward.n_step, n=n, offline=offline)


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize("lam", [0, LAM, 1])
def test_lambda_return(lam, offline):
    method = td.LambdaReturn(ALPHA, lam, offline)
    check_prediction(method, forward.lambda_return, lam=lam, offline=offline)


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize("trace", ["accumulating", "replacing"])
@pytest.mark.parametrize("lam", [0, 1e-6, LAM, 1])
def test_td_lambda(lam, trace, offline):
    method = td.TD(ALPHA, lam=lam, trace=trace, offline=offline)
    check_prediction(method, backward.traces, lam=lam, trace=trace, offline=offline)


@pytest.mark.parametrize("lam", [0, LAM, 1])
def test_dutch_traces_give_the_online_lambda_return(lam):
    check_prediction(td.TD(ALPHA, lam=lam, trace="dutch"), forward.online_lambda_return, lam=lam)


def test_offline_dutch_traces():
    method = td.TD(ALPHA, lam=LAM, trace="dutch", offline=True)
    check_prediction(method, backward.traces, lam=LAM, trace="dutch", offline=True)


def test_offline_traces_give_the_forward_view():
    method = td.TD(ALPHA, lam=LAM, offline=True)
    check_prediction(method, forward.lambda_return, lam=LAM, offline=True)


def test_offline_lambda_return_gives_the_backward_view():
    method = td.LambdaReturn(ALPHA, LAM, offline=True)
    check_prediction(method, backward.traces, lam=LAM, offline=True)


def test_lambda_return_at_zero_is_one_step_td():
    check_prediction(td.LambdaReturn(ALPHA, 0), forward.n_step, n=1)


@pytest.mark.parametrize(
    "method", [td.LambdaReturn(ALPHA, 1), td.TD(ALPHA, lam=1, trace="dutch"), td.TD(ALPHA, n=999)]
)
def test_the_longest_reach_is_monte_carlo_when_episodes_terminate(method):
    v, agent = np.zeros(STATES), td.Agent(method, STATES, ACTIONS, 0.9)
    for episode in annotated(random_episodes(0), lambda *_: ALPHA, control=False):
        episode[-1] = episode[-1]._replace(terminated=True)
        teach(agent, episode)
        forward.monte_carlo(v, episode, 0.9, targets.state_value)
    close(agent.v, v)


@pytest.mark.parametrize(
    ("method", "literal", "settings"),
    [
        (td.TD(ALPHA), forward.per_decision, {"n": 1}),
        (td.TD(ALPHA, n=4), forward.per_decision, {"n": 4}),
        (td.LambdaReturn(ALPHA, LAM), forward.per_decision, {"lam": LAM}),
        (td.TD(ALPHA, lam=LAM), backward.traces, {"lam": LAM}),
        (
            td.TD(ALPHA, lam=LAM, trace="replacing"),
            backward.traces,
            {"lam": LAM, "trace": "replacing"},
        ),
        (td.TD(ALPHA, lam=LAM, offline=True), forward.per_decision, {"lam": LAM, "offline": True}),
    ],
    ids=lambda value: repr(value) if isinstance(value, td.Method) else "",
)
def test_off_policy_prediction(method, literal, settings):
    check_prediction(method, literal, off_policy=True, **settings)


@pytest.mark.parametrize("first_visit", [False, True])
def test_off_policy_monte_carlo_is_weighted_importance_sampling(first_visit):
    method = td.MonteCarlo(first_visit=first_visit)
    agent = td.Agent(method, STATES, ACTIONS, 0.9, initial=3, policy=POLICY, behaviour=BEHAVIOUR)
    episodes = list(annotated(random_episodes(0), lambda *_: 0, control=False, ratios=RATIOS))
    for episode in episodes:
        episode[-1] = episode[-1]._replace(terminated=True)
        teach(agent, episode)
    literal = partial(forward.weighted_importance_sampling, episodes, 0.9, first_visit=first_visit)
    close(agent.v, [literal(state) for state in range(STATES)])


CONTROL = pytest.mark.parametrize(
    ("kind", "target"),
    [(td.Sarsa, targets.sampled), (td.ExpectedSarsa, EXPECTED), (td.QLearning, targets.greatest)],
    ids=["sarsa", "expected-sarsa", "q-learning"],
)


@CONTROL
@pytest.mark.parametrize("n", [1, 3, 300])
def test_n_step_control(kind, target, n):
    literal = forward.tree_backup if kind is td.QLearning else forward.n_step
    check(kind(ALPHA, EPSILON, n=n), literal, target=target, n=n)


@CONTROL
@pytest.mark.parametrize("trace", ["accumulating", "replacing", "dutch"])
@pytest.mark.parametrize("lam", [0, LAM, 1])
def test_control_with_traces(kind, target, trace, lam):
    method = kind(ALPHA, EPSILON, lam=lam, trace=trace)
    settings = {"target": target, "lam": lam, "watkins": kind is td.QLearning}
    if trace == "dutch":
        check(method, forward.online_lambda_return, **settings)
    else:
        check(method, backward.traces, trace=trace, **settings)


def test_expected_sarsa_under_softmax():
    target = targets.expected(policies.softmax(0.7))
    check(td.ExpectedSarsa(ALPHA, temperature=0.7), forward.n_step, target=target, n=1)


def test_expected_sarsa_without_exploration_is_q_learning():
    check(td.ExpectedSarsa(ALPHA, 0), forward.n_step, target=targets.greatest, n=1)


def test_dyna_without_planning_is_q_learning():
    check(td.DynaQ(ALPHA, EPSILON, planning=0), forward.n_step, target=targets.greatest, n=1)


@pytest.mark.parametrize("first_visit", [False, True])
def test_monte_carlo_control(first_visit):
    method = td.MonteCarloControl(ALPHA, EPSILON, first_visit)
    check(method, forward.monte_carlo, target=EXPECTED, first_visit=first_visit)


@pytest.mark.parametrize("lam", [0, LAM])
def test_actor_critic(lam):
    v, h = np.full(STATES, 0.5), np.zeros(LEGAL.shape)
    agent = td.Agent(td.ActorCritic(ALPHA, 0.05, lam), STATES, ACTIONS, 0.9, initial=0.5)
    for episode in annotated(random_episodes(0, LONG), lambda *_: ALPHA, control=False):
        teach(agent, episode)
        backward.actor_critic(v, h, episode, 0.9, lam, 0.05)
        close(agent.v, v)
        for state, legal in enumerate(LEGAL):
            close(agent.probabilities(state, legal), policies.softmax(1.0)(h[state], legal))


@pytest.mark.parametrize(
    ("schedule", "rate"),
    [
        (td.Linear(0.5, 0.1, 50), lambda steps, _: np.interp(steps, [0, 50], [0.5, 0.1])),
        (td.Linear(0.5, 0.0, 80), lambda steps, _: np.interp(steps, [0, 80], [0.5, 0.0])),
        (td.Exponential(0.5, 0.05, 50), lambda steps, _: 0.5 * 0.1 ** min(steps / 50, 1)),
        (td.PerVisit(), lambda _, visit: 1 / visit),
        (td.PerVisit(0.5), lambda _, visit: visit**-0.5),
        (td.PerVisit(0.7), lambda _, visit: visit**-0.7),
        (td.PerVisit(1, delay=10, start=0.5), lambda _, visit: 5 / (9 + visit)),
    ],
    ids=lambda value: "" if callable(value) else repr(value),
)
def test_step_size_schedules(schedule, rate):
    check(td.QLearning(schedule, EPSILON), forward.n_step, rate=rate, target=targets.greatest, n=1)


@pytest.mark.parametrize(
    ("kind", "own", "literal"),
    [
        (td.TD, {"n": 3}, forward.n_step),
        (td.TD, {"lam": 0.4}, backward.traces),
        (partial(td.TD, trace="dutch"), {"lam": LAM}, forward.online_lambda_return),
        (td.MonteCarlo, {"first_visit": True}, forward.monte_carlo),
    ],
)
def test_a_visit_keeps_the_step_size_that_it_had(kind, own, literal):
    method = kind(td.PerVisit(0.7), **own)
    check_prediction(method, literal, rate=lambda _, visit: visit**-0.7, **own)

"""`Fit.evaluate` against worked cases and the true values of small worlds."""

import numpy as np
import pandas as pd
import pytest
from logs.decision_worlds import WORLDS, corridor, tangle

import tdkit as td

DIRECT, ORDINARY = "direct TD", "importance sampling"
WEIGHTED, PER_DECISION = "weighted importance sampling", "per-decision importance sampling"


def fitted(ends="terminal", gamma=1, horizon=None, cluster=None, **columns):
    log = pd.DataFrame(columns)
    return td.fit(log, ends=ends, gamma=gamma, horizon=horizon, cluster=cluster, lam=0)


def values(result):
    return result.table.set_index("estimator").value


@pytest.fixture(scope="module")
def four():
    return fitted(episode=range(4), state="s", action=[0, 0, 0, 1], reward=[0, 0, 0, 4])


@pytest.fixture(scope="module")
def noisy():
    world = tangle()
    return world, world.fit(world.near_optimal(0.7), 300, 0)


def test_importance_sampling_of_episodes_of_unequal_length():
    fit = fitted(
        episode=[1, 2, 2],
        state=["a", "b", "c"],
        action="x",
        reward=[2, 1, 4],
        action_prob=[0.5, 0.8, 0.5],
    )
    result = fit.evaluate({"a": "x", "b": {"x": 0.4, "y": 0.6}, "c": "x"})
    assert list(values(result)[[ORDINARY, WEIGHTED, PER_DECISION]]) == pytest.approx([4.5, 3, 4.25])
    assert result.probabilities == "logged"
    assert result.effective_episodes == pytest.approx(9 / 5)
    assert result.coverage == pytest.approx(0.7)


def test_probabilities_are_estimated_where_none_were_logged(four):
    result = four.evaluate(1)
    assert (result.value, result.probabilities, result.coverage) == (4, "estimated", 1)
    assert list(values(result)[[ORDINARY, WEIGHTED, PER_DECISION]]) == pytest.approx([4, 4, 4])
    assert result.logged_value == pytest.approx(1)
    assert result.low < 3


def test_an_action_with_no_data_has_no_value(four):
    result = four.evaluate(2)
    assert result.coverage == 0
    assert np.isnan([result.value, result.low, result.high]).all()
    assert values(result).isna().all()


@pytest.mark.parametrize("logged", [{}, {"action_prob": 1.0}])
def test_partial_coverage_widens_the_interval_and_is_not_valued_at_zero(logged):
    fit = fitted(episode=range(400), state="s", action=0, reward=[100, 110] * 200, **logged)
    result = fit.evaluate({"s": {0: 0.6, 1: 0.4}})
    assert result.coverage == pytest.approx(0.6)
    assert list(values(result)) == pytest.approx([105] * 5, abs=0.1)
    assert 102 < result.low < 103
    assert 107 < result.high < 108


def test_a_state_that_the_policy_omits_is_uncovered():
    fit = fitted(episode=range(4), state=list("aaab"), action=0, reward=[1, 2, 3, 4])
    result = fit.evaluate({"a": 0})
    assert (result.omitted_states, result.coverage) == (1, pytest.approx(0.75))


@pytest.mark.parametrize("reward", [0, 5])
def test_identical_outcomes_leave_doubt(reward):
    table = fitted(episode=range(3), state="s", action=0, reward=reward).evaluate(0).table
    assert (table.high - table.low > 1).all()


def test_clusters_widen_the_interval():
    log = {"episode": range(300), "state": "s", "action": 0, "reward": np.repeat([1, 2, 3], 100)}
    result = fitted(**log, run=log["reward"], cluster="run").evaluate(0)
    assert (result.value, result.high - 2) == pytest.approx((2, 2.484), abs=1e-3)
    assert fitted(**log).evaluate(0).high < 2.1


@pytest.mark.parametrize(("gamma", "horizon", "truth"), [(0.5, None, 2), (1, 7, 7), (0.5, 2, 1.5)])
def test_every_estimator_continues_past_a_cut_and_stops_at_the_horizon(gamma, horizon, truth):
    log = {"episode": np.arange(18) // 3, "state": 0, "next_state": 0, "action": 0, "reward": 1}
    result = fitted("truncated", gamma, horizon, **log).evaluate(0)
    assert list(values(result)) == pytest.approx([truth] * 5)


def test_a_policy_that_may_never_end_has_no_floor():
    world = corridor(3)
    fit = world.fit(world.near_optimal(0.6), 100, 0)
    stuck = fit.evaluate(0)
    assert np.isnan(stuck.value)
    assert stuck.endless == pytest.approx(1)
    log = {"state": list("aaab"), "action": [0, 0, 1, 0], "reward": -1}
    partly = fitted(episode=[0, 0, 0, 1], **log).evaluate(0)
    assert (partly.endless, partly.low) == (pytest.approx(0.5), -np.inf)


@pytest.mark.parametrize("name", WORLDS)
def test_estimates_are_near_the_truth(name):
    world = WORLDS[name]
    logging, target = world.near_optimal(0.5), world.near_optimal(0.3)
    result = world.fit(logging, 3000, 0).evaluate(target)
    table, truth = result.table, world.value(target)
    assert (abs(table.value - truth) < 4 * table.stderr + 1e-6).all()
    assert abs(result.logged_value - world.value(logging)) < result.logged_high - result.logged_low


def test_the_standard_error_is_the_spread_over_logs():
    world = tangle(4, 2, ending=0.4, limit=3, gamma=0.9)
    logging, target = world.near_optimal(1), world.near_optimal(0.2)
    rows = pd.DataFrame(world.fit(logging, 200, s).evaluate(target).table.loc[0] for s in range(30))
    assert rows.stderr.mean() == pytest.approx(rows.value.std(), rel=0.3)


def test_doubly_robust_is_recommended_where_the_state_hides_something():
    # The first action decides the last reward, but the state between does not remember it.
    first = np.random.default_rng(0).integers(2, size=2000)
    fit = fitted(
        episode=np.arange(4000) // 2,
        state=[0, 1] * 2000,
        action=np.c_[first, 0 * first].ravel(),
        reward=np.c_[0 * first, first].ravel(),
    )
    result = fit.evaluate([1, 0])
    assert values(result)[DIRECT] == pytest.approx(0.5, abs=0.05)
    assert result.estimator == "doubly robust"
    assert result.low < 1 < result.high


def test_every_form_of_a_policy_gives_the_same_value(noisy, tmp_path):
    world, fit = noisy
    actions = world.q().argmax(axis=1)
    table = pd.DataFrame({"State": range(len(actions)), "action": actions})
    table.to_csv(tmp_path / "policy.csv", index=False)
    forms = [
        np.eye(3)[actions],
        table,
        table.assign(probability=1.0),
        tmp_path / "policy.csv",
        str(tmp_path / "policy.csv"),
        dict(enumerate(actions)),
        lambda state: actions[state],
        lambda state: {actions[state]: 1},
    ]
    expected = fit.evaluate(actions).value
    assert [fit.evaluate(form).value for form in forms] == pytest.approx([expected] * len(forms))
    assert fit.evaluate("uniform").value == pytest.approx(fit.evaluate(np.ones((12, 3)) / 3).value)


def test_the_logged_policy_is_worth_the_mean_return():
    fit = fitted(episode=[0, 0, 1, 2], state=list("abab"), action=[0, 1, 1, 0], reward=[1, 2, 4, 8])
    result = fit.evaluate("logged")
    assert (values(result)[ORDINARY], result.value) == pytest.approx((5, 5))
    assert result.effective_episodes == 3


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({99: 0}, "none of the log's states"),
        ({0: {0: 0.5, 1: 0.6}}, "state 0 sum to 1.1"),
        ({0: {0: 1.5, 1: -0.5}}, "-0.5 in state 0"),
        ({(0, 1): 0}, r"state \(0, 1\)"),
        ({}, "empty"),
        (lambda state: None, "action None"),
        ([0, 1], "up to 11"),
        ([0.5] * 12, "action 0.5"),
        (np.ones((12, 1)), "no column for action 2"),
        (pd.DataFrame({"state": [0, 0], "action": [0, 1]}), "one action a state"),
        (pd.DataFrame({"state": [0]}), "no column 'action'"),
        ("absent.csv", "no such file"),
        ("unifrom", "Did you mean 'uniform'"),
        (None, "not a NoneType"),
    ],
)
def test_a_bad_policy_is_refused(noisy, policy, message):
    with pytest.raises(td.InputError, match=message):
        noisy[1].evaluate(policy)


def test_a_log_without_actions_is_refused():
    with pytest.raises(td.InputError, match="no actions"):
        fitted(episode=[0, 1], state=0, reward=1).evaluate("uniform")

"""Worked cases, most of them loops at gamma 1."""

import math
import pickle

import numpy as np
import pytest

import tdkit as td
from tdkit.exact import start_values


def go(state, reward=0.0):
    return [(1, state, reward, False)]


def end(reward=0.0):
    return [(1, 0, reward, True)]


def task(*states, gamma=1):
    return td.MDP.from_outcomes(list(states), gamma=gamma)


@pytest.mark.parametrize("gamma", [0.5, 1])
def test_actions_that_differ_by_rounding_do_not_swap_for_ever(gamma):
    assert td.solve(task([end(0.3), end(0.1 + 0.2)], gamma=gamma)).v == pytest.approx([0.3])


def test_ending_beats_staying_at_a_cost():
    mdp = task([go(0, -1), end(-3)])
    best = td.solve(mdp)
    assert (best.v.tolist(), best.policy.tolist(), best.q.tolist()) == ([-3], [1], [[-4, -3]])
    with pytest.raises(td.UnboundedError, match="from state 0, the policy never ends"):
        td.evaluate(mdp, [0])


def test_a_repeated_successor_adds():
    mdp = task([[(0.25, 0, 1, False), (0.25, 0, 3, False), (0.5, 0, 0, True)]], gamma=0.5)
    assert td.solve(mdp).v == pytest.approx([1 / 0.75])


def test_rows_must_sum_to_one():
    def row(*probabilities):
        return task([[(p, 0, 1, False) for p in probabilities]], gamma=0.5)

    assert td.solve(row(0.7, 0.2, 0.1)).v == pytest.approx([2])
    with pytest.raises(td.InputError, match=r"1\.1"):
        td.solve(row(0.7, 0.2, 0.2))


def test_a_free_loop_beats_a_costly_end():
    best = td.solve(task([end(-1), go(1)], [end(-2), go(0)], [go(0, -5), end(-7)]))
    assert (best.v.tolist(), best.policy.tolist()) == ([0, 0, -5], [1, 1, 0])


def test_a_free_loop_that_ties_with_the_goal_is_left():
    best = td.solve(task([go(0), go(1)], [go(0), end(1)]))
    assert (best.v.tolist(), best.policy.tolist()) == ([1, 1], [1, 1])


def test_a_fair_bet_is_free():
    bet = [(0.1, 0, 0.7, False), (0.7, 0, -0.1, False), (0.2, 0, 0, False)]
    assert td.solve(task([bet, end(-1)])).v.tolist() == [0]


@pytest.mark.parametrize("back", [-1, -1.5])
def test_a_loop_whose_cost_cancels_its_gain_is_left(back):
    mdp = task([go(1, 1), end(-9)], [go(0, back), end(-5)])
    best = td.solve(mdp)
    assert (best.v.tolist(), best.policy.tolist()) == ([-4, -5], [0, 1])


@pytest.mark.parametrize("back", [-0.5, -1 + 1e-9, 0])
def test_a_loop_that_gains_is_refused(back):
    mdp = task([go(1), end()], [go(2, 1), end()], [go(1, back), end()])
    with pytest.raises(td.UnboundedError, match="state 1, state 2, a policy can collect"):
        td.solve(mdp)


def test_a_trap_is_named_by_its_label():
    def outcomes(state, action):
        return [(1, "pit", -1, action == "leave")]

    mdp = td.MDP.from_function("top", lambda s: ["fall", "leave"][: 1 + (s == "top")], outcomes)
    with pytest.raises(td.InputError, match="from state 'pit', the episode never ends") as caught:
        td.solve(mdp, gamma=1)
    assert pickle.loads(pickle.dumps(caught.value)).states.tolist() == [1]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [([0, 0, 0], 2), ([1, 0, 0], -math.inf), ([1, 1, 0], 3), ([1, 2, 0], math.inf)],
)
def test_start_value_looks_only_where_the_policy_goes(policy, expected):
    mdp = task([end(2), go(1, 3)], [go(1, -1), go(1), go(2)], [go(2, 1)])
    assert start_values(mdp, np.array([policy]), 1)[0] == expected


def test_a_total_that_swings_for_ever_has_no_value():
    mdp = task([go(1, 1)], [go(0, -1)])
    assert math.isnan(start_values(mdp, np.array([[0, 0]]), 1)[0])
    with pytest.raises(td.UnboundedError):
        td.solve(mdp)


def test_illegal_actions_and_terminal_states():
    mdp = task([[], [(1, 1, -2, True)]], [[], []], gamma=0.5)
    for solution in td.solve(mdp), td.evaluate(mdp, "uniform"):
        assert (solution.v.tolist(), solution.policy.tolist()) == ([-2, 0], [1, 0])
        assert solution.q.tolist() == [[-math.inf, -2], [-math.inf, -math.inf]]


def test_a_random_policy_is_kept_as_probabilities():
    solution = td.evaluate(task([end(1), end(3)]), [[0.75, 0.25]])
    assert solution.start_value == 1.5
    np.testing.assert_array_equal(solution.policy, [[0.75, 0.25]])


def test_the_summary_gives_gamma_and_the_start_value():
    text = repr(td.solve(task([end(2.5)]), gamma=0.9999999))
    assert "gamma 0.9999999\n" in text
    assert "start value  2.5\n" in text


@pytest.mark.parametrize(
    "setting", [{"gamma": 1.1}, {"gamma": -1}, {"gamma": "1"}, {"tol": 0}, {"tol": math.nan}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(td.InputError, match=next(iter(setting))):
        td.solve("cliff", **setting)

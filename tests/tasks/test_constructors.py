"""Models from tuples and arrays, and the checks that every model passes."""

import dataclasses
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp

from tdkit import MDP, InputError

END = [(1.0, 0, 0.0, True)]


def dense(mdp):
    """Probabilities by (s, a, s') and mean rewards by (s, a), an outcome at a time."""
    P = np.zeros((mdp.n_states, mdp.n_actions, mdp.n_states))
    R = np.zeros(P.shape[:2])
    for pair, (state, action) in enumerate(np.ndindex(R.shape)):
        for i in range(mdp.offsets[pair], mdp.offsets[pair + 1]):
            P[state, action, mdp.next_state[i]] += mdp.probability[i]
            R[state, action] += mdp.probability[i] * mdp.reward[i]
    return P, R


def test_rounding_in_a_sum_is_accepted_and_a_wrong_sum_is_named():
    def model(last):
        return MDP.from_outcomes([[END], [END, [(p, 0, 0, True) for p in (0.7, 0.2, last)]]])

    assert model(0.1).probability.tolist() == [1, 1, 0.7, 0.2, 0.1]
    with pytest.raises(InputError, match=r"state 1, action 1: probabilities sum to 1\.1,"):
        model(0.2)


def test_float32_rows_do_not_leak_probability():
    mdp = MDP.from_arrays(np.full((3, 1, 3), 1 / 3, np.float32), np.zeros((3, 1)))
    assert dense(mdp)[0].sum(axis=2) == pytest.approx(1, abs=1e-15)


def test_a_repeated_successor_adds_up_and_keeps_each_reward():
    mdp = MDP.from_outcomes([[[(0.25, 0, -1, False), (0.75, 0, -100, False)]]])
    assert dense(mdp)[0].item() == 1
    assert mdp.reward.tolist() == [-1, -100]


def test_impossible_outcomes_are_dropped():
    mdp = MDP.from_outcomes([[[(0, 0, 9, True), (1, 0, 2, False)]]])
    assert mdp.reward.tolist() == [2]
    assert not mdp.can_end


def test_empty_and_missing_lists_are_illegal_whatever_the_order_of_keys():
    mdp = MDP.from_outcomes({1: {2: [(1, 0, 5, True)]}, np.int64(0): {1: END, 0: []}})
    assert mdp.legal.tolist() == [[False, True, False], [False, False, True]]
    assert mdp.reward.tolist() == [0, 5]


def test_a_state_listed_without_actions_is_terminal():
    mdp = MDP.from_outcomes({0: {}, 1: {0: [(1, 0, 1, False)]}})
    assert mdp.terminated.tolist() == [True]
    assert mdp.start.tolist() == [0, 1]


def test_noise_is_a_fifth_item():
    assert MDP.from_outcomes([[END, [(1, 0, 0, True, 2.0)]]]).noise.tolist() == [0, 2]
    assert MDP.from_outcomes([[END]]).noise is None


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ([(1, 3, 0, False)], "next_state must be a state from 0 to 2, not 3"),
        ([(1, -1, 0, True)], "not -1"),
        ([(1, 0.5, 0, False)], "not 0.5"),
        ([(1, 2**32, 0, False)], "next_state must be"),
        ([(1, np.nan, 0, False)], "not nan"),
        ([(1, 1, 0, False)], "leads to state 1, which has no legal action"),
        ([(1.5, 0, 0, False), (-0.5, 0, 0, False)], "probability must be positive"),
        ([(0, 0, 0, False)], "probability must be positive"),
        ([(np.nan, 0, 0, False)], "probability must be"),
        ([(1, 0, np.inf, False)], "reward must be finite"),
        ([(1, 0, 0, 7)], "terminated must be True or False"),
        ([(1, 0, 0, True, -1)], "noise must be"),
        ([(1, 0, 0, "False")], "must be a list of"),
        ([(1, 0)], "must be a list of"),
        ((1, 0, 0, False), "must be a list of"),
        (3, "must be a list of"),
    ],
)
def test_a_bad_outcome_is_refused_with_its_state_and_action(listed, message):
    with pytest.raises(InputError, match=f"state 0, action 1.*{message}"):
        MDP.from_outcomes({0: [END, listed], 2: []})


@pytest.mark.parametrize(
    ("P", "message"),
    [
        ({}, "no outcomes"),
        ("abc", "list or a dict"),
        ({"a": [END]}, "from_function"),
        ({-1: [END]}, "at least 0"),
        ({10**12: [END]}, "at most"),
        ({10**6: {10**6: END}}, "pairs that a model may have"),
    ],
)
def test_a_bad_table_is_refused(P, message):
    with pytest.raises(InputError, match=message):
        MDP.from_outcomes(P)


@pytest.mark.parametrize("start", [1, np.int8(1), [0, 1, 0], (0, 1, 0), {1: 1}, np.eye(3)[1]])
def test_start_is_a_state_or_a_distribution(start):
    assert MDP.from_outcomes([[END], [END], []], start=start).start.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start": 3}, "start must be at most 2"),
        ({"start": -1}, "start must be at least 0"),
        ({"start": 2}, "cannot start in state 2"),
        ({"start": {0, 1}}, "a state or a distribution"),
        ({"start": [0.5, 0.5]}, "3 entries"),
        ({"start": [0.5, 0.4, 0]}, "sum to 0.9"),
        ({"start": [1.5, -0.5, 0]}, "state 1 probability -0.5"),
        ({"start": [np.nan, 1, 0]}, "state 0 probability nan"),
        ({"gamma": 1.1}, "gamma"),
        ({"limit": 0}, "limit"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        MDP.from_outcomes([[END], [END], []], **settings)


@pytest.mark.parametrize(
    "change",
    [
        {"next_state": [0, 2]},
        {"next_state": [0]},
        {"offsets": [0, 3, 2]},
        {"offsets": [1, 1, 2]},
        {"offsets": [0, 1, 5]},
        {"offsets": [0, 0.5, 2]},
        {"n_states": 3},
        {"noise": [1.0]},
        {"state_labels": ("a",)},
        {"grid": MDP.from_grid("SG").grid},
    ],
)
def test_calling_the_class_directly_is_checked_too(change):
    with pytest.raises(InputError):
        dataclasses.replace(MDP.from_outcomes([[END], [END]]), **change)


def test_arrays_come_out_as_compiled_code_needs_them():
    frozen = np.broadcast_to(np.float32(1), 2)
    mdp = MDP(2, 1, [0, 1, 2], frozen, np.arange(4)[:2], frozen, [0, 1], [1, 0])
    arrays = mdp.offsets, mdp.probability, mdp.next_state, mdp.reward, mdp.terminated, mdp.start
    assert [array.dtype for array in arrays] == ["i8", "f8", "i4", "f8", "?", "f8"]
    assert all(array.flags.carray for array in arrays)
    assert repr(pickle.loads(pickle.dumps(mdp))) == repr(mdp)


@pytest.mark.parametrize("form", [None, sp.csr_array, sp.csc_matrix, sp.coo_array, sp.csr_matrix])
@pytest.mark.parametrize("by_successor", [False, True])
def test_arrays_survive_the_round_trip(form, by_successor):
    rng = np.random.default_rng(0)
    P = rng.random((5, 3, 5)) * (rng.random((5, 3, 5)) < 0.5) + np.eye(5)[:, None]
    P /= P.sum(axis=2, keepdims=True)
    R = rng.normal(size=P.shape if by_successor else P.shape[:2])
    given = (form(a.reshape(15, 5)) if form and a.ndim == 3 else a for a in (P, R))
    found_P, found_R = dense(MDP.from_arrays(*given))
    assert found_P == pytest.approx(P)
    assert found_R == pytest.approx((P * R).sum(axis=2) if by_successor else R)


def test_building_leaves_the_callers_arrays_unshared():
    P = sp.coo_array(np.eye(2))
    mdp = MDP.from_arrays(P, np.zeros((2, 1)))
    P.col[:] = 99
    assert mdp.next_state.tolist() == [0, 1]


@pytest.mark.parametrize("terminal", [[2], {2}, 2, [False, False, True]])
def test_terminal_states_end_the_episode_on_entry(terminal):
    P = [[[0, 0.5, 0.5]], [[0, 0, 1]], [[9, 9, 9]]]
    mdp = MDP.from_arrays(P, [[1], [2], [3]], terminal)
    assert mdp.terminated.tolist() == [False, True, True]
    assert mdp.reward.tolist() == [1, 1, 2]
    assert mdp.reachable.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((2, 3, 3)), 0), r"\(states, actions, states\)"),
        ((sp.eye_array(3, 2), 0), r"\(states \* actions, states\)"),
        (([[[1, 0]], [[1]]], 0), "differ in length"),
        ((np.eye(2)[:, None], [[1, 2]]), r"R must have shape \(2, 1\)"),
        ((np.eye(2)[:, None], 0, [-1]), "terminal must list states"),
        (([[[0, 1]], [[0, 0]]], 0), "state 1, which has no legal action"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        MDP.from_arrays(*arguments)


def test_an_end_that_cannot_be_reached_does_not_count():
    P = [[[(1, 0, 0, False)]], [END]]
    assert not MDP.from_outcomes(P).can_end
    assert MDP.from_outcomes(P, start=1).can_end
    assert MDP.from_outcomes(P, start=1).reachable.tolist() == [False, True]


def order(stock, amount):
    after = stock[0] + (amount == "buy")
    return [(0.5, (after,), -1, False), (0.5, (after - 1,), 2, after == 0), (0, "never", 0, False)]


def test_a_function_is_explored_and_its_labels_kept():
    mdp = MDP.from_function((0,), lambda s: ["wait", "buy"] if s < (2,) else ["wait"], order)
    assert mdp.state_labels == ((0,), (-1,), (1,), (2,))
    assert mdp.legal.tolist() == [[True, True], [False, False], [True, True], [True, False]]
    assert dense(mdp)[0][2, 1].tolist() == [0, 0, 0.5, 0.5]
    assert (mdp.describe_state(3), mdp.describe_action(1)) == ("state (2,)", "action 'buy'")
    assert (mdp.state_index((1,)), mdp.action_label(1)) == (2, "buy")
    with pytest.raises(InputError, match=r"\(9,\) is not one of the task's states"):
        mdp.state_index((9,))


def test_a_state_first_met_at_an_end_is_still_explored_if_it_is_also_passed_through():
    moves = {"a": [(0.5, "b", 0, True), (0.5, "b", 0, False)], "b": [(1, "a", 7, True)]}
    mdp = MDP.from_function({"a": 1.0}, iter(["go"]), lambda state, _: moves[state])
    assert mdp.reward.tolist() == [0, 0, 7]


def test_a_state_with_no_actions_is_terminal():
    mdp = MDP.from_function(2, range, lambda left, take: [(1, left - take - 1, 1)])
    assert mdp.state_labels == (2, 1, 0)
    assert mdp.terminated.tolist() == [False, True, True]


def test_a_set_of_actions_is_numbered_alike_in_every_process():
    code = (
        "from tdkit import MDP; "
        "print(*MDP.from_function(0, set('dcba'), lambda s, a: [(1, 0, 0, True)]).action_labels)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "a b c d\n"


@pytest.mark.parametrize(
    ("actions", "outcomes", "message"),
    [
        (["go"], lambda s, a: [(1, s + "x", 0, False)], "over 100 states"),
        (["go"], lambda s, a: iter(lambda: (0, s, 0, False), None), "actions and outcomes"),
        (itertools.count(), lambda s, a: [], "over 1,000,000 (different )?actions"),
        (["go"], lambda s, a: [(0.4, s, 0, False)], "state 'a', action 'go': .* sum to 0.4"),
        (["go"], lambda s, a: [(1, [s], 0, False)], r"\['a'\] is not hashable"),
        (["go"], lambda s, a: (1, s, 0, False), "must be a list of"),
        (["go"], lambda s, a: None, "found None"),
        (["go", "go"], lambda s, a: [(1, s, 0, True)], "twice"),
        ([], lambda s, a: [], "no action has an outcome"),
        (3, lambda s, a: [], "list of actions"),
    ],
)
def test_a_bad_function_is_refused(actions, outcomes, message):
    with pytest.raises(InputError, match=message):
        MDP.from_function("a", actions, outcomes, max_states=100)


def test_an_error_in_the_users_function_stays_their_own():
    with pytest.raises(TypeError, match="len"):
        MDP.from_function(0, [0], lambda state, action: [len(state)])

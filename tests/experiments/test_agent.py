"""Worked cases and bad input, in the user's own loop."""

import math

import numpy as np
import pytest
from gymnasium import spaces

import tdkit as td

GREEDY = td.QLearning(1, 0)


@pytest.mark.parametrize("method", [td.TD(1), GREEDY, td.Sarsa(1, 0), td.TD(1, lam=0.5)], ids=repr)
@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(False, True, 6), (True, False, 1), (True, True, 1)]
)
def test_only_termination_removes_the_bootstrap(method, terminated, truncated, target):
    initial = [0, 10] if method.predicts else [[0], [10]]
    agent = td.Agent(method, 2, 1, gamma=0.5, initial=initial)
    assert agent.update(0, 0, 1, 1, terminated, truncated) == target
    assert agent.v.tolist() == [target, 10]


@pytest.mark.parametrize("flagged", [True, False], ids=["truncated", "a jump"])
def test_an_n_step_window_stops_at_the_end_of_its_episode(flagged):
    agent = td.Agent(td.TD(1, n=3), 4, gamma=0.5, initial=[0, 4, 8, 0])
    agent.update(0, None, 1, 1)
    agent.update(1, None, 2, 2, truncated=flagged)
    agent.update(3, None, 100, 0, terminated=True)
    assert agent.v.tolist() == [4, 6, 8, 100]


def test_a_masked_action_stays_out_of_the_target():
    agent = td.Agent(GREEDY, 2, 3, gamma=0.5, initial=[[0, 0, 0], [-4, 9, -2]])
    assert agent.update(0, 0, 0, 1, next_mask=[1, 0, 1]) == -1


def test_a_step_may_use_up_its_own_action():
    agent = td.Agent(GREEDY, 1, 2, gamma=0.5, initial=[[8, 2]])
    assert agent.act(0, [1, 1]) == 0
    assert agent.update(0, 0, 1, 0, next_mask=[0, 1]) == 1 + 0.5 * 2 - 8


@pytest.mark.parametrize(("trace", "expected"), [("accumulating", 0.75), ("replacing", 0.5)])
def test_traces_of_two_actions_in_one_state(trace, expected):
    agent = td.Agent(td.Sarsa(1, 0, lam=0.5, trace=trace), 1, 2, gamma=1)
    agent.update(0, 0, 0, 0, next_action=0)
    agent.update(0, 0, 0, 0, next_action=1)
    agent.update(0, 1, 1, 0, terminated=True)
    assert agent.q.tolist() == [[expected, 1]]


def test_sarsa_takes_the_action_that_it_learned_from():
    agent = td.Agent(td.Sarsa(1e-9, 1), 1, 4, gamma=0.5, initial=[[0, 2, 4, 6]])
    action, taken = agent.act(0), set()
    for _ in range(100):
        learned_from = round(agent.update(0, action, 0, 0) + 2 * action)
        action = agent.act(0)
        assert action == learned_from
        taken.add(action)
    assert len(taken) == 4


def test_q_learning_chooses_after_its_update():
    agent = td.Agent(GREEDY, 1, 2, gamma=0.5, initial=[[1, 0]])
    agent.update(0, 0, -5, 0)
    assert agent.act(0) == 1


@pytest.mark.parametrize(("first_visit", "value"), [(True, 9), (False, 23 / 3)])
def test_monte_carlo_with_a_repeated_state(first_visit, value):
    agent = td.Agent(td.MonteCarlo(first_visit=first_visit), gamma=1)
    for reward in 1, 2, 6:
        agent.update("A", None, reward, "A", terminated=reward == 6)
    assert agent.value("A") == pytest.approx(value)


def test_a_tuple_observation_has_its_row_major_index():
    space = spaces.Tuple([spaces.Discrete(32), spaces.Discrete(11), spaces.Discrete(2)])
    agent = td.Agent(GREEDY, space, 2)
    agent.update((14, 10, True), 1, 5, None, terminated=True)
    assert agent.v.shape == (704,)
    assert np.flatnonzero(agent.v).tolist() == [329]


def test_spaces_that_do_not_start_at_zero():
    agent = td.Agent(GREEDY, spaces.Discrete(3, start=-1), spaces.Discrete(2, start=7))
    agent.update(-1, 8, 5, 0, terminated=True)
    assert agent.q.tolist() == [[0, 5], [0, 0], [0, 0]]
    assert agent.act(-1) == 8


@pytest.mark.parametrize(
    "method",
    [
        td.Sarsa(0.1, 0.3, lam=0.7),
        td.TD(0.1, lam=0.7, offline=True),
        td.MonteCarloControl(0.1, 0.3),
        td.QLearning(replay=2),
        td.DynaQ(0.1, 0.3, 2),
        td.DoubleQLearning(0.1, 0.3),
        td.ActorCritic(0.1, 0.05, 0.7),
    ],
    ids=repr,
)
def test_a_table_that_grows_in_mid_episode_learns_what_a_fixed_one_does(method):
    rng, size = np.random.default_rng(0), 1200
    fixed, growing = (td.Agent(method, states, 3, initial=0.5) for states in (size, None))
    state, met = 0, 1
    while met < size:
        next_state = met if rng.random() < 0.5 else int(rng.integers(met))
        met, reward, mask = max(met, next_state + 1), rng.normal(), [1, next_state % 2, 1]
        action = fixed.act(state, [1, state % 2, 1])
        assert growing.act(f"s{state}", [1, state % 2, 1]) == action
        ends = {"truncated": met == size or rng.random() < 0.002, "next_mask": mask}
        delta = fixed.update(state, action, reward, next_state, **ends)
        assert growing.update(f"s{state}", action, reward, f"s{next_state}", **ends) == delta
        state = next_state
    assert growing.states == [f"s{state}" for state in range(size)]
    np.testing.assert_array_equal(growing.v, fixed.v)


def test_asking_about_a_new_state_adds_no_row():
    agent = td.Agent(GREEDY, None, 2, initial=3)
    assert agent.value(("new", 1)) == 3
    assert agent.probabilities(("new", 1)).tolist() == [0.5, 0.5]
    assert agent.states == []


def test_tables_are_copies():
    initial = np.zeros((1, 2))
    agent = td.Agent(GREEDY, 1, 2, initial=initial)
    agent.q[:] = 7
    agent.update(0, 0, 1, 0, terminated=True)
    assert agent.q.tolist() == [[1, 0]]
    assert not initial.any()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"state": 3}, "state"),
        ({"state": -1}, "state"),
        ({"state": 0.5}, "state"),
        ({"next_state": 3}, "state"),
        ({"action": 2}, "action"),
        ({"action": -1}, "action"),
        ({"action": None}, "action"),
        ({"next_action": 5}, "action"),
        ({"reward": math.nan}, "reward"),
        ({"reward": math.inf}, "reward"),
        ({"reward": "1"}, "reward"),
        ({"reward": None}, "reward"),
        ({"reward": 10**400}, "reward"),
        ({"terminated": "no"}, "terminated"),
        ({"truncated": "no"}, "truncated"),
        ({"next_mask": [0, 0]}, "next_mask"),
        ({"next_mask": [1, 1, 1]}, "next_mask"),
        ({"next_mask": [0.5, 1]}, "next_mask"),
        ({"next_mask": "ab"}, "next_mask"),
        ({"next_mask": [[1], 1]}, "next_mask"),
        ({"next_mask": [1, 0], "next_action": 1}, "action 1"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_step_is_refused_and_changes_nothing(change, cause):
    agent = td.Agent(td.Sarsa(1, 0), 3, 2, initial=[[0, 0], [1, 2], [0, 0]])
    with pytest.raises(td.InputError, match=cause):
        agent.update(**{"state": 0, "action": 0, "reward": 1, "next_state": 1} | change)
    assert agent.steps == 0
    assert agent.v.tolist() == [0, 2, 0]


def test_numpy_scalars_are_taken_as_they_come():
    agent = td.Agent(GREEDY, 2, 2)
    assert agent.update(np.int8(1), np.uint8(1), np.float32(2), np.int64(0), np.True_, 0) == 2


def test_an_unhashable_state_is_refused():
    with pytest.raises(td.InputError, match="hashable"):
        td.Agent(GREEDY, None, 2).act({"a": [1]})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "no-such"}, "no-such"),
        ({"states": 0}, "state"),
        ({"states": 10**15}, "state"),
        ({"states": spaces.Box(0, np.inf, (2,))}, "dimensions 0 and 1"),
        ({"actions": spaces.Box(0, 1, (2,))}, "actions are continuous"),
        ({"actions": None}, "actions"),
        ({"actions": 2.5}, "action"),
        ({"gamma": 1.5}, "gamma"),
        ({"seed": -1}, "seed"),
        ({"initial": [1, 2]}, "initial"),
        ({"states": None, "initial": [[1, 2]]}, "initial"),
        ({"policy": "uniform"}, "policy"),
    ],
    ids=str,
)
def test_bad_arguments_are_refused_by_name(change, cause):
    with pytest.raises(td.InputError, match=cause):
        td.Agent(**{"method": GREEDY, "states": 3, "actions": 2} | change)

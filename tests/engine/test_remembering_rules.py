"""Double Q-learning, Dyna-Q and replay draw at random, so they are held to what any draw allows."""

import numpy as np
import pytest
from textbook import targets
from textbook.experience import ACTIONS, LEGAL, STATES, random_episodes

import tdkit as td


def test_each_double_update_is_the_books_for_one_side_of_a_fair_coin():
    start = np.random.default_rng(0).normal(size=LEGAL.shape)
    agent = td.Agent(td.DoubleQLearning(0.1, 0.3), STATES, ACTIONS, 0.9, initial=start)
    possible, heads = [(start, start)], []
    for step in (step for episode in random_episodes(0, [40] * 25) for step in episode):
        legal = LEGAL[step.next_state]
        agent.update(*step[:4], step.terminated, step.truncated, next_mask=legal)
        matches = {}
        for pair in possible:
            for side in 0, 1:
                chooser, judge = pair[side].copy(), pair[1 - side]
                action = np.where(legal, chooser[step.next_state], -np.inf).argmax()
                target = step.reward + 0.9 * targets.sampled(
                    judge, step._replace(next_action=action)
                )
                chooser[step[:2]] += 0.1 * (target - chooser[step[:2]])
                if np.allclose((chooser + judge) / 2, agent.q, rtol=0, atol=1e-11):
                    after = (judge, chooser) if side else (chooser, judge)
                    matches[min(chooser.tobytes(), judge.tobytes())] = side, after
        assert matches
        possible = [after for _, after in matches.values()]
        if len(matches) == 1:
            heads += [side for side, _ in matches.values()]
    assert len(heads) > 900
    assert np.mean(heads) == pytest.approx(0.5, abs=4 * 0.5 / np.sqrt(len(heads)))


REMEMBERING = pytest.mark.parametrize(
    "make",
    [lambda alpha, k: td.DynaQ(alpha, 0.1, k), lambda alpha, k: td.QLearning(alpha, 0.1, replay=k)],
    ids=["dyna-q", "replay"],
)


@REMEMBERING
@pytest.mark.parametrize("repeats", [1, 7])
def test_one_remembered_step_is_learned_from_exactly_so_many_more_times(make, repeats):
    agent = td.Agent(make(0.5, repeats), 2, 2, initial=[[0, 0], [9, 9]])
    assert agent.update(0, 1, 1.0, 1, terminated=True) == 1
    assert agent.q.tolist() == [[0, 1 - 0.5 ** (repeats + 1)], [9, 9]]


@REMEMBERING
def test_a_reward_flows_back_along_steps_seen_once_even_across_a_truncation(make):
    agent = td.Agent(make(1, 500), 4, 2, gamma=0.5)
    agent.update(0, 0, 0, 1, truncated=True)
    agent.update(1, 1, 0, 2)
    agent.update(2, 0, 8, 3, terminated=True)
    assert agent.q.tolist() == [[2, 0], [0, 4], [8, 0], [0, 0]]


@REMEMBERING
def test_memory_survives_growth_of_the_table_and_of_itself(make):
    agent, length = td.Agent(make(1, 3000), None, 1, gamma=1), 700
    for state in range(length):
        agent.update(state, 0, state == length - 1, state + 1, terminated=state == length - 1)
    for _ in range(1000):
        agent.update(length - 1, 0, 1, length, terminated=True)
    assert agent.v.tolist() == [1] * length

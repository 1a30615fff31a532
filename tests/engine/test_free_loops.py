"""Undiscounted control where some actions can go round for ever at no cost."""

import itertools

import numba
import numpy as np
import pytest
from textbook.worlds import TableEnv

import tdkit as td
from tdkit.engine.free_loops import refine
from tdkit.engine.free_steps import FreeSteps
from tdkit.engine.learner import Step
from tdkit.engine.storage import variables
from tdkit.experiments.setup import Setup


def random_outcomes(seed, states=7, actions=3, branches=2):
    """Most actions are free. The rest end the episode with a noisy reward, or cost and go on."""
    rng = np.random.default_rng(seed)

    def outcomes():
        kind, targets = rng.random(), rng.integers(states, size=rng.integers(1, branches + 1))
        if kind < 0.25:
            mean = rng.uniform(-1, 2)
            return [(0.5, 0, mean - 1, True), (0.5, 0, mean + 1, True)]
        return [(1 / len(targets), int(s), -0.3 * (kind > 0.85), False) for s in targets]

    table = [[outcomes() for _ in range(actions)] for _ in range(states)]
    table[0][0] = [(1.0, 0, 0.1, True)]
    return table


def inner_actions(table):
    """By definition: the free actions within any set of states that they keep closed and joined."""
    inner = np.zeros((len(table), len(table[0])), bool)
    for size in range(1, len(table) + 1):
        for states in itertools.combinations(range(len(table)), size):
            kept = [
                (s, a)
                for s in states
                for a, outcomes in enumerate(table[s])
                if all(to in states and not reward and not end for _, to, reward, end in outcomes)
            ]
            step = np.zeros((len(table), len(table)))
            for s, a in kept:
                step[s, [to for _, to, _, _ in table[s][a]]] = 1
            paths = sum(np.linalg.matrix_power(step, k + 1) for k in range(size))
            if paths[np.ix_(states, states)].all():
                inner[tuple(zip(*kept, strict=True))] = True
    return inner


def anywhere(table):
    return td.MDP.from_outcomes(table, start=np.full(len(table), 1 / len(table)), gamma=1, limit=50)


@pytest.mark.parametrize("seed", range(20))
def test_the_loops_are_found_and_the_values_and_policy_are_optimal(seed):
    table = random_outcomes(seed)
    run = td.train(anywhere(table), td.QLearning(merge_loops=True), steps=2_000_000)
    found = variables(run._driver.trial)["learner.values.pairs"]["inner"]
    np.testing.assert_array_equal(found.reshape(run.q.shape), inner_actions(table))
    np.testing.assert_allclose(run.v, td.solve(run.task).v, atol=0.1)
    assert run.gap < 0.03


@pytest.mark.parametrize("method", [None, td.DoubleQLearning()], ids=repr)
def test_the_undiscounted_lake_is_crossed_14_times_in_17(method):
    run = td.train("FrozenLake-v1", method, gamma=1, steps=5_000_000)
    assert td.evaluate("FrozenLake-v1", run.policy, gamma=1).v[0] == pytest.approx(14 / 17)


@pytest.mark.parametrize("steps", range(4000, 16_000, 1000))
def test_the_policy_arrives_while_the_loops_are_still_being_found(steps):
    room = td.MDP.from_grid(["S" + "F" * 11, *["F" * 12] * 10, "F" * 11 + "G"], gamma=1)
    run = td.train(room, steps=steps)
    assert (run.v[0], run.gap) == (1, 0)


def test_a_loop_is_kept_to_when_every_exit_costs():
    table = [[[(1.0, 0, 0.0, False)], [(1.0, 0, -1.0, True)]]]
    run = td.train(anywhere(table), steps=1000, initial=5.0)
    assert (run.policy[0], run.v[0]) == (0, 0.0)


def test_an_environment_is_learned_as_its_model_is_while_the_graph_outgrows_its_room():
    table = random_outcomes(3, states=400, branches=1)
    for row in table:
        row[:] = [[(1.0, *outcomes[0][1:])] for outcomes in row]
    table[0] = [[(1.0, s, 0.0, False)] for s in (0, 100, 200)]
    settings = {"gamma": 1, "limit": 200, "steps": 60_000, "method": td.QLearning(epsilon=1)}
    compiled = td.train(td.MDP.from_outcomes(table), **settings)
    stepped = td.train(TableEnv(table), **settings)
    assert compiled._driver.learning.layout.room > compiled.setup.layout.room
    np.testing.assert_array_equal(stepped.q, compiled.q)
    np.testing.assert_array_equal(stepped.policy, compiled.policy)


def test_an_agent_with_a_growing_table_forgets_a_lucky_exit():
    agent = td.Agent("q-learning", None, 2, gamma=1)
    for reward in [10.0] + [1.0] * 2000:
        agent.update("hall", 1, reward, "out", terminated=True)
        agent.update("hall", 0, 0.0, "hall")
        agent.update((len(agent.states),), 0, -1.0, "out", terminated=True)
    assert agent.value("hall") == pytest.approx(1.0)


def shopper(masks):
    """Action 0 waits, 1 pays 10 and 2 pays 1. Each visit has the next of the masks."""
    averaging = td.QLearning(td.PerVisit(), merge_loops=True)
    agent, masks = td.Agent(averaging, 1, 3, gamma=1), itertools.cycle(masks)
    mask = next(masks)
    for _ in range(30_000):
        action, mask = agent.act(0, mask), next(masks)
        agent.update(0, action, [0, 10, 1][action], 0, action > 0, next_mask=mask)
    return agent


def test_an_exit_that_is_masked_for_now_is_waited_for():
    agent = shopper([[1, 1, 1], [1, 0, 1]])
    assert agent.act(0, [1, 0, 1], greedy=True) == 0
    np.testing.assert_allclose(agent.q, [[10, 10, 1]])


def test_waiting_that_may_be_masked_is_no_loop():
    masks = np.array([[1, 1, 1], [0, 0, 1]])[np.random.default_rng(0).integers(2, size=30_001)]
    assert shopper(masks).q[0, 0] == pytest.approx((10 + 1) / 2, abs=0.5)


def test_a_greedy_agent_takes_the_shortest_way_out():
    agent, state = td.Agent("q-learning", 20, 2, gamma=1), 0
    for _ in range(20_000):
        action = agent.act(state)
        reached = max(state + 2 * action - 1, 0)
        agent.update(state, action, reached // 20, reached, reached == 20)
        state = reached % 20
    assert [agent.act(state, greedy=True) for state in range(20)] == [1] * 20


def test_curiosity_opens_a_lock_without_a_discount():
    def turns(s):
        right, wrong = [(1, min(s + 1, 29), s // 29, s == 29)], [(1, 0, 0, False)]
        return [right, wrong] if s % 3 else [wrong, right]

    lock = td.MDP.from_outcomes([turns(s) for s in range(30)], gamma=1)
    assert td.train(lock, steps=2_000_000).gap == 0


note = numba.njit(lambda graph, step: graph.note(step))


def test_each_of_many_successors_has_one_edge():
    graph, reached = FreeSteps.empty(500, 2, 2048), np.random.default_rng(0).integers(500, size=900)
    for next_state in reached.tolist():
        note(graph, Step(7, 1, 0.0, next_state, 0, False, 1.0))
    edges = np.sort(graph.edges[1 : graph.tally["edges"]], order="next_state")
    expected = np.unique(reached, return_counts=True)
    np.testing.assert_array_equal((edges["next_state"], edges["visits"]), expected)


def test_a_long_leaky_corridor_is_ruled_out_at_once():
    graph, length = FreeSteps.empty(500, 2, 2048), 500
    for s in range(length):
        note(graph, Step(s, 0, 0.0, s, 0, False, 1.0))
        for reached in max(s - 1, 0), min(s + 1, length - 1):
            note(graph, Step(s, 1, 0.0, reached, 0, s == length - 1, 1.0))
    assert any(refine(graph) for _ in range(3))
    np.testing.assert_array_equal(graph.pairs["candidate"], [True, False] * length)


@pytest.mark.parametrize(
    ("task", "method", "gamma", "merges"),
    [
        ("FrozenLake-v1", td.QLearning(), 1, True),
        ("FrozenLake-v1", td.DynaQ(), 1, True),
        ("FrozenLake-v1", td.QLearning(0.1), 1, None),
        ("FrozenLake-v1", td.QLearning(0.1, merge_loops=True), 1, True),
        ("FrozenLake-v1", td.QLearning(merge_loops=False), 1, False),
        ("FrozenLake-v1", td.QLearning(merge_loops=True), 0.99, None),
        ("cliff", td.QLearning(), 1, None),
        ("max-bias", td.QLearning(), 1, None),
    ],
)
def test_loops_are_merged_only_where_they_can_be_free(task, method, gamma, merges):
    setup = Setup.checked(td.tasks.load(task), method, gamma=gamma)
    assert setup.method.merge_loops is merges

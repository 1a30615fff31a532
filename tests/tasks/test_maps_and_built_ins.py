"""Maps and built-in tasks, against Gymnasium's tables and published values."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

from tdkit import MDP, InputError
from tdkit.tasks import BUILT_IN, load


def listed(mdp, state, action):
    pair = state * mdp.n_actions + action
    columns = mdp.probability, mdp.next_state, mdp.reward, mdp.terminated
    return [tuple(c[i] for c in columns) for i in range(*mdp.offsets[pair : pair + 2])]


def chances(outcomes):
    total = Counter()
    for probability, *result in outcomes:
        total[tuple(result)] += probability
    return dict(total)


def uniform_values(mdp, pay):
    """Undiscounted values of acting at random, by one dense solve."""
    A, b = np.eye(mdp.n_states), np.zeros(mdp.n_states)
    for state, action in np.argwhere(mdp.legal):
        for probability, next_state, reward, terminated in listed(mdp, state, action):
            weight = probability / mdp.legal[state].sum()
            A[state, next_state] -= weight * (not terminated)
            b[state] += weight * pay(reward)
    return np.linalg.solve(A, b)


@pytest.mark.parametrize(
    ("ours", "name", "options"),
    [
        (lambda: load("cliff"), "CliffWalking-v1", {}),
        (lambda: MDP.from_grid("SFFF\nFHFH\nFFFH\nHFFG", slip=2 / 3), "FrozenLake-v1", {}),
        (
            lambda: MDP.from_grid(["SFH", "SFG"], step_reward=-1, goal_reward=5, hole_reward=-7),
            "FrozenLake-v1",
            {"desc": ["SFH", "SFG"], "is_slippery": False, "reward_schedule": (5, -7, -1)},
        ),
    ],
)
def test_a_grid_matches_gymnasium_state_for_state(ours, name, options):
    mdp, env = ours(), gym.make(name, **options).unwrapped
    assert mdp.start.tolist() == env.initial_state_distrib.tolist()
    assert mdp.grid == load(env).grid
    for state in np.flatnonzero(mdp.reachable):
        for action, theirs in env.P[state].items():
            assert chances(listed(mdp, state, action)) == pytest.approx(chances(theirs))


def test_walls_block_and_cliffs_send_back_to_any_start():
    mdp = MDP.from_grid("S#G\nSC.")
    assert listed(mdp, 0, 2) == [(1, 0, 0, False)]
    assert listed(mdp, 3, 2) == [(0.5, 0, -100, False), (0.5, 3, -100, False)]
    assert not mdp.can_end


def test_margins_case_and_line_ends_do_not_matter():
    assert MDP.from_grid("\n  s.f \r\n\th#g\r\n\n").grid.cells == ("SFF", "H#G")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\nSF\nFXG", {}, "line 3 of the map has 'X' in cell 2"),
        ("SF\nFFG", {}, "line 2 of the map has 3 cells"),
        ("FG", {}, "no start"),
        (" \n", {}, "empty"),
        (7, {}, "must be text"),
        ("S#G", {"start": 1}, "cannot start in state 1"),
        ("SCG", {"start": [[1, 0, 0]]}, "start must have 3 entries"),
        ("SCG", {"start": [0.5, 0, 0]}, "start probabilities sum to 0.5"),
        ("SG", {"slip": 2}, "slip"),
        ("SG", {"goal_reward": np.nan}, "goal_reward"),
    ],
)
def test_a_bad_map_is_refused(text, options, message):
    with pytest.raises(InputError, match=message):
        MDP.from_grid(text, **options)


@pytest.mark.parametrize(
    ("name", "values", "initial"),
    [("random-walk", np.arange(1, 6) / 6, 0.5), ("random-walk-19", np.arange(-9, 10) / 10, 0)],
)
def test_the_walks_have_their_true_values(name, values, initial):
    mdp = load(name)
    assert uniform_values(mdp, float) == pytest.approx(values)
    assert (mdp.n_actions, mdp.initial, mdp.start.argmax()) == (1, initial, len(values) // 2)
    assert mdp.probability.tolist() == [0.5] * 2 * len(values)


@pytest.mark.parametrize(("name", "length"), [("cliff", 13), ("windy", 15), ("maze", 14)])
def test_shortest_paths_are_the_published_ones(name, length):
    mdp = load(name)
    frontier, arrivals = {mdp.start.argmax()}, []
    for _ in range(length):
        moves = [move for s in frontier for a in range(4) for move in listed(mdp, s, a)]
        arrivals.append(any(terminated for *_, terminated in moves))
        frontier = {move[1] for move in moves}
    assert arrivals.index(True) == length - 1


def test_a_random_walk_through_the_maze_takes_its_known_time():
    mdp = load("maze")
    assert mdp.start @ uniform_values(mdp, lambda reward: 1) == pytest.approx(868.7, abs=0.05)


def test_max_bias_tempts_with_ten_noisy_losses():
    mdp = load("max-bias")
    assert mdp.legal.sum(axis=1).tolist() == [2, 10]
    assert listed(mdp, 0, 0) == [(1, 1, 0, False)]
    assert mdp.terminated.tolist() == [False] + [True] * 11
    assert mdp.reward.tolist() == [0, 0] + [-0.1] * 10
    assert mdp.noise.tolist() == [0, 0] + [1] * 10


@pytest.mark.parametrize("name", ["random-walk", "cliff", "windy", "maze", "max-bias"])
def test_each_task_has_its_name_and_its_sources_gamma(name):
    mdp = BUILT_IN[name].build()
    assert (mdp.name, mdp.gamma, mdp.can_end) == (name, 0.95 if name == "maze" else 1, True)

"""Feature sets, seen through what an agent learns, and what is refused."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tdkit as td
from tdkit.methods.basis import for_points, for_states

SQUARE = gym.spaces.Box(0.0, 1.0, (2,), np.float64)


def encoded(features, points):
    points = np.array(points, float)
    basis = for_points(features, np.zeros(points.shape[1]), np.ones(points.shape[1]))
    return basis, *basis.encoded(points)


@pytest.mark.parametrize("tilings", [1, 8, 32])
def test_alpha_means_the_same_for_any_number_of_tilings(tilings):
    agent, values = td.Agent(td.TD(0.5), SQUARE, features=td.TileCoding(tilings, 8)), []
    for _ in range(3):
        agent.update([0.3, 0.6], None, 1.0, None, terminated=True)
        values.append(agent.value([0.3, 0.6]))
    assert values == [0.5, 0.75, 0.875]
    assert agent.value([0.6, 0.3]) == 0


def test_points_share_a_tile_just_when_they_share_a_cell_of_its_shifted_grid():
    points = np.random.default_rng(0).random((200, 3))
    basis, columns, amounts = encoded(td.TileCoding(8, [2, 3, 4]), points)
    assert (amounts == 1).all()
    assert 0 <= columns.min() < columns.max() < basis.size
    assert sum(len(set(tiling)) for tiling in columns.T) == len(np.unique(columns))
    for k, tiling in enumerate(columns.T):
        cells = np.floor(points * [2, 3, 4] + k * np.array([1, 3, 5]) / 8 % 1)
        assert_array_equal(tiling[:, None] == tiling, (cells[:, None] == cells).all(axis=2))


@pytest.mark.parametrize("features", [td.TileCoding(8, 8), td.Bins([3, 10**5]), td.Fourier(2)])
def test_points_outside_the_bounds_are_clipped(features):
    basis, columns, amounts = encoded(features, [[-5, 1e300], [0, 1], [7, 7], [1, 1]])
    assert_array_equal(columns[::2], columns[1::2])
    assert_array_equal(amounts[::2], amounts[1::2])
    assert columns.max() < basis.size


def test_a_grid_too_large_to_hold_is_hashed_with_few_collisions():
    points = np.random.default_rng(0).random((1000, 12))
    basis, columns, _ = encoded(td.TileCoding(16, 10), points)
    assert 0 <= columns.min() < columns.max() < basis.size <= 2**21
    assert len(np.unique(columns)) > 0.99 * columns.size
    assert (encoded(td.TileCoding(16, 10), points + 1e-4)[1] == columns).mean() > 0.95


def test_fourier_features_are_the_cosines():
    point = np.array([0.3, 0.8])
    expected = [np.cos(np.pi * point @ c) for c in itertools.product(range(4), repeat=2)]
    assert_allclose(encoded(td.Fourier(3), [point])[2][0], expected, atol=1e-12)


@pytest.mark.parametrize("bins", [7, 22, 49, 100])
@pytest.mark.parametrize("each", [1, 10])
def test_bins_hold_equally_many_numbered_states(bins, each):
    basis = for_states(td.Bins(bins), bins * each, lambda: range(bins * each))
    assert_array_equal(basis.listed.columns.ravel(), np.arange(bins).repeat(each))


@pytest.mark.parametrize("features", [td.TileCoding(8, 4), td.Bins(3), td.Fourier(2)])
def test_built_in_features_start_at_the_initial_value(features):
    basis, columns, amounts = encoded(features, [[0.1, 0.7], [0.9, 0.2]])
    assert_allclose((basis.weights_for(3.0)[columns] * amounts).sum(axis=1), 3)


@pytest.mark.parametrize(
    ("task", "method", "features", "cause"),
    [
        ("Pendulum-v1", None, None, "actions are continuous"),
        ("CartPole-v1", None, None, r"dimensions 1 and 3 .*TileCoding\(low=\[-4.8, \?"),
        ("mountain-car", td.DynaQ(), None, "Dyna-Q's model needs states that come again"),
        ("mountain-car", td.MonteCarloControl(first_visit=True), None, "first_visit needs"),
        ("mountain-car", td.Sarsa(epsilon=td.PerVisit()), None, "PerVisit needs"),
        ("mountain-car", td.Sarsa(lam=0.5, trace="replacing"), td.Fourier(), "of 0 and 1"),
        ("mountain-car", None, np.eye(3), "continuous observations need"),
        ("mountain-car", None, td.Bins([2, 3, 4]), "3 numbers, but states have 2"),
        ("mountain-car", None, td.Bins(low=1, high=0), "low must be below high"),
        ("mountain-car", None, td.Fourier(200), "past the limit"),
        ("mountain-car", None, lambda state: [np.nan], "finite numbers"),
        ("mountain-car", td.LSTD(), td.Bins(100), "at most 5,000"),
        ("cliff", None, np.eye(3), "a row for each of 48 states"),
        ("cliff", None, np.full((48, 2), np.inf), "must be finite"),
        ("cliff", td.Sarsa(alpha=1.5), None, "alpha, for a table"),
    ],
)
def test_what_has_no_linear_form_is_refused(task, method, features, cause):
    with pytest.raises(td.InputError, match=cause):
        td.train(task, method, steps=10, features=features)


@pytest.mark.parametrize("bad", [[np.nan, 0], np.array([0, np.inf]), [0.5], "here", None])
def test_a_bad_observation_is_refused_and_changes_nothing(bad):
    agent = td.Agent(td.TD(0.5), SQUARE)
    for state, next_state in (bad, [0, 0]), ([0, 0], bad):
        with pytest.raises(td.InputError, match="observation"):
            agent.update(state, None, 1.0, next_state)
    assert agent.steps == 0
    assert not agent.weights.any()

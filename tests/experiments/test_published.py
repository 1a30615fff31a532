"""Sutton and Barto's (2018) experiments, against an independent simulation of each.

Expected values are that simulation's mean and standard error. A result must lie within four
standard errors of the difference, plus the rounding of the quoted mean.
"""

import numpy as np
import pytest

import tdkit as td


def assert_near(samples, mean, error, rounding=0.0):
    own_error = np.std(samples, ddof=1) / np.sqrt(len(samples))
    assert np.mean(samples) == pytest.approx(mean, abs=4 * np.hypot(error, own_error) + rounding)


def study(task, method, runs, **budget):
    return td.compare(task, {"it": method}, runs=runs, **budget)


@pytest.mark.parametrize(
    ("method", "mean", "error"),
    [
        (td.TD(0.05), 0.0357, 0.0002),
        (td.TD(0.1), 0.0549, 0.0003),
        (td.TD(0.15), 0.0699, 0.0004),
        (td.MonteCarlo(0.01), 0.0970, 0.0003),
        (td.MonteCarlo(0.02), 0.0822, 0.0006),
        (td.MonteCarlo(0.03), 0.0932, 0.0007),
        (td.MonteCarlo(0.04), 0.1078, 0.0008),
        (td.MonteCarlo(0.01, first_visit=True), 0.128, 0.001),
        (td.MonteCarlo(0.04, first_visit=True), 0.059, 0.001),
    ],
    ids=repr,
)
def test_example_6_2_random_walk(method, mean, error):
    errors = study("random-walk", method, 5000, episodes=100).errors["it"]
    assert_near(errors[:, -1], mean, error)


def test_example_6_5_windy_grid():
    method = td.Sarsa(0.5, 0.1)
    early = study("windy", method, 1000, steps=8000)
    assert_near(early.totals("it")["episodes"], 160.1, 0.3)
    assert_near(early.gaps["it"] == 0, 0.17, 0.01, 0.005)
    assert_near(np.isinf(early.gaps["it"]), 0.52, 0.02, 0.005)
    lengths = study("windy", method, 1000, episodes=1000).lengths["it"]
    assert_near(lengths[:, 500:].mean(axis=1), 19.66, 0.02)


@pytest.mark.parametrize(
    ("kind", "mean", "error", "detour", "share"),
    [
        (td.Sarsa, -27.05, 0.21, 4, 0.77),
        (td.QLearning, -50.23, 0.24, 0, 1),
        (td.ExpectedSarsa, -20.83, 0.06, 2, 1),
    ],
)
def test_example_6_6_cliff(kind, mean, error, detour, share):
    result = study("cliff", kind(0.5, 0.1), 1000, episodes=500)
    assert_near(result.returns["it"][:, 400:].mean(axis=1), mean, error)
    takes_detour = np.isclose(result.gaps["it"], detour)
    assert_near(takes_detour, share, np.sqrt(share * (1 - share) / 1000), 0.005)


@pytest.mark.parametrize(
    ("kind", "alpha", "mean", "error"),
    [
        (td.Sarsa, 0.1, -139.3, 0.3),
        (td.Sarsa, 0.5, -71.5, 0.3),
        (td.Sarsa, 0.9, -68.7, 0.5),
        (td.Sarsa, 1, -73.0, 0.5),
        (td.QLearning, 0.1, -150.2, 0.4),
        (td.QLearning, 0.5, -80.5, 0.3),
        (td.QLearning, 0.9, -73.9, 0.3),
        (td.QLearning, 1, -74.9, 0.3),
        (td.ExpectedSarsa, 0.1, -134.3, 0.3),
        (td.ExpectedSarsa, 0.5, -56.4, 0.2),
        (td.ExpectedSarsa, 0.9, -45.6, 0.1),
        (td.ExpectedSarsa, 1, -44.4, 0.1),
    ],
)
def test_figure_6_3_interim(kind, alpha, mean, error):
    returns = study("cliff", kind(alpha, 0.1), 500, episodes=100).returns["it"]
    assert_near(returns.mean(axis=1), mean, error, 0.05)


@pytest.mark.parametrize(
    ("kind", "alpha", "mean", "error"),
    [
        (td.Sarsa, 0.1, -21.97, 0.02),
        (td.Sarsa, 0.5, -27.0, 0.1),
        (td.QLearning, 0.5, -51.0, 0.1),
        (td.ExpectedSarsa, 0.1, -20.84, 0.03),
        (td.ExpectedSarsa, 1, -20.72, 0.03),
    ],
)
def test_figure_6_3_asymptotic(kind, alpha, mean, error):
    returns = study("cliff", kind(alpha, 0.1), 10, episodes=100_000).returns["it"]
    assert_near(returns.mean(axis=1), mean, error)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (td.QLearning, {20: (0.942, 0.002), 100: (0.471, 0.005), 300: (0.114, 0.003)}),
        (td.DoubleQLearning, {1: (0.504, 0.005), 100: (0.095, 0.003), 300: (0.069, 0.003)}),
    ],
)
def test_figure_6_5_maximisation_bias(kind, expected):
    went_left = study("max-bias", kind(0.1, 0.1), 10_000, episodes=300).lengths["it"] == 2
    for episode, (share, error) in expected.items():
        assert_near(went_left[:, episode - 1], share, error)


def assert_walk_error(method, mean):
    errors = study("random-walk-19", method, 1000, episodes=10).errors["it"]
    assert_near(errors.mean(axis=1), mean, 0.002, 0.0005)


@pytest.mark.parametrize(
    ("n", "alpha", "mean"),
    [
        (1, 0.82, 0.345),
        (2, 0.58, 0.275),
        (4, 0.38, 0.262),
        (8, 0.24, 0.274),
        (16, 0.14, 0.308),
        (32, 0.08, 0.358),
        (64, 0.05, 0.413),
        (128, 0.03, 0.458),
        (256, 0.02, 0.481),
        (512, 0.02, 0.486),
    ],
)
def test_figure_7_2_n_step(n, alpha, mean):
    assert_walk_error(td.TD(alpha, n=n), mean)


@pytest.mark.parametrize(
    ("lam", "forward", "accumulating", "dutch"),
    [
        (0.4, (0.76, 0.272), (0.70, 0.272), (0.72, 0.272)),
        (0.8, (0.38, 0.256), (0.32, 0.260), (0.40, 0.253)),
        (0.9, (0.24, 0.280), (0.19, 0.288), (0.26, 0.274)),
        (0.95, (0.15, 0.320), (0.12, 0.330), (0.17, 0.311)),
        (0.975, (0.10, 0.366), (0.07, 0.377), (0.11, 0.357)),
        (0.99, (0.06, 0.420), (0.04, 0.431), (0.06, 0.412)),
        (1, (0.02, 0.486), (0.01, 0.500), (0.02, 0.486)),
    ],
)
def test_figures_12_3_and_12_6_and_12_8(lam, forward, accumulating, dutch):
    assert_walk_error(td.LambdaReturn(forward[0], lam), forward[1])
    assert_walk_error(td.TD(accumulating[0], lam=lam), accumulating[1])
    assert_walk_error(td.TD(dutch[0], lam=lam, trace="dutch"), dutch[1])


@pytest.mark.parametrize(
    ("planning", "second", "last_ten"),
    [(0, (695, 19), (17.94, 0.05)), (5, (146, 2), (16.73, 0.04)), (50, (39.0, 0.3), (16.71, 0.05))],
)
def test_figure_8_2_dyna_maze(planning, second, last_ten):
    lengths = study("maze", td.DynaQ(0.1, 0.1, planning), 500, episodes=50).lengths["it"]
    assert_near(lengths[:, 0], 868.7, 0)  # exact: the first episode is a uniform random walk
    assert_near(lengths[:, 1], *second)
    assert_near(lengths[:, 40:].mean(axis=1), *last_ten)

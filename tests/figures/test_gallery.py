"""Each figure's numbers, from fewer runs, against an independent simulation or a closed form."""

import numpy as np
import pytest
from scipy.stats import binom

import tdkit as td
from tdkit import figures


def assert_near(findings, expected, slack):
    """Within twice each 95% interval, plus `slack` for the other simulation's own error."""
    for finding, mean in zip(findings, expected, strict=True):
        half = 0 if finding.high is None else finding.high - finding.value
        assert finding.value == pytest.approx(mean, abs=2 * half + slack), finding.name


def test_example_6_2():
    found = figures.short_walk.td_and_monte_carlo(runs=500).findings
    assert_near(found, [0.0357, 0.0549, 0.0699, 0.0970, 0.0822, 0.0932, 0.1078], 0.001)


def test_figure_6_2():
    found = figures.batch.batch_updating(runs=60).findings
    assert_near(found, [0.1207, 0.0755, 0.0528, 0.0370, 0.1745, 0.1121, 0.0792, 0.0559], 0.001)
    assert all(one.value < mc.value for one, mc in zip(found[:4], found[4:], strict=True))


def test_example_6_5():
    found = figures.windy.windy_grid(runs=200).findings
    assert_near(found[:3], [160.1, 15, 19.66], 0.1)
    assert_near(found[3:], [17, 52], 2)


def test_example_6_6():
    found = figures.cliff.cliff_walking(runs=200).findings
    assert_near(found, [-27.05, 0, 16.5, -50.23, 100, 0], 0.5)


def test_figure_6_3(monkeypatch):
    monkeypatch.setattr(figures.expected_sarsa, "ALPHAS", [0.1, 0.5, 1])
    found = figures.expected_sarsa.step_sizes(runs=200, long_runs=2).findings
    collapsed = found.pop(2)
    assert collapsed.value < -500
    asymptotic = [-21.97, -27.0, -50.7, -51.0, -50.8, -20.84, -20.74, -20.72]
    assert [finding.value for finding in found[:8]] == pytest.approx(asymptotic, abs=1)
    interim = [-139.3, -71.5, -73.0, -150.2, -80.5, -74.9, -134.3, -56.4, -44.4]
    assert_near(found[8:], interim, 0.5)


def test_figure_6_5():
    found = figures.max_bias.maximisation_bias(runs=2000).findings
    assert_near(found, [94.2, 47.1, 11.4, 50.4, 9.5, 6.9], 0.5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("figure-7.2", [0.345, 0.275, 0.262, 0.274, 0.308, 0.358, 0.413, 0.458, 0.481, 0.486]),
        ("figure-12.3", [0.345, 0.272, 0.256, 0.280, 0.320, 0.366, 0.420, 0.486]),
        ("figure-12.6", [0.345, 0.272, 0.260, 0.288, 0.330, 0.377, 0.431, 0.500]),
        ("figure-12.8", [0.345, 0.272, 0.253, 0.274, 0.311, 0.357, 0.412, 0.486]),
    ],
)
def test_the_long_walk(name, expected, monkeypatch):
    alphas = [0.01, 0.02, 0.04, 0.07, 0.11, 0.16, 0.22, 0.34, 0.58, 0.72, 0.82, 1]
    monkeypatch.setattr(figures.long_walk, "ALPHAS", alphas)
    found = figures.GALLERY[name](runs=60).findings
    assert_near(found, expected, 0.002)
    assert np.argmin([finding.value for finding in found]) == np.argmin(expected)


def test_figure_8_2():
    first, *found = figures.dyna_maze.planning_steps(runs=200).findings
    assert_near([first, *found[::2]], [868.7, 695, 146, 39.0], 1)
    assert_near(found[1::2], [25, 5, 3], 2)


def test_the_three_dopamine_signatures():
    found = figures.reproduce("conditioning").findings
    assert [finding.value for finding in found] == pytest.approx([1, 1, 0, -1])


def test_the_error_reaches_the_cue_as_the_closed_form_says():
    at_cue = figures.conditioning.dopamine(trials=167).findings[1]
    assert at_cue.value == pytest.approx(binom.sf(49, 166, 0.3))


def test_the_cue_is_worth_the_discounted_reward():
    assert td.evaluate("conditioning", "uniform", gamma=0.98).start_value == pytest.approx(0.98**49)


def test_baird():
    diverging, bounded = figures.baird.counterexample(runs=60).findings
    assert_near([diverging], [330.5], 3)
    assert_near([bounded], [1.9373], 0.001)


def test_boyan():
    found = figures.boyan.chain(runs=20).findings
    # One run's weights have a standard deviation of up to 0.09.
    assert [one.value for one in found[:4]] == pytest.approx([-24, -16, -8, 0], abs=0.1)
    assert_near(found[4:7], [0.508, 0.159, 0.0500], 0.002)
    assert all(lstd.value < one.value for lstd, one in zip(found[4:7], found[7:], strict=True))


def test_figure_12_10(monkeypatch):
    monkeypatch.setattr(figures.mountain_car, "ALPHAS", [1.0])
    found = figures.mountain_car.sarsa_lambda(runs=12).findings
    assert_near(found[::2], [235.8, 210.7, 196.2, 180.9, 182.3, 183.4, 194.7], 2)

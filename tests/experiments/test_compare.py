"""`compare` and its `Study`."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import tdkit as td

METHOD = td.QLearning(0.5, 0.1)


def test_intervals_are_taken_over_runs():
    study = td.compare("cliff", {"it": METHOD}, runs=3, episodes=100)
    means, row = study.returns["it"].mean(axis=1), study.summary.loc["it"]
    half = stats.t.ppf(0.975, 2) * stats.sem(means)
    assert_allclose(
        row[["return_low", "return", "return_high"]], means.mean() + half * np.arange(-1, 2)
    )


def test_a_diverged_run_is_marked_and_the_others_go_on():
    methods = {"wild": td.TD(0.7, lam=0.95), "calm": td.TD(0.1, lam=0.95)}
    study = td.compare("random-walk-19", methods, runs=100, episodes=10)
    diverged = study.totals("wild")["diverged"]
    assert 0 < diverged.sum() < 100
    assert study.summary["diverged"].tolist() == [diverged.sum(), 0]
    assert np.isnan(study.errors["wild"][diverged]).all()
    assert np.isfinite(study.errors["wild"][~diverged]).all()
    # All methods walk the same walks, so a run that follows a diverged one must start clean.
    assert_array_equal(study.lengths["wild"][~diverged], study.lengths["calm"][~diverged])


def test_errors_are_those_of_a_run_stopped_there():
    errors = td.compare("random-walk", {"it": td.TD(0.1)}, runs=2, episodes=5).errors["it"]
    stopped = [td.train("random-walk", td.TD(0.1), episodes=k).error for k in range(1, 6)]
    assert_allclose(errors[0], stopped)


@pytest.mark.parametrize("steps", [1, 99, 101, 1234])
def test_a_budget_of_steps_gives_bins_that_end_with_it(steps):
    study = td.compare("random-walk", {"it": td.TD(0.1)}, runs=3, steps=steps)
    run = td.train("random-walk", td.TD(0.1), steps=steps)
    assert study.errors["it"].shape == study.returns["it"].shape == (3, len(study.positions))
    assert study.positions[-1] == steps
    assert study.totals("it")["steps"].tolist() == [steps] * 3
    assert study.totals("it")["episodes"][0] == run.episodes
    assert study.errors["it"][0, -1] == pytest.approx(run.error)


def test_gaps_are_each_runs_own_and_endless_policies_are_a_share():
    study = td.compare("cliff", {"it": td.Sarsa(0.5, 0.1)}, runs=100, episodes=500)
    gaps, row = study.gaps["it"], study.summary.loc["it"]
    assert gaps[0] == td.train("cliff", td.Sarsa(0.5, 0.1), episodes=500).gap
    assert 0 < row["never_ends"] == np.isinf(gaps).mean()
    assert row["gap"] == pytest.approx(gaps[np.isfinite(gaps)].mean())


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cannot choose the cores")
def test_the_number_of_cores_changes_nothing():
    cores = os.sched_getaffinity(0)
    together = td.compare("cliff", {"it": METHOD}, runs=30, episodes=20)
    os.sched_setaffinity(0, {min(cores)})
    try:
        alone = td.compare("cliff", {"it": METHOD}, runs=30, episodes=20)
    finally:
        os.sched_setaffinity(0, cores)
    assert_array_equal(alone.returns["it"], together.returns["it"])


def test_a_grid_has_a_row_for_each_combination():
    methods = td.grid(td.TD, alpha=[0.1, 0.2], lam=[0, 0.5])
    assert set(methods.values()) == {td.TD(a, lam=lam) for a in (0.1, 0.2) for lam in (0, 0.5)}
    summary = td.compare("random-walk", methods, runs=2, episodes=5).summary
    assert list(summary.index) == list(methods)
    assert summary["error"].nunique() == 4


@pytest.mark.parametrize(
    ("methods", "runs", "cause"),
    [
        ({}, 2, "methods"),
        ([METHOD, METHOD], 2, "twice"),
        (METHOD, 0, "runs"),
        (METHOD, 1e30, "runs"),
    ],
)
def test_bad_arguments_are_refused_by_name(methods, runs, cause):
    with pytest.raises(td.InputError, match=cause):
        td.compare("cliff", methods, runs=runs)

import dataclasses

import numpy as np
import pytest

import tdkit as td
from tdkit.experiments.ranking import ranked


def test_the_truly_best_is_seldom_ruled_out_among_many_equals():
    trials = np.random.default_rng(0).normal(size=(300, 12, 20))
    rankings = [ranked("error", dict(enumerate(trial)), paired=True) for trial in trials]
    assert np.mean([0 in ranking.tied for ranking in rankings]) > 0.93


def test_pairing_parts_methods_whose_intervals_overlap():
    rng = np.random.default_rng(0)
    luck = rng.normal(size=30)
    scores = {"low": luck, "high": luck + rng.normal(0.1, 0.02, 30)}
    assert ranked("return", scores, paired=True).tied == ["high"]
    assert ranked("return", scores, paired=False).tied == ["high", "low"]


def test_neither_a_blow_up_nor_a_divergence_passes_for_a_tie():
    calm = np.linspace(1, 2, 20)
    scores = {"lucky": np.append(calm[1:] - 1, np.nan), "wild": np.append(2 * calm[1:], 1e9)}
    ranking = ranked("error", scores | {"calm": calm}, paired=True)
    assert (ranking.order, ranking.tied) == (["calm", "wild", "lucky"], ["calm"])
    assert ranked("error", {"a": calm * np.nan, "b": calm * np.nan}, paired=True) is None


def test_the_winner_is_confirmed_on_the_runs_that_would_come_next():
    methods = td.grid("td", alpha=[0.01, 0.1])
    study = td.compare("random-walk", methods, runs=10, episodes=20)
    longer = td.compare("random-walk", methods, runs=20, episodes=20)
    assert study.summary[["alpha", "rank"]].to_numpy().tolist() == [[0.01, 2], [0.1, 1]]
    assert study.confirmation.mean == pytest.approx(longer.errors["TD alpha=0.1"][10:].mean())
    assert "on 10 fresh runs" in repr(study)
    assert dataclasses.replace(study, interrupted=True).confirmation is None


def test_a_maze_is_ranked_by_steps():
    methods = td.grid(td.QLearning(alpha=0.5), epsilon=[1, 0.1])
    ranking = td.compare("maze", methods, runs=5, episodes=60).ranking
    assert (ranking.measure, ranking.tied) == ("length", ["Q-learning epsilon=0.1"])

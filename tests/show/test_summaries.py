import re

import numpy as np
import pytest

import tdkit as td
from tdkit import show


def said(result):
    """The summary on one line, so that wrapping and alignment do not matter."""
    return " ".join(repr(result).split())


def test_a_run_gives_its_settings_budget_gap_and_policy():
    run = td.train("cliff", td.QLearning(alpha=0.5), episodes=500)
    text = said(run)
    assert text.startswith("Q-learning on cliff, gamma 1 ")
    assert "alpha 0.5, epsilon 0.3" in text
    assert f"{run.steps:,} steps, 500 episodes, seed 0" in text
    assert "ran compiled" in text
    assert "gap 0: the greedy policy attains the optimal start value, -13" in text
    assert f"{'→ ' * 11}↓ S↑ {'C ' * 10}G" in text


def test_arrows_follow_the_lakes_own_order_of_actions():
    assert said(td.solve(td.MDP.from_grid(["SFH", "#FG"]))).endswith("S→ ↓ H # → G")


def test_a_policy_that_never_ends_is_called_so():
    assert re.search(r"gap infinite .* may never end", said(td.train("cliff", steps=1)))


def test_a_stepped_task_says_why_and_uses_its_own_states():
    run = td.train("Blackjack-v1", td.QLearning(), episodes=200)
    text = said(run)
    assert f"not compiled, because {run.task.reason}" in text
    assert "gap unknown: the task has no exact model" in text
    assert re.search(r"\(\d+, \d+, [01]\) \S+ [01]", text)


def test_monte_carlo_owns_up_to_bootstrapping():
    run = td.train("random-walk", td.MonteCarlo(0.1), episodes=20, limit=2)
    assert "20 of 20 episodes were truncated at the limit of 2 steps" in said(run)
    assert "Monte Carlo had to bootstrap" in said(run)
    assert f"error {run.error:.4g} " in said(run)


def test_a_study_gives_intervals_and_the_policies_that_never_end(cliff_study):
    row = cliff_study.summary.loc["SARSA"]
    mean, half = re.search(r"SARSA (\S+) ± (\S+)", said(cliff_study)).groups()
    assert float(mean) == pytest.approx(row["return"], abs=0.05)
    assert float(half) == pytest.approx(row["return_high"] - row["return"], abs=0.05)
    assert "100 runs of 300 episodes" in said(cliff_study)
    assert f" {row['never_ends']:.0%} Q-learning" in said(cliff_study)


def test_diverged_runs_are_counted():
    study = td.compare("random-walk-19", td.TD(alpha=1, lam=1), runs=4, episodes=200)
    assert "4 of 4 runs diverged" in said(study)
    assert "4 diverged" in study.plot().axes[0].get_title("left")


def test_a_large_grid_shows_its_best_members():
    methods = td.grid("td", alpha=np.linspace(0.01, 0.9, 30))
    study = td.compare("random-walk", methods, runs=5, episodes=20)
    table = show.describe(study).table
    assert "the best 20 of 30" in table.caption
    assert table.rows[0][0] == study.summary["error"].idxmin()
    assert "TD: alpha varies" in said(study)


def test_narrow_text_loses_nothing(cliff_study):
    for result in cliff_study, td.solve("windy"):
        narrow = show.text(result, 30)
        assert max(map(len, narrow.splitlines())) <= 30
        assert set(narrow.split()) == set(show.text(result).split())


def test_labels_stay_text(awkward):
    for result in td.solve(awkward), td.train(awkward, episodes=50):
        assert "[red]\\x1b[2J" in repr(result)
        assert "\x1b" not in repr(result)
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()


def test_a_solutions_table_has_labels_and_no_action_where_it_ends(awkward):
    table = td.solve(awkward, gamma=1).table
    assert table["state"].tolist() == list(awkward.state_labels)
    assert table["value"].tolist() == pytest.approx([3, 2, 1])
    assert table["action"].tolist() == ["$\\go$", "$\\go$", "_wait"]
    assert td.solve(td.MDP.from_grid("SG")).table["action"].tolist() == [2, None]
    assert "action" not in td.evaluate("maze", "uniform").table

import dataclasses
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

import tdkit as td
from tdkit.cli.options import METHOD_HELP, SETTINGS
from tdkit.methods import METHODS
from tdkit.tasks import BUILT_IN

MACHINE = """state,action,next_state,probability,reward
new,=use,worn,1,3
new,sell,gone,1,1
worn,=use,gone,1,1
worn,sell,gone,1,2
"""
RULE = """
import tdkit as td

class Paid(td.Rule):
    bonus: float = 0.0

    def update(self, values, step):
        delta = self.bonus - values.get(step.state, step.action)
        values.add(step.state, step.action, delta)
        return delta
"""


def test_the_lake_needs_no_tuning(tdkit):
    outcome = tdkit("train FrozenLake8x8-v1")
    assert outcome.status == 0
    assert "optimal start value, 0.41464" in outcome.out
    assert sum(outcome.out.count(arrow) for arrow in "←↓→↑") == 53


def test_train_gives_what_the_library_gives(tdkit):
    options = "--alpha 0.5 --epsilon linear:1:0.1:1e3 --gamma 0.9 --limit 50 --initial -2 --seed 7"
    record = tdkit(f"train cliff q-learning {options} --steps 1e4 --json").record
    method = td.QLearning(alpha=0.5, epsilon=td.Linear(1, 0.1, 1000))
    run = td.train("cliff", method, gamma=0.9, limit=50, initial=-2, seed=7, steps=10_000)
    assert (record["v"], record["policy"]) == (run.v.tolist(), run.policy.tolist())
    assert (record["steps"], record["gap"], record["compiled"]) == (10_000, run.gap, True)
    assert record["settings"]["epsilon"]["schedule"] == "linear"


def test_an_infinite_gap_is_null_with_a_reason(tdkit):
    record = tdkit("train cliff --steps 1 --json").record
    assert record["gap"] is None
    assert "never end" in record["gap_reason"]


def test_compare_writes_its_plot_and_tidy_tables(tdkit):
    outcome = tdkit("compare cliff sarsa q-learning --alpha 0.5 --epsilon 0.1 --runs 20 --out out")
    summary, curves = pd.read_csv("out/summary.csv"), pd.read_csv("out/curves.csv")
    assert summary["method"].tolist() == ["SARSA", "Q-learning"]
    assert summary["final_return"][0] > summary["final_return"][1]
    means = curves.query("measure == 'return'").groupby("method", sort=False)["mean"].mean()
    assert means.tolist() == pytest.approx(summary["return"].tolist())
    assert Path("out/curves.png").read_bytes().startswith(b"\x89PNG")
    assert "20 runs of 500 episodes" in outcome.out
    assert outcome.err.startswith("Wrote ")


def test_lists_make_a_grid_for_the_methods_that_take_them(tdkit):
    line = "compare maze td q-learning --alpha 0.5 --epsilon 0.1,0.2 --runs 1 --episodes 3 --json"
    record = tdkit(line).record
    names = ["TD", "Q-learning epsilon=0.1", "Q-learning epsilon=0.2"]
    assert [row["method"] for row in record["summary"]] == names
    assert [record["methods"][name]["settings"]["alpha"] for name in names] == [0.5] * 3
    assert record["summary"][0]["return_low"] is None


def test_solve_takes_a_start(tdkit):
    Path("machine.csv").write_text(MACHINE)
    assert tdkit("solve machine.csv --gamma 1 --json").record["start_value"] == 5
    assert tdkit("solve machine.csv --start worn --json").record["start_value"] == 2
    assert tdkit("solve cliff --start 1,11 --json").record["start_value"] == -2


@pytest.mark.parametrize("name", ["policy.csv", "policy.parquet"])
def test_an_exported_policy_can_be_evaluated(tdkit, name):
    Path("machine.csv").write_text(MACHINE)
    tdkit(f"train machine.csv --episodes 200 --export {name} --plot run.svg")
    assert "<svg" in Path("run.svg").read_text()
    assert tdkit(f"solve machine.csv --gamma 1 --policy {name} --json").record["start_value"] == 5
    learned = tdkit(f"train machine.csv --gamma 1 --policy {name} --episodes 200 --json").record
    assert (learned["method"], learned["v"][0]) == ("td", pytest.approx(5))


def test_a_resumed_run_equals_an_unbroken_one(tdkit):
    tdkit("train cliff --alpha 0.5 --episodes 30 --save run.td")
    unbroken = tdkit("train cliff --alpha 0.5 --episodes 50 --json").record
    assert tdkit("train --resume run.td --episodes 20 --json").record == unbroken
    again = "train cliff q-learning --alpha 0.5 --seed 0 --resume run.td --save run.td"
    assert tdkit(f"{again} --episodes 20 --json").record == unbroken
    assert td.load("run.td").episodes == 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("--alpha 0.1", "--alpha is 0.1, but run.td was saved with 0.5"),
        ("--gamma 0.5", "--gamma is 0.5"),
        ("--seed 1", "--seed is 1"),
        ("--initial 1", "--initial cannot go with --resume"),
        ("cliff sarsa", "a run of q-learning, not of sarsa"),
        ("maze", "a different one"),
    ],
)
def test_resuming_refuses_other_settings(tdkit, change, message):
    tdkit("train cliff --alpha 0.5 --episodes 3 --save run.td")
    outcome = tdkit(f"train {change} --resume run.td")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_rule_of_ones_own_takes_its_own_settings(tdkit):
    Path("paid_rule.py").write_text(RULE)
    record = tdkit("train random-walk paid_rule:Paid --set bonus=4 --episodes 50 --json").record
    assert record["v"] == [4] * 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train", "name a TASK"),
        ("train clif", "cliff"),
        ("train cliff sarssa", "Did you mean 'sarsa'?"),
        ("train cliff sarsa --planning 5", "not a setting of sarsa. It goes with dyna-q"),
        ("train random-walk --epsilon 0.1", "--epsilon is not a setting of td"),
        ("train cliff --alpha 0.1,0.5", "--alpha takes one value"),
        ("train cliff --alpha 2", "alpha, for a table, must be above 0 and at most 1"),
        ("train cliff --alpha fast", "--alpha takes one number"),
        ("train cliff --alpha linear:1:0", "linear:START:END:STEPS"),
        ("train cliff --gamma nan", "gamma must be a finite number"),
        ("train cliff --episodes 5 --steps 5", "not both"),
        ("train cliff --set alpha", "NAME=VALUE"),
        ("train cliff math:pi", "must be a subclass of td.Rule"),
        ("train cliff nowhere:Rule", "cannot import nowhere:Rule"),
        ("train cliff sarsa --policy uniform", "policy is for prediction"),
        ("train cliff --policy none.csv", "no such file"),
        ("train Blackjack-v1 --start 3", "--start needs a table or a map"),
        ("train --resume none.td", "none.td"),
        ("compare cliff sarsa sarsa", "named twice"),
        ("compare cliff sarsa td --replay 1", "not a setting of sarsa or td"),
        ("compare cliff --runs 0", "runs must be at least 1"),
        ("solve Blackjack-v1", "has no exact model"),
        ("solve cliff --start 9,9", "the row of --start"),
    ],
)
def test_bad_input_gets_one_message(tdkit, line, message):
    outcome = tdkit(line)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train cliff --plot map.txt", "suffix of map.txt"),
        ("train cliff --export taken.csv/policy.csv", "cannot write"),
        ("train cliff --save a.csv --export a.csv", "also uses it"),
        ("train taken.csv --export taken.csv", "also uses it"),
        ("compare cliff --out taken.csv", "cannot write"),
    ],
)
def test_outputs_are_checked_before_any_work(tdkit, monkeypatch, line, message):
    Path("taken.csv").write_text(MACHINE)
    for work in "train", "compare":
        monkeypatch.setattr(td, work, lambda *_, **__: pytest.fail("work began"))
    outcome = tdkit(line)
    assert outcome.status == 2
    assert message in outcome.err


def test_divergence_is_one_message(tdkit):
    outcome = tdkit("train random-walk-19 td --alpha 1 --lam 1 --episodes 500")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (3, "", 1)
    assert "diverged at step" in outcome.err


def test_tasks_and_version(tdkit):
    assert [task["name"] for task in tdkit("tasks --json").record["tasks"]] == list(BUILT_IN)
    assert BUILT_IN["windy"].description in tdkit("tasks").out
    assert tdkit("--version").out == f"tdkit {version('tdkit')}\n"


def test_every_method_and_setting_is_offered():
    fields = {field.name for kind in METHODS.values() for field in dataclasses.fields(kind)}
    assert fields == set(SETTINGS)
    assert set(METHODS) <= {word.strip(",.") for word in METHOD_HELP.split()}

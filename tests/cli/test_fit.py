import os
import shlex
from pathlib import Path

import pandas as pd
import pytest

import tdkit as td
from tdkit import example
from tdkit.show.wording import ASSUMPTION

# From 010, one of two episodes earns 2 more; NA is worth 2.
LOG = """game,turn,place,move,points
1,1,010,go,1
1,2,NA,go,2
2,1,010,stay,1
3,1,NA,go,2
"""
COLUMNS = "--episode game --order turn --state place --action move --reward points --ends terminal"


@pytest.fixture
def fit(tdkit):
    Path("log.csv").write_text(LOG)
    return lambda options: tdkit(f"fit log.csv {COLUMNS} {options}")


def read(path):
    return pd.read_csv(path, dtype={"place": str}, keep_default_na=False, na_values=[""])


def test_values_go_to_json_and_to_files(fit):
    record = fit("--lam 0 --json --out v.csv --action-values q.parquet --annotate a.csv").record
    assert {row["place"]: row["td"] for row in record["table"]} == pytest.approx(
        {"010": 2, "NA": 2}
    )
    assert (record["gamma"], record["audit"]["episodes"], record["validation"]) == (1, 3, None)
    assert read("v.csv")["place"].tolist() == ["010", "NA"]
    assert pd.read_parquet("q.parquet")["td"].tolist() == pytest.approx([3, 1, 2])
    assert read("a.csv")["td_error"].tolist() == pytest.approx([1, 0, -1, 0], abs=1e-9)


def test_options_reach_the_library(fit):
    record = fit("--lam 0.5 --gamma 0.9 --horizon 2 --where 'game <> 3' --json").record
    columns = {"episode": "game", "state": "place", "reward": "points", "ends": "terminal"}
    expected = td.fit("log.csv", **columns, lam=0.5, gamma=0.9, horizon=2, where="game <> 3")
    assert [row["value"] for row in record["table"]] == pytest.approx(list(expected.table["value"]))


def test_a_saved_fit_predicts_and_annotates(tdkit, fit):
    fit("--lam 0 --save kept.td")
    Path("new.csv").write_text("name,Place\na,NA\nb,10\n")
    outcome = tdkit("fit kept.td --predict new.csv --predictions p.csv")
    assert "no value for 1 row" in outcome.out
    assert read("p.csv")["value"].tolist() == pytest.approx([2, float("nan")], nan_ok=True)
    tdkit("fit kept.td --annotate a.csv --annotate-from log.csv")
    assert read("a.csv")["value"].tolist() == pytest.approx([2] * 4)
    assert "already fixes it" in tdkit("fit kept.td --gamma 0.5").err
    assert "--annotate-from" in tdkit("fit kept.td --annotate a.csv").err


def test_the_example_leads_to_a_truly_better_policy(tdkit):
    outcome = tdkit("fit --example --policy-out p.csv --evaluate none --action-values q.csv")
    assert outcome.out.count(ASSUMPTION) == 1
    policy = pd.read_csv("p.csv")
    assert example.true_value(policy) > 1.3 * example.true_value(policy.head(0))
    record = tdkit("fit --example --evaluate p.csv --json").record
    assert record["evaluation"]["low"] < example.true_value(policy) < record["evaluation"]["high"]


def test_bins_take_edges(tdkit):
    Path("ages.csv").write_text("episode,state,reward\n1,10,1\n2,17,3\n3,40,8\n")
    table = tdkit("fit ages.csv --ends terminal --bins state=18, --json").record["table"]
    assert [row["mc"] for row in table] == pytest.approx([2, 8])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit", "name a LOG"),
        ("fit log.csv --example", "not both"),
        ("fit log.csv --out ./log.csv", "also uses it"),
        ("fit 'l*.csv' --annotate log.csv", "also uses it"),
        ("fit log.csv --save log.csv", "also uses it"),
        ("fit absent.csv --predict log.csv --predictions log.csv", "also uses it"),
        ("fit absent.csv --report page.pdf", "suffix of page.pdf"),
        ("fit absent.csv --predictions p.csv", "--predict FILE"),
        ("fit log.csv --bins 4", "COLUMN=N"),
        ("fit log.csv --lam best", "--lam"),
        (f"fit log.csv {COLUMNS} --cluster team", "team"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_log_alone(tdkit, fit, line, cause):
    outcome = tdkit(line)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
    assert os.listdir() == ["log.csv"]
    assert Path("log.csv").read_text() == LOG


def test_a_condition_with_commas_is_not_split(fit):
    condition = shlex.quote("game IN (1, 2)")
    assert fit(f"--where {condition} --json").record["audit"]["removed"] == 1

import re

import numpy as np
import pandas as pd
import pytest

import tdkit as td
from tdkit import example, show
from tdkit.show.frames import as_table
from tdkit.show.wording import ASSUMPTION

AWKWARD = ["<script>alert(1)</script>", "$\\frac{$", "=1+1", "red\x1b[31m"]


@pytest.fixture(scope="module")
def subscribers():
    return td.fit(example.log(customers=2000), **example.COLUMNS)


def one_step(states):
    rewards = np.arange(len(states)) % 7
    log = pd.DataFrame({"episode": range(len(states)), "state": states, "reward": rewards})
    return td.fit(log, ends="terminal")


def test_the_summary_accounts_for_the_log(subscribers):
    text, audit, errors = (
        " ".join(repr(subscribers).split()),
        subscribers.audit,
        subscribers.validation,
    )
    assert "gamma 1" in text
    assert f"2,000 ({audit.ended:,} ended, {audit.cut_off:,} cut off)" in text
    assert f"Monte Carlo {errors.mc:.4g}, a constant {errors.constant:.4g}" in text
    assert "disagree" not in text


def test_a_state_that_hides_something_is_called_out():
    episodes = [[(n, "AB"[n % 2], 0), (n, "C", n % 2)] for n in range(400)]
    rows = [row for episode in episodes for row in episode]
    fit = td.fit(pd.DataFrame(rows, columns=["episode", "state", "reward"]), ends="terminal")
    assert "disagree by more than chance" in repr(fit)


def test_many_states_show_the_most_visited():
    fit = one_step([*range(3000), 2999, 2999])
    summary = show.describe(fit)
    assert len(repr(fit).splitlines()) < 40
    assert "of 3,000 states" in summary.table.caption
    assert summary.table.rows[-1][:2] == ("2999", "3")


def test_labels_stay_text(tmp_path):
    fit = one_step(AWKWARD)
    fit.report(tmp_path / "page.html")
    fit.export(tmp_path / "values.csv")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "\x1b" not in repr(fit)
    assert "'=1+1" in (tmp_path / "values.csv").read_text()
    assert "$\\frac{$" in [tick.get_text() for tick in fit.plot().axes[0].get_yticklabels()]


def test_a_report_stands_alone_and_gives_the_assumption_once(subscribers, tmp_path):
    results = subscribers.evaluate("none"), subscribers.improve()
    show.report(subscribers, tmp_path / "page.html", *results)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"]
    assert page.count(ASSUMPTION) == 1
    assert all(show.describe(result).title in page for result in results)


def test_plots_draw_the_estimates(subscribers):
    dots = subscribers.plot().axes[0].collections[0].get_offsets()[:, 0]
    assert sorted(dots) == sorted(subscribers.table["value"])
    better = subscribers.improve()
    dots = better.plot().axes[0].collections[0].get_offsets()[:, 0]
    assert list(dots) == [better.logged_value, better.value]


def test_decimals_resolve_the_intervals():
    frame = pd.DataFrame({"state": ["a", "b"], "low": [100.001, np.nan], "high": [100.003, np.nan]})
    assert as_table("", frame, 1).rows == [("a", "100.0010", "100.0030"), ("b", "-", "-")]


def test_a_last_period_with_ends_but_no_successors_is_called_out(subscribers):
    columns = {**example.COLUMNS, "next_state": None}
    assert "too common" in " ".join(show.describe(td.fit(example.log(500), **columns)).notes)
    assert "too common" not in " ".join(show.describe(subscribers).notes)


def test_labels_that_may_be_one_mistyped_are_called_out(subscribers):
    log = pd.DataFrame({"episode": range(4), "state": ["Paid", "free", "paid", "x"], "reward": 1})
    notes = show.describe(td.fit(log, ends="terminal")).notes
    assert "In state, 'Paid' and 'paid' count as different labels." in notes
    assert "different labels" not in " ".join(show.describe(subscribers).notes)

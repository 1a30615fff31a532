"""Cut-off last rows that do not say where they led must not make ends look too common."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tdkit as td

WORTH = 5  # a customer pays 1 a month, and leaves with a chance of 1 in 5


def subscribers(months=6, count=30_000):
    """Customers join throughout so many months, and the record stops after the last."""
    rng = np.random.default_rng(0)
    joined, stay = rng.integers(months, size=count), rng.geometric(1 / WORTH, count)
    episode = np.repeat(np.arange(count), np.minimum(stay, months - joined))
    age = pd.Series(episode).groupby(episode).cumcount()
    log = pd.DataFrame({"episode": episode, "age": age, "month": joined[episode] + age})
    log = log.assign(day=30 * log.month + episode % 30, terminated=age + 1 == stay[episode])
    return log.assign(state="paying", action="wait", reward=1.0)


LOG = subscribers()
UNKNOWN = LOG.assign(terminated=LOG.terminated & (LOG.month < 5))


@pytest.mark.parametrize(
    ("log", "order"),
    [
        *((LOG, order) for order in ("month", "day", "age", [])),
        (LOG[(LOG.age < 2) & (LOG.month - LOG.age < 4)], []),
    ],
)
def test_value_allows_for_the_ends_of_the_last_period(log, order):
    fit = td.fit(log, order=order)
    for table in fit.table, fit.action_table:
        assert table.value[0] == pytest.approx(WORTH, abs=3 * table.stderr[0])
        assert table.td[0] == pytest.approx(fit.audit.steps / fit.audit.ended)
        assert table.td[0] < 0.85 * WORTH
    assert fit.evaluate("wait").value == pytest.approx(fit.table.value[0], rel=0.01)
    assert "value allows for that" in " ".join(str(fit).split())


def test_a_dated_log_loses_just_its_last_period():
    fit, earlier = td.fit(LOG, order="month"), td.fit(LOG, order="month", where="month < 5")
    assert fit.audit.clusters == fit.audit.episodes
    assert fit.audit.excess_ends == (LOG.terminated & (LOG.month == 5)).sum()
    assert_frame_equal(fit.table[["value", "stderr"]], earlier.table[["value", "stderr"]])


@pytest.mark.parametrize(
    ("changes", "order"),
    [
        ({}, "month"),
        ({"reward": LOG.reward.where(LOG.month < 5)}, "age"),
        ({"reward": LOG.reward.where(LOG.month < 5, 0)}, "age"),
        ({"action": LOG.action.where(LOG.month < 5)}, "age"),
    ],
)
def test_last_rows_that_are_only_observations_cost_no_ends(changes, order):
    fit = td.fit(UNKNOWN.assign(**changes), order=order)
    assert fit.audit.excess_ends == 0
    assert fit.table.value[0] == pytest.approx(WORTH, abs=3 * fit.table.stderr[0])


def test_the_only_ends_are_kept():
    log = pd.DataFrame({"episode": np.arange(40) // 2, "state": ["a", "b"] * 20, "reward": 1})
    fit = td.fit(log.assign(terminated=log.index % 4 == 1))
    assert fit.table.value.tolist() == pytest.approx([2, 1])


def test_a_saved_fit_leaves_out_the_same_ends(tmp_path):
    fit = td.fit(LOG, order="age")
    fit.save(tmp_path / "fit")
    opened = td.load(tmp_path / "fit")
    assert opened.audit == fit.audit
    assert opened.evaluate("wait").value == fit.evaluate("wait").value


def test_a_fit_saved_in_format_2_still_leaves_them_out():
    opened = td.load(Path(__file__).with_name("saved") / "fit-format-2.tdkit")
    fit = td.fit(subscribers(count=300), order="age")
    assert opened.audit.excess_ends == fit.audit.excess_ends > 0
    assert opened.evaluate("wait").value == pytest.approx(fit.evaluate("wait").value)

"""A log gives the same steps however it was written, or is refused with the rows named."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import tdkit as td

# Episode 1 ends after earning 1, 2 and 4. Episode 2 earns 3 and is cut off on reaching NA.
LOG = pd.DataFrame(
    {
        "episode": [1, 1, 1, 2],
        "step": [8, 9, 10, 1],
        "state": ["010", "NA", "10", "010"],
        "reward": [1, 2, 4, 3],
        "next_state": ["NA", "10", None, "NA"],
        "terminated": [False, False, True, False],
    }
)
VALUES = {"010": 8, "10": 4, "NA": 6}


def values(log, **options):
    table = td.fit(log, lam=0, **options).table
    return dict(zip(table.iloc[:, 0], table.td.round(9), strict=True))


@pytest.fixture
def csv(tmp_path):
    def written(log):
        log.to_csv(tmp_path / "log.csv", index=False)
        return tmp_path / "log.csv"

    return written


@pytest.mark.parametrize("form", ["pandas", "polars", "arrow", "csv.gz", "parquet", "jsonl"])
def test_every_form_of_a_shuffled_log(tmp_path, form):
    log, path = LOG.iloc[[2, 3, 0, 1]].rename(columns=str.upper), tmp_path / f"log.{form}"
    source = {
        "pandas": lambda: log.astype({"STATE": "category"}),
        "polars": lambda: pl.from_pandas(log),
        "arrow": lambda: pa.Table.from_pandas(log),
        "csv.gz": lambda: log.to_csv(path, index=False) or path,
        "parquet": lambda: log.to_parquet(path) or path,
        "jsonl": lambda: log.to_json(path, orient="records", lines=True) or path,
    }[form]()
    assert values(source) == VALUES


def test_ranges_made_by_pandas_are_states():
    log = LOG.assign(state=pd.cut(LOG.reward, [0, 2, 4])).drop(columns="next_state")
    assert values(log) == {"(0, 2]": 7, "(2, 4]": 4}


def test_interleaved_episodes_without_an_order_keep_file_order():
    assert values(LOG.iloc[[0, 3, 1, 2]].drop(columns="step")) == VALUES


@pytest.mark.parametrize(
    "times",
    [
        ["-2.5", "-1", "1e1"],
        [str(2**60 + i) for i in range(3)],
        ["2023-12-31", "2024-01-09", "2024-01-10"],
        ["2024-01-01T12:00:00+05:00", "2024-01-01T08:00:00Z", "2024-01-01 04:00:00-05:00"],
        ["2023/12/31", "2024/1/9", "2024/1/10"],
        ["2023-12", "2024-09", "2024-10"],
        ["31/12/2023", "2/1/2024", "1/2/2024"],
        ["12/31/23", "1/2/24", "2/1/24"],
        ["01.01.2024", "01.02.2024", "01.03.2024"],
        ["Dec 31, 2023", "2 January 2024", "Thursday, February 1st, 2024"],
        ["31-Dec-23", "02-Jan-24", "01-Feb-24"],
        ["Dec 2023", "Jan 2024", "February 2024"],
        ["1/13/2024 12:05 AM", "1/13/2024 9:00 AM", "1/13/2024 1:00:30 PM"],
        ["9:30", "10:15", "23:00"],
        list(pd.to_datetime([1, 2, 3], unit="ns")),
        list(pd.period_range("2024-09", periods=3, freq="M")),
        list(pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo")),
    ],
)
def test_order_by_numbers_dates_and_times(times):
    assert values(LOG.assign(step=[*times, times[0]]).iloc[::-1]) == VALUES


def test_long_shuffled_episodes_ordered_by_two_columns():
    step = np.arange(900) % 300
    log = pd.DataFrame({"episode": np.arange(900) // 300, "state": step, "reward": step})
    log = log.assign(day=step // 24, hour=step % 24).sample(frac=1, random_state=0)
    steps = td.fit(log, order=["day", "hour"], ends="terminal", lam=0).steps
    np.testing.assert_array_equal(steps.state, step)


@pytest.mark.parametrize("saved", [False, True])
def test_a_next_state_with_gaps_still_matches_whole_numbers(csv, saved):
    log = LOG.assign(state=[9, 10, 2, 9], next_state=[10, 2, np.nan, 10])
    found = values(csv(log) if saved else log)
    label = str if saved else int
    assert list(found.items()) == [(label(2), 4), (label(9), 8), (label(10), 6)]


@pytest.mark.parametrize(
    "terminated",
    [
        "Reward = 4",
        "reward > 3.5",
        "step >= 10",
        "state = '10'",
        "reward * 2 > step - 3 AND episode IN (1, 7)",
        "step BETWEEN 10 AND 99 -- the last",
        "next_state IS NULL",
        "terminated AND true",
        "terminated = true",
        "state LIKE '1%'",
        "length(state) = 2 AND reward > episode + 2",
        "step > reward AND step::INTEGER = 10",
    ],
)
def test_conditions_work_on_cells_of_text(csv, terminated):
    assert values(csv(LOG), terminated=terminated) == VALUES


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("(SELECT true)", "no subquery"),
        ("EXISTS (FROM 'log.csv')", "no subquery"),
        ("true; SELECT 1", "one SQL expression"),
        ("true FROM 'log.csv'", "one SQL expression"),
        ("true UNION SELECT true", "one SQL expression"),
        ("lag(reward) OVER () > 1", "no window"),
        ("sum(reward + 0) > 1", "not a column or a condition"),
        ("rewrd > 1", "Did you mean 'reward'"),
        ("reward >", "syntax error"),
        ("reward + 1", "not true or false"),
        ("state > 3", "state is used as a number, but holds NA"),
        ("reward > 9", "keeps no row"),
    ],
)
def test_a_condition_is_only_an_expression(csv, where, message):
    with pytest.raises(td.InputError, match=message):
        td.fit(csv(LOG), where=where)


def test_a_removed_row_cuts_its_episode_and_joins_nothing():
    log = pd.DataFrame({"episode": 1, "state": list("ABCB"), "reward": [1, np.nan, 2, 4]})
    fit = td.fit(log, ends="terminal", where="reward IS NOT NULL", lam=0)
    np.testing.assert_allclose(fit.table.td, [5, 4, 6])
    np.testing.assert_allclose(fit.table.mc, [np.nan, 4, 6])
    assert (fit.steps.opens.tolist(), fit.audit.removed) == ([True, False], 1)


def test_a_cut_off_last_row_is_only_a_successor():
    log = pd.DataFrame({"episode": 1, "state": list("AAA"), "reward": [1, 1, None]})
    fit = td.fit(log, ends="truncated", gamma=0.5, lam=0)
    assert fit.table.td.tolist() == pytest.approx([2])
    assert (fit.audit.steps, fit.audit.successor_only, fit.audit.cut_off) == (2, 1, 1)


def test_truncation_keeps_the_bootstrap_and_termination_wins():
    log = LOG.assign(truncated=[False, False, True, True])
    assert values(log) == VALUES
    assert values(LOG.drop(columns="terminated"), ends="terminal")["010"] == 5
    marked = log.drop(columns="terminated").assign(truncated=[0, 0, 0, 1])
    assert values(marked, ends="terminal") == VALUES


def test_the_audit_counts_a_successor_that_is_never_a_state():
    fit = td.fit(LOG.assign(next_state=["NA", "10", "over", "new"]), lam=0)
    audit = fit.audit
    assert (audit.rows, audit.episodes, audit.ended, audit.cut_off) == (4, 2, 1, 1)
    assert (audit.states, audit.thin_states, audit.unseen_successors) == (3, 3, 1)
    assert fit.table.state.tolist() == ["010", "10", "NA", "new"]
    assert np.isnan(fit.table.value.iloc[-1])


def test_episodes_are_grouped_by_cluster():
    log = pd.DataFrame({"episode": [1, 2, 3], "state": 0, "reward": [1, 2, 3], "site": list("bab")})
    steps = td.fit(log, ends="terminal", cluster="site", lam=0).steps
    assert (steps.reward.tolist(), steps.cluster.tolist()) == ([2, 1, 3], [0, 1, 1])


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"reward": [1, None, 4, None]}, {}, "data row 2: reward is missing.*data row 4"),
        ({"reward": ["1", "two", "4", "3"]}, {}, "data row 2: reward is 'two'"),
        ({"reward": [1, 2, np.inf, 3]}, {}, "data row 3: reward is 'inf'"),
        ({"state": ["010", "NA", "10", None]}, {}, "data row 4: state is missing"),
        ({"episode": [1, None, 1, 2]}, {}, "data row 2: episode is missing"),
        ({"step": [8, 9, None, 1]}, {}, "data row 3: step is missing"),
        ({"action": ["a", None, "a", "a"]}, {}, "data row 2: action is missing"),
        ({"action": 0, "action_prob": [1, 0, 1, 1]}, {}, "data row 2: action_prob is '0'"),
        ({"step": [8, 9, 8, 1]}, {}, "data rows 1, 3: the order is tied"),
        ({"step": ["8", "9", "late", "1"]}, {}, "data row 3: step is 'late'"),
        ({"step": ["1/2/2024", "2/1/2024", "3/3/2024", "1/1/2024"]}, {}, "row 1.*ambiguous"),
        ({"step": [8, 10, 9, 1]}, {}, "data row 2: it comes after the termination in data row 3"),
        ({"next_state": ["NA", "010", None, "NA"]}, {}, "data row 2: next_state contradicts"),
        ({"terminated": [0, 2, 1, 0]}, {}, "data row 2: terminated is '2'"),
        ({"cluster": [1, 2, 1, 1]}, {}, "data row 2.*different cluster"),
        (
            {"terminated": False, "next_state": ["NA", "10", "010", "NA"]},
            {},
            r"no end can be reached from state='010'.*data rows 1, 2, 3, 4.*gamma.*horizon",
        ),
        ({}, {"bins": [5]}, "data row 2: state is 'NA'"),
        ({}, {"bins": {"state": [2, 1]}}, "edges that increase"),
        ({}, {"bins": {"age": 3}}, "no column 'age'"),
        ({}, {"next_state": ["next_state", "step"]}, "a column for each"),
        ({}, {"action": "state"}, "named twice"),
        ({}, {"action_prob": "reward"}, "needs action"),
        ({}, {"state": 3}, "state must be"),
        ({}, {"ends": "end"}, "ends must be"),
        ({}, {"lam": "best"}, "lam must be"),
        ({}, {"gamma": 2}, "gamma must be"),
        ({}, {"horizon": 0}, "horizon must be"),
    ],
)
def test_an_unsound_log_is_refused(changes, options, message):
    with pytest.raises(td.InputError, match=message):
        td.fit(LOG.assign(**changes), **options)


def test_a_log_needs_rows_and_must_say_how_episodes_end(csv):
    with pytest.raises(td.InputError, match="does not say how its episodes end"):
        td.fit(LOG.drop(columns="terminated"))
    with pytest.raises(td.InputError, match="has no rows"):
        td.fit(csv(LOG.iloc[:0]))


@pytest.mark.skipif("TDKIT_SHARED" not in os.environ, reason="needs the baseball log")
def test_baseball_matches_the_reference_in_any_row_order():
    data = Path(os.environ["TDKIT_SHARED"], "data")
    if not data.is_dir():
        pytest.skip("needs the baseball log")
    options = {
        "episode": ["game_id", "inn_ct", "bat_home_id"],
        "order": "event_id",
        "state": ["bases", "outs_ct"],
        "next_state": ["new_bases", "new_outs"],
        "reward": "runs_scored",
        "terminated": "new_outs = 3",
    }
    fit = td.fit(data / "retrosheet_2016.csv.gz", **options)
    reference = pd.read_csv(data / "retrosheet_2016_reference.csv", dtype={"bases": str})
    assert (fit.audit.rows, fit.audit.episodes, fit.audit.cut_off) == (190_713, 43_420, 194)
    found = fit.table.iloc[fit.state_indices(reference)]
    np.testing.assert_allclose(found.td, reference.td, rtol=0, atol=1e-6)
    np.testing.assert_allclose(found.mc, reference.mc_complete, rtol=0, atol=1e-6)
    np.testing.assert_allclose(found.td_stderr, reference.td_se, rtol=0.15)
    plays = pd.read_csv(data / "retrosheet_2016.csv.gz", dtype=str).sample(frac=1, random_state=0)
    assert_frame_equal(td.fit(plays, **options).table, fit.table)


def test_spaces_around_cells_and_the_case_of_the_header_do_not_matter(csv):
    path = csv(LOG.rename(columns=str.upper))
    lines = path.read_text().splitlines()
    lines[1::2] = [f" {line.replace(',', ' , ')} " for line in lines[1::2]]
    path.write_text("\n".join(lines))
    for terminated in None, "next_state IS NULL", "state = '10'", "step = 10":
        fit = td.fit(path, terminated=terminated, lam=0)
        assert_frame_equal(fit.table, td.fit(LOG, lam=0).table)


def test_an_empty_list_leaves_out_a_single_column():
    log = LOG.assign(action="a", action_prob=7, where=False)
    assert values(log, action_prob=[], where=[]) == values(LOG)


def test_a_next_state_that_fits_no_bin_is_refused_unless_the_episode_ended():
    log = LOG.assign(state=[1, 2, 3, 1], next_state=["2", "3", "END", "2"])
    assert td.fit(log, bins=[2]).audit.steps == 4
    with pytest.raises(td.InputError, match="data row 4: next_state is 'oops'"):
        td.fit(log.assign(next_state=["2", "3", "END", "oops"]), bins=[2])


def test_a_horizon_that_could_never_be_worked_out_is_refused():
    with pytest.raises(td.InputError, match="horizon must be at most 1,000,000"):
        td.fit(LOG, horizon=10**12)

"""What a fit does with new rows, with its own log, and with a saved file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import tdkit as td
from tdkit.io.archives import read_archive, write_archive

SAVED = Path(__file__).parent / "saved" / "fit-format-1.tdkit"

# Episode 1 goes from A to B and ends. Episode 2 is cut off at B, so its last row is no step.
LOG = pd.DataFrame(
    {
        "episode": [1, 2, 1, 2],
        "step": [1, 0, 0, 1],
        "state": list("BAAB"),
        "reward": [4, 3, 1, 9],
        "terminated": [1, 0, 0, 0],
        "note": ["007", "x", "y", "z"],
    },
    index=list("wxyz"),
)


def generated():
    """Two steps an episode. The second pays its action, plus 10 on the plan named 010."""
    row = np.arange(240)
    plan, action = np.where(row // 2 % 3, "010", "NA"), row // 6 % 2
    reward = row % 2 * (action + 10 * (plan == "010"))
    columns = {"plan": plan, "age": 20 + row % 2 * 30.5, "action": action, "reward": reward}
    return pd.DataFrame({"episode": row // 2} | columns)


def fitted():
    return td.fit(generated(), state=["plan", "age"], bins={"age": [40]}, ends="terminal")


def test_annotate_keeps_the_rows_and_columns_of_the_log(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    for source, expected in (LOG, LOG), (tmp_path / "log.csv", LOG.reset_index(drop=True)):
        fit = td.fit(source, gamma=0.5, lam=0)
        a, b = fit.table.value
        rows = fit.annotate()
        assert_frame_equal(rows[LOG.columns], expected)
        assert_allclose(rows.value, [b, a, a, b])
        assert_allclose(rows.next_value, [0, b, b, np.nan])
        assert_allclose(rows.td_error, [4 - b, 3 + b / 2 - a, 1 + b / 2 - a, np.nan])


def test_a_horizon_leaves_the_successor_one_step_fewer():
    assert_allclose(td.fit(LOG, horizon=1, lam=0).annotate().next_value, [0, 0, 0, np.nan])


def test_a_changed_file_is_annotated_only_when_asked_for(tmp_path):
    path = tmp_path / "log.csv"
    LOG.to_csv(path, index=False)
    fit = td.fit(path, lam=0)
    LOG.assign(state=list("ACCA")).to_csv(path, index=False)
    with pytest.raises(td.InputError, match="has changed since"):
        fit.annotate()
    assert_allclose(fit.annotate(path).value, fit.table.value[0] * np.array([1, np.nan, np.nan, 1]))


def test_columns_named_like_results_are_kept():
    fit = td.fit(LOG.rename(columns={"state": "value"}), state="value", lam=0)
    assert fit.table.value_log.tolist() == ["A", "B"]
    assert fit.annotate().value_log.tolist() == list("BAAB")
    assert_array_equal(fit.predict(fit.table), fit.table.value)
    assert_array_equal(fit.predict({"value": ["A", "B"]}), fit.table.value)


def test_predict_uses_the_same_bins_and_leaves_unseen_states_missing():
    fit = fitted()
    assert fit.table.age.tolist() == ["(-inf, 40)", "[40, inf)"] * 2
    rows = pd.DataFrame({"PLAN": ["NA", "010", "10", None, "NA"], "age": [40, -5, 40, 40, None]})
    assert fit.state_indices(rows).tolist() == [3, 0, -1, -1, -1]
    assert_array_equal(fit.predict(rows), [*fit.table.value[[3, 0]], np.nan, np.nan, np.nan])
    assert fit.state_indices(fit.table).tolist() == [0, 1, 2, 3]
    assert fit.action_indices({"action": ["1", "0.0", "2"]}).tolist() == [1, 0, -1]
    assert len(fit.predict(rows.iloc[:0])) == 0


def test_a_count_of_bins_gives_equal_shares():
    log = pd.DataFrame({"episode": range(12), "state": np.arange(12) ** 2, "reward": 1})
    table = td.fit(log, bins=3, ends="terminal", lam=0).table
    assert table.state.tolist() == ["(-inf, 16)", "[16, 64)", "[64, inf)"]
    assert table.visits.tolist() == [4, 4, 4]


def test_a_saved_fit_opens_whole(tmp_path):
    fit = fitted()
    fit.save(tmp_path / "fit")
    td.load(tmp_path / "fit").save(tmp_path / "again")
    opened = td.load(tmp_path / "again")
    assert_frame_equal(opened.table, fit.table, check_exact=True)
    assert_frame_equal(opened.action_table, fit.action_table, check_exact=True)
    assert (opened.audit, opened.validation, opened.lam) == (fit.audit, fit.validation, fit.lam)
    assert_frame_equal(opened.annotate(generated()), fit.annotate())
    better, again = fit.improve(), opened.improve()
    assert_frame_equal(again.policy, better.policy)
    assert opened.evaluate(again.policy).value == fit.evaluate(better.policy).value
    with pytest.raises(td.InputError, match="does not hold its log"):
        opened.annotate()


def test_a_fit_saved_in_format_1_still_opens():
    fit = td.load(SAVED)
    assert_allclose(fit.table.td, [10.5, 10.5, 0.5, 0.5])
    assert fit.predict({"plan": "NA", "age": 99}) == pytest.approx([0.5], abs=0.1)
    assert_allclose(fit.estimation.states["td"], fit.table.td)


@pytest.mark.parametrize("name", ["state", "action", "reached", "offsets", "cluster"])
def test_a_saved_fit_with_an_index_out_of_range_is_refused(tmp_path, name):
    archive = read_archive(SAVED)
    archive.arrays[f"steps/{name}"][-1] = 1000
    write_archive(tmp_path / "fit", archive)
    with pytest.raises(td.InputError, match="is damaged"):
        td.load(tmp_path / "fit")

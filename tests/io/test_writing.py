import csv

import duckdb
import numpy as np
import pandas as pd
import pytest

import tdkit as td
from tdkit.io.writing import write_table


def cells(path, delimiter=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".TSV", "\t")])
def test_labels_stay_text_and_numbers_stay_exact(tmp_path, suffix, delimiter):
    labels = ["=1+1", "@sum", "+a", " -b", "-1.5", "010", 'a,"b"\tc\r\né']
    values = [-1 / 3, -1e-300, 0.1, 2.0, 1e22, -np.inf, 5.0]
    path = tmp_path / f"table{suffix}"
    write_table(pd.DataFrame({"=state": labels, "value": values}), path)
    header, *rows = cells(path, delimiter)
    assert header == ["'=state", "value"]
    assert [row[0] for row in rows] == [f"'{label}" for label in labels[:4]] + labels[4:]
    assert [float(row[1]) for row in rows] == values


def test_parquet_keeps_types_and_needs_no_guard(tmp_path):
    frame = pd.DataFrame(
        {
            "state": ["=a", (1, 2)],
            "action": pd.Series([-3, None], dtype=object),
            "value": [np.nan, 0.5],
        }
    )
    write_table(frame, tmp_path / "t.parquet")
    rows = duckdb.read_parquet(str(tmp_path / "t.parquet")).fetchall()
    assert rows == [("=a", -3, None), ("(1, 2)", None, 0.5)]


def test_a_named_index_is_kept_and_whole_numbers_stay_whole(tmp_path):
    index = pd.Index(["a", "b"], name="method")
    write_table(pd.DataFrame({"n": [2, None]}, index, dtype=object), tmp_path / "t.csv")
    assert cells(tmp_path / "t.csv") == [["method", "n"], ["a", "2"], ["b", ""]]


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(td.InputError, match=r"\.csv, \.tsv, \.parquet, not '\.xlsx'"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "t.csv"
    path.write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(td.InputError, match="No space left"):
        write_table(pd.DataFrame({"a": [1]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]

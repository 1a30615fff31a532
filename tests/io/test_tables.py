"""The table reader gives the same rows for every form of a table, or says why it cannot."""

import gzip
import os
import signal
import threading

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tdkit import InputError
from tdkit.io import delimited
from tdkit.io.tables import open_table

CLEAN = "state,reward\n010,1.5\nNA,-2\n#é,1000\n"
ROWS = [("010", 1.5), ("NA", -2), ("#é", 1000)]
COLUMNS = {"state": ["010", "NA", "#é"], "reward": [1.5, -2, 1000]}


def rows(source, state="state"):
    with open_table(source, [state, "reward"]) as table:
        (reward,) = table.numbers("reward")
        table.refuse(f"{reward} IS NULL", "reward", "it must be a number")
        return table.relation.project(f"{table.key(state)}, {reward}").fetchall()


@pytest.fixture
def write(tmp_path):
    def written(content, name="log.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return written


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("state,reward", '"STATE",Reward'),
        "\nReward by state, 2024\nstate,all,of,them\n\n" + CLEAN,
        'state,reward,note\n010,1.5,"a, ""b""\nc"\nNA,-2,\n"#é",1e3,\n',
    ],
)
def test_a_text_file_reads_the_same_however_it_was_saved(write, monkeypatch, text, large):
    if large:
        monkeypatch.setattr(delimited, "_MOST_TIDIED_BYTES", 0)
    assert rows(write(text)) == ROWS


@pytest.mark.parametrize("text", [CLEAN.replace("\n", "\r\n", 2), CLEAN.replace("\n", "\n \t\n")])
def test_traces_of_editing_by_hand_do_not_matter(write, text):
    assert rows(write(text)) == ROWS


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.jsonl.gz", "t.csv.gz", "t.TSV"])
def test_every_file_format(tmp_path, name):
    frame, path = pd.DataFrame(COLUMNS), tmp_path / name
    if "parquet" in name:
        frame.to_parquet(path)
    elif "json" in name:
        frame.to_json(path, orient="records", lines=True)
    else:
        frame.to_csv(path, sep="\t")
    assert rows(path) == rows(str(path)) == ROWS


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda c: pd.DataFrame(c).set_index("state"),
    ],
)
def test_every_frame(frame):
    assert rows(frame(COLUMNS)) == ROWS


def test_a_glob_stacks_files_in_order_and_by_column_name(write, tmp_path):
    write("Reward;State;extra\n1000;#é;x\n", "c.csv")
    write("state,reward\n010,1.5\n", "a.csv")
    write("title\nstate,reward\nNA,-2\n", "b.csv")
    assert rows(tmp_path / "*.csv") == ROWS
    write("state\nlost\n", "d.csv")
    with pytest.raises(InputError, match=r"d\.csv has no column 'reward'"):
        rows(tmp_path / "*.csv")


def test_a_json_key_that_appears_late_is_not_missed(write):
    path = write('{"state": 1}\n' * 30_000 + '{"state": "x", "reward": 2}\n', "log.jsonl")
    with open_table(path, ["reward"]) as table:
        assert table.relation.aggregate("count(*), max(reward)").fetchall() == [(30_001, "2")]


@pytest.mark.parametrize("name", ["it's [1].csv", "a*.csv", "reward=7/log.csv"])
def test_names_and_paths_stay_text(write, monkeypatch, name):
    monkeypatch.setattr(delimited, "_MOST_TIDIED_BYTES", 0)
    write("state,reward\ndecoy,0\n", "ab.csv")
    path = write(CLEAN.replace("state", '"x"" {0} FROM t --\'"'), name)
    assert rows(path, state="x\" {0} FROM t --'") == ROWS


def test_an_exact_name_picks_between_columns_that_differ_in_case(write, tmp_path):
    frame = pd.DataFrame({"Reward": [7, 7, 7], **COLUMNS})
    frame.to_parquet(tmp_path / "log.parquet")
    for source in frame, tmp_path / "log.parquet", write(frame.to_csv()):
        assert rows(source) == ROWS


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "log.csv", "is empty"),
        ("state,rewrd\na,1\n", "log.csv", "no column 'reward'.*Did you mean 'rewrd'"),
        ("state,reward,reward\na,1,2\n", "log.csv", "more than one column"),
        ("state,Reward,REWARD\na,1,2\n", "log.csv", "more than one column"),
        (CLEAN + "a,1,2\n", "log.csv", "Line: 5.*a,1,2.*Found: 3"),
        (CLEAN + "a\n", "log.csv", "Line: 5.*Found: 1"),
        (CLEAN + '"a,1\nb,2\n', "log.csv", "unterminated quote"),
        (CLEAN + CLEAN, "log.csv", "row 4: reward is 'reward'"),
        ("state;reward\na;1,234\n", "log.csv", "row 1: reward is '1,234'"),
        ("state;reward\na;0,5\nb;1.234\n", "log.csv", r"row 2: reward is '1\.234'"),
        (CLEAN.encode("latin-1"), "log.csv", "not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "log.csv.gz", "cannot read"),
        (CLEAN, "log.parquet", "cannot read"),
        ('{"state": 1, "reward": 1}\n{"state"', "log.jsonl", "Malformed JSON"),
        ('{"state": 1, "reward": 1}\n{"State": 1}', "log.jsonl", "spelt two ways"),
        (CLEAN, "log.xlsx", "save the sheet as CSV"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(write, content, name, message):
    with pytest.raises(InputError, match=message):
        rows(write(content, name))


def test_a_long_gzip_file_that_was_cut_short_is_refused(write):
    whole = gzip.compress(("state,reward\n" + "".join(f"{i},1\n" for i in range(50_000))).encode())
    for length in range(len(whole) // 2, len(whole) // 2 + 8):
        with pytest.raises(InputError, match="cannot read"):
            rows(write(whole[:length], "log.csv.gz"))


def test_flags_are_read_strictly(write):
    with open_table(write("end\nTrue\nno\n1\n0.0\n2\nmaybe\n"), ["end"]) as table:
        flags = [flag for (flag,) in table.relation.project(table.flag("end")).fetchall()]
    assert flags == [True, False, True, False, None, None]


def test_ctrl_c_during_a_query_is_a_keyboard_interrupt():
    def interrupted():
        timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
        with open_table(pd.DataFrame(COLUMNS), []) as table:
            timer.start()
            table.connection.execute(
                "CREATE TABLE t AS SELECT max(hash(range)) FROM range(1e9::INT)"
            )
            timer.join()

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted()
    finally:
        signal.signal(signal.SIGINT, usual)


def test_what_is_not_a_table_is_refused():
    with pytest.raises(InputError, match="not a list"):
        rows([1, 2])

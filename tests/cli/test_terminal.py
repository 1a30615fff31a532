"""The command at a prompt: completion, and narrow terminals."""

import pytest

from tdkit.methods.catalogue import METHODS


@pytest.fixture
def offers(tdkit, monkeypatch):
    """What bash is told to offer, when Tab follows a line."""

    def complete(line):
        monkeypatch.setenv("_TDKIT_COMPLETE", "complete_bash")
        monkeypatch.setenv("COMP_WORDS", f"tdkit {line}")
        monkeypatch.setenv("COMP_CWORD", str(len(line.split(" "))))
        return sorted(tdkit("").out.split())

    return complete


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("t", ["tasks", "train"]),
        ("train cl", ["cliff"]),
        ("solve random", ["random-walk", "random-walk-19"]),
        ("train cliff --alp", ["--alpha"]),
        ("train cliff ", sorted(METHODS)),
        ("compare cliff sarsa q", ["q-learning"]),
        ("reproduce cond", ["conditioning"]),
    ],
)
def test_tab_completes(offers, line, expected):
    assert offers(line) == expected


def test_a_narrow_terminal_cuts_no_command_short(tdkit, monkeypatch):
    monkeypatch.setenv("COLUMNS", "52")
    usage, *lines = tdkit("--help").out.splitlines()
    assert "--install-completion" in "".join(lines)
    assert [line for line in (usage, *lines) if len(line) > 52 or line.endswith("...")] == [usage]


def test_a_study_keeps_a_task_that_is_named_like_its_files(tdkit, tmp_path):
    table = "state,action,next_state,probability,reward\na,go,b,1,1\n"
    (tmp_path / "runs.csv").write_text(table)
    assert tdkit("compare runs.csv --runs 2 --episodes 2 --out .").status == 2
    assert (tmp_path / "runs.csv").read_text() == table

"""Every form that a task can take."""

import subprocess
import sys

import pandas as pd
import pytest

from tdkit import MDP, InputError
from tdkit.tasks import Environment, load

TABLE = "state,action,next_state,probability,reward\na,go,b,1,2\n"
MODULE = """
import gymnasium as gym
from tdkit import MDP

model = MDP.from_grid("SFG")
env = gym.make("Blackjack-v1")
make_model = lambda: model
make_env = lambda: gym.make("Blackjack-v1")
needs_size = lambda size: model
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_tasks.py").write_text(MODULE)
    yield tmp_path
    sys.modules.pop("own_tasks", None)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("model", MDP), ("make_model", MDP), ("env", Environment), ("make_env", Environment)],
)
def test_a_name_in_a_module_of_the_current_folder(folder, name, kind):
    assert isinstance(load(f"own_tasks:{name}"), kind)


@pytest.mark.parametrize("name", ["lake.txt", "lake", "level.1"])
def test_a_map_file(folder, name):
    (folder / name).write_bytes(b"\xef\xbb\xbfSF\r\nHG\r\n")
    assert load(name).grid.cells == load(folder / name).grid.cells == ("SF", "HG")
    assert load(name).name == name


@pytest.mark.parametrize("name", ["moves.csv", "moves.txt"])
def test_a_table_file_or_frame(folder, name):
    (folder / name).write_text(TABLE)
    for task in name, "moves.*", pd.read_csv(name):
        assert load(task).state_labels == ("a", "b")


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("clif", "Did you mean 'cliff'"),
        ("frozenlake-v1", "Did you mean 'FrozenLake-v1'"),
        ("Taxi-v99", "Did you mean 'Taxi-v4'"),
        ("Taxi-v3", "retired Taxi-v3.*Taxi-v4"),
        ("CliffWalking-v0", "retired.*CliffWalking-v1"),
        ("", "unknown task"),
        ("no such thing", "unknown task"),
        ("a:b:c", "unknown task"),
        ("absent.csv", "absent.csv: there is no such file"),
        ("absent.txt", "absent.txt: there is no such file"),
        ("./", "it is a folder"),
        ("absent_module:task", "cannot import absent_module"),
        ("own_tasks:modle", "Did you mean 'model'"),
        ("own_tasks:needs_size", "no arguments.*size"),
        ("own_tasks:__name__", "not text"),
        (None, "not None"),
        (lambda: 3, "not 3"),
    ],
)
def test_what_is_not_a_task_is_explained(folder, task, message):
    with pytest.raises(InputError, match=message):
        load(task)


def test_a_built_in_task_loads_no_heavy_package():
    code = "import sys; from tdkit import tasks; tasks.load('cliff'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"gymnasium", "pandas", "duckdb", "scipy", "numba"}

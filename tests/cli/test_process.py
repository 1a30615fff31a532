"""What only a real process shows: its imports, signals and pipes."""

import json
import os
import subprocess
import sys

import pytest

# Sends Ctrl-C from within the environment, so that the test waits on no clock.
INTERRUPTING = """
import itertools, os, signal
import gymnasium as gym

steps = itertools.count()

class Interrupting(gym.Wrapper):
    def step(self, action):
        if next(steps) == 2000:
            os.kill(os.getpid(), signal.SIGINT)
        return super().step(action)

def make():
    return Interrupting(gym.make("FrozenLake-v1"))
"""


def python(line, **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | how
    return subprocess.run([sys.executable, *line.split()], timeout=300, **how)


@pytest.mark.parametrize(
    ("line", "expected", "unwanted"),
    [
        ("--help", "compare", {"numpy", "numba"}),
        ("train --help", "--first-visit", {"numpy", "numba"}),
        ("tasks", "random-walk", {"numba", "pandas", "matplotlib"}),
        ("train cliff --episodes 100", "gamma 1", {"pandas", "matplotlib", "duckdb", "jinja2"}),
    ],
)
def test_a_command_loads_only_what_it_needs(line, expected, unwanted):
    done = python(f"-X importtime -m tdkit {line}")
    loaded = {row.split("|")[-1].strip().split(".")[0] for row in done.stderr.splitlines()}
    assert expected in done.stdout
    assert "typer" in loaded
    assert not loaded & unwanted


def test_ctrl_c_prints_and_saves_what_was_learned(tmp_path):
    (tmp_path / "lake.py").write_text(INTERRUPTING)
    done = python("-m tdkit train lake:make q-learning --steps 1e9 --save run.td", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (130, "Wrote run.td\n")
    assert "Interrupted" in done.stdout
    assert "Greedy policy" in done.stdout
    assert (tmp_path / "run.td").stat().st_size


def test_ctrl_c_keeps_the_finished_runs_of_a_study(tmp_path):
    (tmp_path / "lake.py").write_text(INTERRUPTING)
    line = "-m tdkit compare lake:make q-learning --runs 10000 --steps 200 --json"
    done = python(line, cwd=tmp_path)
    record = json.loads(done.stdout)
    assert (done.returncode, record["interrupted"]) == (130, True)
    assert 0 < record["summary"][0]["runs"] < 10_000


def test_a_closed_pipe_is_quiet_and_loses_no_file(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = python("-m tdkit solve cliff --export v.csv", stdout=writing, cwd=tmp_path)
    os.close(writing)
    assert done.stderr == ""
    assert (tmp_path / "v.csv").read_text().startswith("state,value,action\n")


def test_arrows_survive_a_narrow_encoding():
    done = python("-m tdkit solve cliff", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "S↑" in done.stdout

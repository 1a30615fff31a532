import dataclasses
import enum
import errno
import io
import json
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import tdkit as td
from tdkit.experiments import training

SAVED = Path(__file__).with_name("saved")
FIXED = {"alpha": 0.1, "epsilon": 0.1}
EVERY_METHOD = {
    "td": td.TD(alpha=0.1),
    "td-offline": td.TD(alpha=0.01, lam=0.8, offline=True),
    "monte-carlo": td.MonteCarlo(alpha=0.1, first_visit=True),
    "lambda-return": td.LambdaReturn(alpha=0.1, lam=0.8),
    "sarsa": td.Sarsa(lam=0.9, trace="dutch", **FIXED),
    "expected-sarsa": td.ExpectedSarsa(n=4, **FIXED),
    "q-learning": td.QLearning(),
    "replay": td.QLearning(replay=3, **FIXED),
    "double-q-learning": td.DoubleQLearning(**FIXED),
    "monte-carlo-control": td.MonteCarloControl(**FIXED),
    "dyna-q": td.DynaQ(planning=3, **FIXED),
    "actor-critic": td.ActorCritic(lam=0.5),
}


def reopened(result, tmp_path, **arguments):
    result.save(tmp_path / "saved.td")
    return td.load(tmp_path / "saved.td", **arguments)


def assert_same(one, other):
    for member in "v", "q", "policy", "returns", "lengths", "td_errors", "steps", "truncations":
        np.testing.assert_array_equal(getattr(one, member), getattr(other, member))


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_a_resumed_run_equals_an_unbroken_one(name, tmp_path):
    unbroken = td.train("FrozenLake-v1", EVERY_METHOD[name], steps=3000, seed=1)
    first = td.train("FrozenLake-v1", EVERY_METHOD[name], steps=1237, seed=1)
    loaded = reopened(first, tmp_path)
    assert_same(loaded, first)
    assert_same(loaded.resume(steps=1763), unbroken)


@pytest.mark.parametrize("name", EVERY_METHOD)
def test_files_of_format_1_open_whole_and_go_on(name):
    """Each was saved after 1,237 steps of FrozenLake-v1, with seed 1."""
    old = td.load(SAVED / "format-1" / f"{name}.td")
    expected = json.loads((SAVED / "format-1" / "values.json").read_text())[name]
    assert old.steps == 1237
    np.testing.assert_array_equal(old.v, expected["saved"])
    np.testing.assert_allclose(old.resume(steps=500).v, expected["after 500 more"], atol=1e-12)


WITH_FEATURES = {
    "tiles": ("mountain-car", td.Sarsa(lam=0.9, **FIXED), td.TileCoding(4, 4)),
    "lstd": ("boyan", td.LSTD(lam=0.5), None),
    "gradient-td": ("baird", td.GradientTD(0.005, 0.3, 0.01), None),
}


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_runs_with_features_resume_exactly_and_their_files_of_format_1_go_on(name, tmp_path):
    task, method, features = WITH_FEATURES[name]
    first, unbroken = (
        td.train(task, method, steps=steps, seed=1, features=features) for steps in (1237, 3000)
    )
    resumed = reopened(first, tmp_path).resume(steps=1763)
    assert_same(resumed, unbroken)
    np.testing.assert_array_equal(resumed.weights, unbroken.weights)
    old = td.load(SAVED / "format-1" / f"{name}.td")
    np.testing.assert_allclose(old.resume(steps=1763).weights, unbroken.weights, atol=1e-9)


def test_a_run_that_merges_loops_resumes_exactly_and_its_file_of_format_2_goes_on(tmp_path):
    first, unbroken = (td.train("FrozenLake-v1", gamma=1, steps=n, seed=1) for n in (4237, 9000))
    assert_same(reopened(first, tmp_path).resume(steps=4763), unbroken)
    old = td.load(SAVED / "format-2" / "merging.td")
    assert old.method.merge_loops
    np.testing.assert_allclose(old.resume(steps=4763).q, unbroken.q, atol=1e-12)


def test_an_undiscounted_run_of_format_1_keeps_its_rule():
    old = td.load(SAVED / "format-1" / "undiscounted.td")
    method = td.QLearning(curious=False, merge_loops=False)
    plain = td.train("FrozenLake-v1", method, gamma=1, steps=9000, seed=1)
    np.testing.assert_allclose(old.resume(steps=4763).q, plain.q, atol=1e-12)


@pytest.mark.parametrize("wild", [-7, 10**9])
def test_a_graph_of_free_steps_is_checked_before_a_kernel_walks_it(wild, tmp_path):
    good = SAVED / "format-2" / "merging.td"
    in_edges = [f"edges.{name}" for name in ("state", "pair", "next_state", "next_out", "next_in")]
    in_edges += ["edges.even", "edges.odd"]
    others = ["pairs.first_out", "nodes.first_in", "nodes.loop", "exits", "guesses"]
    others += ["pairs.root", "headings"]
    for name in *(f"values.{name}" for name in in_edges + others), "rule.graph.tally.edges":
        bad = rewritten(good, tmp_path / "bad.td", filling(f"state/learner.{name}.npy", wild))
        with pytest.raises(td.InputError, match="contradict"):
            td.load(bad)


def test_a_uniform_policy_is_not_replaced_by_the_tasks_own(tmp_path):
    run = td.train("baird", td.LSTD(), steps=100, policy="uniform")
    layout = reopened(run, tmp_path, task="baird").setup.layout
    assert layout.policy is None
    assert not layout.off_policy


def test_an_agent_of_format_1_opens_whole():
    agent = td.load(SAVED / "format-1" / "agent.td")
    assert agent.states == ["start", (1, b"x"), frozenset({2})]
    np.testing.assert_array_equal(agent.q, [[0, 0.5], [1, 0], [0, 0]])


def test_a_schedule_goes_on_from_where_it_was(tmp_path):
    method = td.QLearning(alpha=0.5, epsilon=td.Linear(1, 0, over=10))
    loaded = reopened(td.train("cliff", method, steps=4), tmp_path)
    assert loaded.method == method
    assert_same(loaded.resume(steps=2), td.train("cliff", method, steps=6))


def test_policies_and_starting_values_are_kept(tmp_path):
    rng = np.random.default_rng(0)
    policy, behaviour = rng.dirichlet([5] * 4, size=(2, 16))
    arguments = {"policy": policy, "behaviour": behaviour, "initial": rng.random(16), "limit": 7}
    loaded = reopened(td.train("FrozenLake-v1", td.TD(0.1), steps=500, **arguments), tmp_path)
    unbroken = td.train("FrozenLake-v1", td.TD(0.1), steps=1000, **arguments)
    assert_same(loaded.resume(steps=500), unbroken)


class Mood(enum.Enum):
    CALM = 1


@dataclasses.dataclass(frozen=True)
class Place:
    x: int


def test_labels_are_kept_whatever_their_type(tmp_path):
    def outcomes(state, action):
        return [(0.5, (Mood.CALM, Place(1)), float(action == "=go"), False), (0.5, "010", 0, True)]

    run = td.train(td.MDP.from_function("010", ["wait", "=go"], outcomes), steps=5000)
    loaded = reopened(run, tmp_path)
    assert loaded.act("010") == loaded.act((Mood.CALM, Place(1))) == "=go"
    assert loaded.gap == run.gap


def test_an_agent_goes_on_as_it_would_have(tmp_path):
    def play(agent, steps):
        for t in steps:
            state, next_state = (Place(k % 300) if k % 2 else (k % 7, "a") for k in (t, t + 1))
            action = agent.act(state, mask=[1, t % 2, 1])
            agent.update(state, action, t % 5 - action, next_state, truncated=t % 50 == 49)
        return agent

    agent = play(td.Agent(EVERY_METHOD["expected-sarsa"], None, 3), range(333))
    loaded = reopened(agent, tmp_path)
    np.testing.assert_array_equal(play(loaded, range(333, 900)).q, play(agent, range(333, 900)).q)
    assert loaded.states == agent.states


def test_states_that_could_not_be_found_again_are_refused(tmp_path):
    agent = td.Agent(EVERY_METHOD["expected-sarsa"], None, 2)
    agent.act(object())
    with pytest.raises(td.InputError, match="repr does not identify"):
        agent.save(tmp_path / "agent.td")


def test_a_stepped_run_resumes_by_id_or_with_its_environment(tmp_path):
    method = td.QLearning(**FIXED)
    run = td.train("Blackjack-v1", method, steps=300)
    assert reopened(run, tmp_path).resume(steps=100).steps == 400

    env = gym.make("Blackjack-v1", sab=False)
    run = td.train(env, method, steps=300)
    loaded = reopened(run, tmp_path)
    assert loaded.act((14, 10, 0)) == run.act((14, 10, 0))
    with pytest.raises(td.InputError, match=r"td.load\(path, task="):
        loaded.resume(steps=100)
    assert reopened(run, tmp_path, task=env).resume(steps=100).steps == 400
    with pytest.raises(td.InputError, match="a different one"):
        reopened(run, tmp_path, task="cliff")


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def filling(target, value):
    def change(member, data):
        if member != target:
            return data
        np.save(buffer := io.BytesIO(), np.full_like(np.load(io.BytesIO(data)), value))
        return buffer.getvalue()

    return change


def test_foreign_newer_and_damaged_files_are_refused_by_name(tmp_path):
    good = SAVED / "format-1" / "q-learning.td"
    np.savez(tmp_path / "foreign.npz", q=np.zeros(3))
    (tmp_path / "short.td").write_bytes(good.read_bytes()[:-200])
    rewritten(
        good, tmp_path / "new.td", lambda _, data: data.replace(b'"version": 1', b'"version": 99')
    )
    for name, cause in {
        "foreign.npz": "not a file saved by tdkit",
        "short.td": "is damaged",
        "new.td": "newer tdkit, in format 99",
        "absent.td": "No such file",
    }.items():
        with pytest.raises(td.InputError, match=f"{name}.*{cause}"):
            td.load(tmp_path / name)


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    good, rng = SAVED / "format-1" / "q-learning.td", np.random.default_rng(0)
    expected, refusals = td.load(good), 0
    for _ in range(100):
        data = bytearray(good.read_bytes())
        data[rng.integers(len(data))] ^= 1 << rng.integers(8)
        (tmp_path / "bad.td").write_bytes(data)
        try:
            assert_same(td.load(tmp_path / "bad.td"), expected)
        except td.InputError:
            refusals += 1
    assert refusals > 0


@pytest.mark.parametrize("name", ["sarsa", "expected-sarsa", "dyna-q"])
def test_an_index_out_of_range_never_reaches_a_kernel(name, tmp_path):
    good = SAVED / "format-1" / f"{name}.td"
    indices = ("state", "action", "actions", "counts", "leader", "ties", "size", "head")
    indices += ("link", "first", "end", "older", "bin", "visited", "tried", "members")
    with zipfile.ZipFile(good) as file:
        targets = [member for member in file.namelist() if member.split(".")[-2].endswith(indices)]
    if name != "sarsa":  # with traces, ties are listed afresh before each use
        targets.append("state/learner.values.tied.npy")
    assert len(targets) > 6
    for target in targets:
        with pytest.raises(td.InputError, match="damaged"):
            td.load(rewritten(good, tmp_path / "bad.td", filling(target, 10**9)))


def test_a_kill_during_a_save_leaves_the_earlier_file_whole(tmp_path):
    path = tmp_path / "run.td"
    earlier = (SAVED / "format-1" / "q-learning.td").read_bytes()
    path.write_bytes(earlier)
    script = f"""
import os, signal, numpy as np
from tdkit.io.archives import Archive, write_archive
class Fatal(dict):
    def items(self):
        yield from super().items()
        os.kill(os.getpid(), signal.SIGKILL)
write_archive({str(path)!r}, Archive({{}}, Fatal(noise=np.random.random(100_000))))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert path.read_bytes() == earlier


def test_a_long_run_writes_checkpoints_that_resume_exactly(tmp_path, monkeypatch):
    copies, save = [], td.Run.save
    monkeypatch.setattr(training, "CHECKPOINT_EVERY", 0)
    monkeypatch.setattr(
        td.Run, "save", lambda run, path: (save(run, path), copies.append(td.load(path)))
    )
    run = td.train("FrozenLake-v1", steps=50_000, save=tmp_path / "run.td")
    assert 0 < copies[0].steps < copies[-1].steps == 50_000
    assert_same(copies[0].resume(steps=50_000 - copies[0].steps), run)


def test_a_path_that_cannot_be_written_is_found_first(tmp_path):
    with pytest.raises(td.InputError, match="cannot write"):
        td.train("cliff", steps=10**15, save=tmp_path)


def test_a_full_disk_loses_neither_the_old_file_nor_the_new_run(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "saved.td"
    td.train("cliff", steps=10, save=path)
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(td.InputError, match="No space left") as caught:
        td.train("cliff", steps=20, save=path)
    assert (td.load(path).steps, caught.value.run.steps) == (10, 20)
    assert list(tmp_path.iterdir()) == [path]

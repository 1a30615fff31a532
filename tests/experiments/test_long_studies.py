"""Studies that are stopped, kept, and worked by other processes."""

import os
import pickle
import signal
import socket
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tdkit as td
from tdkit.experiments import clusters, dealing, processes
from tdkit.experiments.dealing import Dealer
from tdkit.experiments.identity import fingerprint
from tdkit.experiments.shares import Plan

METHODS = {"slow": td.QLearning(0.1, 0.1), "fast": td.QLearning(0.5, 0.1)}


def study(task="cliff", methods=METHODS, **arguments):
    return td.compare(task, methods, **{"runs": 40, "episodes": 20} | arguments)


def assert_same(one, other):
    assert list(one.returns) == list(other.returns)
    for name in one.returns:
        assert_array_equal(one.returns[name], other.returns[name])
        assert_array_equal(one.totals(name), other.totals(name))
        assert_array_equal(one.gaps.get(name), other.gaps.get(name))


@pytest.fixture
def worked(monkeypatch):
    """The runs of each batch that this process works. No figures are drawn."""
    counts, work = [], Plan.work

    def counted(*arguments):
        results = work(*arguments)
        counts.append(sum(result.runs for result in results))
        return results

    monkeypatch.setattr(Plan, "work", counted)
    monkeypatch.setattr(td.Study, "write", lambda study, folder: None, raising=False)
    return counts


def after_batches(patch, count, action):
    """Make every batch one run, and call `action` when `count` of them are in."""
    settle, calls = Dealer.settle, iter(range(1, 10**6))

    def settled(dealer, batch, results):
        settle(dealer, batch, results)
        if next(calls) == count:
            action(dealer)

    patch.setattr(Dealer, "settle", settled)
    patch.setattr(dealing, "GROWTH", 0)


def test_a_rerun_has_the_runs_that_a_longer_study_would_add():
    short = pickle.loads(pickle.dumps(study(runs=5)))
    again = short.rerun(["fast"], 3)
    assert list(again.returns) == ["fast"]
    assert_array_equal(again.returns["fast"], study(runs=8).returns["fast"][5:])


def test_a_study_goes_on_after_ctrl_c(tmp_path, worked, monkeypatch):
    def interrupt(dealer):
        os.kill(os.getpid(), signal.SIGINT)
        dealer.over.wait()

    whole = study(runs=400)
    worked.clear()
    with monkeypatch.context() as patch:
        after_batches(patch, 10, interrupt)
        with pytest.warns(UserWarning, match="Ctrl-C"):
            part = study(runs=400, out=tmp_path)
    assert part.interrupted
    for name, returns in part.returns.items():
        assert_array_equal(returns, whole.returns[name][: len(returns)])
    worked.clear()
    assert_same(study(runs=400, out=tmp_path), whole)
    assert 0 < sum(worked) <= 790


def test_ctrl_c_does_not_wait_for_a_hand_that_cannot_stop(monkeypatch):
    released, first, returned = threading.Event(), threading.Lock(), []

    def compiling(*arguments):
        if first.acquire(blocking=False):
            os.kill(os.getpid(), signal.SIGINT)
        returned.append(released.wait(30))
        return []

    monkeypatch.setattr(Plan, "work", compiling)
    with pytest.raises(KeyboardInterrupt):
        study()
    assert not returned
    released.set()


def test_a_study_goes_on_when_its_runs_cannot_be_kept(tmp_path):
    (tmp_path / "kept-runs").write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="no longer kept on disk"):
        study = td.compare("cliff", td.Sarsa(0.1, 0.1), runs=3, episodes=5, out=tmp_path)
    assert study.returns["SARSA"].shape == (3, 5)


def test_only_missing_runs_are_worked(tmp_path, worked):
    expected = study(runs=50)
    study(out=tmp_path)
    (kept,) = (tmp_path / "kept-runs").iterdir()
    (kept / "stranger.npz").write_bytes(b"PK\x03\x04 cut short")
    worked.clear()
    assert_same(study(runs=50, out=tmp_path), expected)
    assert len(study(runs=7, out=tmp_path).returns["fast"]) == 7
    assert sum(worked) == 20
    assert (kept / "stranger.npz").exists()


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"gamma": 0.9},
        {"episodes": 21},
        {"limit": 50},
        {"initial": 1.0},
        {"task": td.MDP.from_grid("SHG")},
        {"methods": dict.fromkeys(METHODS, td.QLearning(0.5, 0.2))},
    ],
)
def test_other_settings_are_never_mixed_in(tmp_path, worked, change):
    same = {"task": td.MDP.from_grid("SFG"), "out": tmp_path}
    study(**same)
    study(**same | change)
    assert sum(worked) == 160


def test_a_fingerprint_follows_code_and_all_that_it_uses():
    def printed(cost="1", table="[1, 2]", sign="+"):
        names = {"np": np, "td": td, "__name__": "mine"}
        source = f"""if True:
            TABLE = np.array({table})
            def cost(): return {cost}
            class Mine(td.Rule):
                def update(self, values, step): return TABLE[0] {sign} cost()
        """
        exec(source, names)
        return fingerprint(names["Mine"]())

    assert printed() == printed()
    assert len({printed(), printed(cost="2"), printed(table="[1, 3]"), printed(sign="-")}) == 4


def test_an_environment_object_is_not_reused(tmp_path, worked):
    for _ in range(2):
        with pytest.warns(UserWarning, match="afresh"):
            study(gym.make("Blackjack-v1"), runs=2, out=tmp_path)
    assert sum(worked) == 8


def test_processes_give_the_same_numbers(monkeypatch):
    task, parent, work = lambda: gym.make("Blackjack-v1"), threading.Event(), Plan.work
    expected = study(task, runs=4)

    def held_back(*arguments):
        assert parent.wait(120)
        return work(*arguments)

    monkeypatch.setattr(processes, "PATIENCE", 0)
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(Plan, "work", held_back)
    after_batches(monkeypatch, 3, lambda dealer: parent.set())
    assert_same(study(task, runs=4), expected)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    settings["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **settings) as local, local.get_client() as client:
        yield client


def test_a_killed_worker_loses_nothing_and_repeats_nothing(client, monkeypatch):
    expected, killed = study(), []
    victim = min(client.run(os.getpid).values())

    def kill(dealer):
        os.kill(victim, signal.SIGKILL)
        killed.append(dealer.left)

    after_batches(monkeypatch, 10, kill)
    assert_same(study(client=client), expected)
    assert killed[0] > 0


def test_a_users_own_code_runs_on_a_cluster(client):
    class Halving(td.Rule):
        share: float = 0.5

        def update(self, values, step):
            delta = step.reward - values.get(step.state, step.action)
            values.add(step.state, step.action, self.share * delta)
            return delta

    task = td.Simulator(lambda rng: 0, lambda s, a, rng: (0, a + rng.normal(), True), 1, 2)
    arguments = task, {"mine": Halving(share=0.25)}
    assert_same(study(*arguments, runs=1, client=client), study(*arguments, runs=1))


def test_cluster_faults_are_named(monkeypatch):
    pytest.importorskip("distributed")
    with pytest.raises(td.InputError, match="client must be"):
        study(client="a cluster")
    monkeypatch.setattr(clusters, "CONNECTING", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(td.InputError, match="cannot reach"):
            clusters.connected(f"tcp://127.0.0.1:{deaf.getsockname()[1]}").__enter__()
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(td.InputError, match=r"tdkit\[cluster\]"):
        study(client=object())


def test_every_output_is_checked_before_any_run(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(td.InputError, match=r"report\.html"):
        td.compare("cliff", runs=2, episodes=2, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]

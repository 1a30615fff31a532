"""`train` and its `Run`."""

import math
import os
import re
import signal
import threading

import numpy as np
import pytest

import tdkit as td

METHOD = td.QLearning(0.5, 0.1)
ENDLESS = td.MDP.from_outcomes([[[(1.0, 0, 1.0, False)]]], gamma=0.5)
COIN = td.MDP.from_outcomes([[[(0.5, 0, 0.0, True), (0.5, 0, 1.0, True)]]])


def test_the_records_of_a_worked_run():
    chain = td.MDP.from_outcomes([[[(1.0, 1, 3.0, False)]], [[(1.0, 0, 4.0, True)]]], gamma=0.5)
    run = td.train(chain, td.QLearning(1, 0), steps=5)
    assert (run.steps, run.episodes, run.truncations, run.gamma) == (5, 2, 0, 0.5)
    assert (run.returns.tolist(), run.lengths.tolist()) == ([7, 7], [2, 2])
    assert run.td_errors == pytest.approx([math.sqrt(12.5), math.sqrt(2)])
    assert (run.v.tolist(), run.gap) == ([5, 4], 0)
    assert run.error == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize(("terminated", "value"), [(False, 6), (True, 1)])
def test_a_limit_keeps_the_bootstrap_unless_the_step_also_terminates(terminated, value):
    task = td.MDP.from_outcomes([[[(1.0, 1, 1.0, terminated)]], [[(1.0, 1, 0.0, True)]]])
    run = td.train(task, td.QLearning(1, 0), episodes=1, limit=1, gamma=0.5, initial=[[0], [10]])
    assert (run.v[0], run.truncations) == (value, not terminated)


def test_gap_is_the_exact_loss_of_the_greedy_policy():
    run = td.train("cliff", td.ExpectedSarsa(0.5, 0.1), episodes=500)
    assert run.gap == pytest.approx(2)
    assert run.score(5).mean == -15


def test_a_policy_that_never_ends_has_an_infinite_gap_and_a_truncated_score():
    run = td.train("cliff", METHOD, steps=1, limit=50)
    assert run.gap == math.inf
    assert run.score(3).truncations == 3


def test_error_leaves_out_states_that_cannot_be_visited():
    task = td.MDP.from_outcomes([[[(1.0, 1, 4.0, True)]], [], [[(1.0, 1, 100.0, True)]]])
    assert td.train(task, METHOD, episodes=1).error == pytest.approx(2)


def test_score_is_fresh_repeatable_and_learns_nothing():
    run = td.train(COIN, METHOD, episodes=400)
    before, score = run.q.copy(), run.score(400)
    assert score == run.score(400) != run.score(400, seed=1)
    assert score.mean != run.returns.mean()
    assert score.high - score.low == pytest.approx(2 * 1.966 * 0.5 / 20, rel=0.02)
    assert score.low < 0.5 < score.high
    np.testing.assert_array_equal(run.q, before)


def test_labels_come_through():
    def outcomes(state, action):
        return [(1.0, "fed", 1.0 if action == "eat" else 0.0, state == "fed")]

    def actions(state):
        return ["wait", "eat"] if state == "hungry" else ["sleep"]

    run = td.train(td.MDP.from_function("hungry", actions, outcomes), METHOD, episodes=200)
    assert run.table[["state", "action"]].values.tolist() == [["hungry", "eat"], ["fed", "sleep"]]
    assert (run.act("hungry"), run.act("hungry", mask=[1, 0, 0])) == ("eat", "wait")
    assert run.q[1, :2].tolist() == [-math.inf] * 2
    with pytest.raises(td.InputError, match="thirsty"):
        run.act("thirsty")


def test_act_never_gives_an_action_that_the_model_forbids():
    task = td.MDP.from_outcomes([[[], [(1.0, 0, -1.0, True)]]])
    assert td.train(task, METHOD, episodes=5).act(0, mask=[1, 1]) == 1


@pytest.mark.parametrize("state", [-1, 48, "a"])
def test_act_refuses_a_state_that_is_not_there(state):
    with pytest.raises(td.InputError, match="state"):
        td.train("cliff", METHOD, steps=1).act(state)


def test_changing_a_runs_arrays_does_not_change_how_it_resumes():
    run = td.train("cliff", METHOD, episodes=5)
    run.q[:], run.v[:], run.returns[:] = 0, 0, 0
    longer, unbroken = run.resume(5), td.train("cliff", METHOD, episodes=10)
    np.testing.assert_array_equal(longer.q, unbroken.q)
    np.testing.assert_array_equal(longer.returns, unbroken.returns)


def test_a_long_runs_records_are_bounded_means_of_its_episodes():
    first = td.train(COIN, METHOD, episodes=100_000)
    run = first.resume(650_001)
    assert (first.bin_size, run.episodes) == (1, 750_001)
    assert len(run.returns) == math.ceil(750_001 / run.bin_size) <= 100_000
    means = first.returns.reshape(-1, run.bin_size).mean(axis=1)
    np.testing.assert_allclose(run.returns[: len(means)], means)
    assert (run.lengths == 1).all()


def test_a_continuing_task_is_cut_at_the_cap():
    run = td.train(ENDLESS, METHOD, episodes=2)
    assert (run.lengths.tolist(), run.truncations) == ([100_000] * 2, 2)
    assert run.v[0] == pytest.approx(2)


@pytest.mark.parametrize("method", [td.LambdaReturn(0.1, 0.5), td.TD(0.1, offline=True)], ids=repr)
def test_a_method_that_waits_for_the_end_refuses_a_task_with_no_end_and_no_limit(method):
    with pytest.raises(td.InputError, match="end"):
        td.train(ENDLESS, method, steps=1000)


def test_divergence_names_the_step_and_the_cause():
    with pytest.raises(td.DivergenceError, match=r"step [\d,]+.*accumulating") as caught:
        td.train("random-walk-19", td.TD(1, lam=1), episodes=1000)
    step = int(re.search(r"step ([\d,]+)", str(caught.value))[1].replace(",", ""))
    with pytest.raises(td.DivergenceError, match=f"step {step:,}\\."):
        td.train("random-walk-19", td.TD(1, lam=1), steps=step)
    assert td.train("random-walk-19", td.TD(1, lam=1), steps=step // 2).steps == step // 2


def test_divergence_in_the_last_update_is_not_returned_as_a_result():
    method = td.TD(1, lam=1, offline=True)
    with pytest.raises(td.DivergenceError):
        td.train(ENDLESS, method, episodes=1, limit=100_000)


@pytest.mark.parametrize("scale", [1e-200, 1e12, 1e200])
def test_the_units_of_reward_are_not_mistaken_for_divergence(scale):
    task = td.MDP.from_outcomes([[[(1.0, 0, scale, False)]]], gamma=0.999)
    run = td.train(task, td.QLearning(1, 0), episodes=1)
    assert run.v[0] / scale == pytest.approx(1000)


def test_ctrl_c_keeps_a_compiled_run_that_can_be_resumed():
    td.train("cliff", METHOD, steps=1)  # so that the signal does not land in the compiler
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.warns(td.Interrupted):
            run = td.train("cliff", METHOD, steps=10**13)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, usual)
    assert run.interrupted
    unbroken = td.train("cliff", METHOD, steps=run.steps + 100)
    np.testing.assert_array_equal(run.resume(steps=100).returns, unbroken.returns)


@pytest.mark.parametrize("entry", [td.train, td.compare])
@pytest.mark.parametrize(
    ("task", "method", "arguments", "cause"),
    [
        ("cliff", METHOD, {"episodes": 1, "steps": 1}, "episodes or steps"),
        ("cliff", METHOD, {"episodes": 0}, "episodes"),
        ("cliff", METHOD, {"steps": 2.5}, "steps"),
        ("cliff", METHOD, {"steps": True}, "steps"),
        ("cliff", METHOD, {"gamma": 1.01}, "gamma"),
        ("cliff", METHOD, {"gamma": math.nan}, "gamma"),
        ("cliff", METHOD, {"limit": 0}, "limit"),
        ("cliff", METHOD, {"limit": 10**30}, "limit"),
        ("cliff", METHOD, {"seed": -1}, "seed"),
        ("cliff", METHOD, {"initial": math.inf}, "initial"),
        ("cliff", METHOD, {"initial": "high"}, "initial"),
        ("cliff", METHOD, {"initial": np.zeros(48)}, r"initial.*\(48, 4\)"),
        ("cliff", METHOD, {"policy": "uniform"}, "policy"),
        ("cliff", METHOD, {"behaviour": "uniform"}, "behaviour"),
        ("cliff", "no-such", {}, "no-such"),
        ("cliff", 3, {}, "method"),
        ("no-such", METHOD, {}, "no-such"),
        ("cliff", td.TD(), {"policy": np.full(48, 4)}, "policy"),
        ("cliff", td.TD(), {"policy": np.full((48, 4), 0.3)}, "policy"),
        ("cliff", td.TD(), {"behaviour": np.zeros(48, int)}, "behaviour never takes"),
        ("cliff", td.TD(lam=0.5, trace="dutch"), {"behaviour": "uniform"}, "dutch"),
        (ENDLESS, METHOD, {"gamma": 1}, "never ends"),
        (ENDLESS, td.MonteCarlo(), {}, "episodes that end"),
        (ENDLESS, td.MonteCarloControl(), {}, "episodes that end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_refused_by_name(entry, task, method, arguments, cause):
    with pytest.raises(td.InputError, match=cause):
        entry(task, method, **arguments)

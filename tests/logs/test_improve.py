"""`Fit.improve` against the true values of small worlds."""

import numpy as np
import pandas as pd
import pytest
from logs.decision_worlds import WORLDS, World, corridor, followed, lake

import tdkit as td
from tdkit.io.writing import write_table


def test_the_policy_is_no_worse_and_low_does_not_overstate_it():
    no_worse, held = [], []
    for seed, world in enumerate(WORLDS.values()):
        for epsilon, episodes in [(1, 20), (1, 200), (0.5, 20), (0.1, 20), (0.1, 500)]:
            logging = world.near_optimal(epsilon)
            result = world.fit(logging, episodes, seed).improve()
            truth = world.value(followed(result.policy, logging))
            no_worse.append(truth >= world.value(logging) - 1e-6)
            held.append(result.low <= truth + 1e-6)
    assert np.mean(no_worse) >= 0.95
    assert np.mean(held) >= 0.95


def test_a_log_that_seldom_finds_a_reward_leads_to_no_worse_a_policy():
    world = lake(gamma=0.99, limit=200)
    for seed, logging in enumerate([world.near_optimal(1), world.habitual(0.6, 0)] * 2):
        policy = followed(world.fit(logging, 20, seed).improve().policy, logging)
        assert world.value(policy) >= world.value(logging) - 1e-9


def test_a_log_with_nothing_to_go_by_says_to_carry_on(tmp_path):
    log = pd.DataFrame({"episode": range(40), "state": "a", "action": ["x", "y"] * 20, "reward": 1})
    fit = td.fit(log, ends="terminal")
    result = fit.improve()
    assert result.policy.to_dict("list") == {"state": [], "action": []}
    assert (result.value, result.low, result.changed_states) == (1, result.logged_low, 0)
    assert "Carry on as logged" in str(result)
    write_table(result.policy, tmp_path / "policy.csv")
    for policy in result.policy, tmp_path / "policy.csv":
        assert fit.evaluate(policy).low == result.logged_low


def test_plenty_of_data_gives_the_optimum_and_says_so():
    world = WORLDS["noisy rewards"]
    logging = world.near_optimal(1)
    result = world.fit(logging, 5000, 0).improve()
    truth = world.value(followed(result.policy, logging))
    assert truth == pytest.approx(world.q()[0].max(), rel=0.02)
    assert result.logged_high < result.low < truth


def test_luck_is_not_reported_as_gain():
    # Every policy is worth 0, but the best of 20 noisy means looks good.
    world = World(np.tile([0.0, 1.0], (1, 20, 1)), np.zeros((1, 20, 2)), noise=1.0)
    fits = [world.fit(np.full((1, 20), 0.05), 400, seed) for seed in range(12)]
    results = [fit.improve() for fit in fits]
    again = [fit.evaluate(result.policy) for fit, result in zip(fits, results, strict=True)]
    direct = np.array([evaluation.table.value[0] for evaluation in again])
    assert direct[[len(result.policy) > 0 for result in results]].mean() > 0.3
    assert max(result.low for result in results) < 0
    assert abs(np.mean([evaluation.value for evaluation in again])) < 0.2
    assert abs(np.mean([result.value for result in results])) < 0.2


@pytest.mark.parametrize("options", [{}, {"gamma": 0.999}, {"horizon": 200}])
def test_the_policy_leaves_a_loop_that_the_log_mostly_stays_in(options):
    world = corridor(4, cost=0.0, prize=1.0, **options)
    logging = np.tile([0.1, 0.8, 0.1], (4, 1))
    policy = followed(world.fit(logging, 60, 0).improve().policy, logging)
    assert world.value(policy) >= world.value(logging) - 1e-6


def test_the_policy_is_in_the_users_own_terms():
    log = pd.DataFrame({"plan": ["010", "NA"] * 100, "offer": ["no", "no", "yes", "yes"] * 50})
    log["reward"] = (log.plan == "010") == (log.offer == "yes")
    log = log.assign(episode=log.index, region="north", reward=log.reward.astype(float))
    fit = td.fit(log, state=["region", "plan"], action="offer", ends="terminal", lam=0)
    result = fit.improve()
    expected = {"region": ["north"] * 2, "plan": ["010", "NA"], "offer": ["yes", "no"]}
    assert result.policy.to_dict("list") == expected
    assert (result.value, result.logged_value) == pytest.approx((1, 0.5))
    assert fit.evaluate(result.policy).value == pytest.approx(1)
    assert fit.evaluate({("north", "010"): "no", ("north", "NA"): "yes"}).value == 0


def test_one_episode_gives_a_policy_but_no_value():
    log = pd.DataFrame({"episode": 0, "state": [0, 1], "action": [1, 0], "reward": 1.0})
    result = td.fit(log, ends="terminal", lam=0).improve()
    assert list(result.policy.action) == [1, 0]
    assert np.isnan([result.value, result.low, result.high]).all()


def test_a_policy_with_labels_like_formulas_reads_back_from_csv(tmp_path):
    log = pd.DataFrame({"episode": range(200), "state": "=a", "action": ["+10%", "@x"] * 100})
    fit = td.fit(log.assign(reward=[1.0, 0.0] * 100), ends="terminal")
    write_table(fit.improve().policy, tmp_path / "policy.csv")
    assert fit.evaluate(tmp_path / "policy.csv").value == pytest.approx(1)

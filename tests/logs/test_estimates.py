"""The estimates of `td.fit`, against slow literal versions and against known truths."""

import numpy as np
import pandas as pd
import pytest

import tdkit as td


def frame(episodes):
    """From episodes of (state, action, reward, next_state), with None for a termination."""
    rows = [
        (number, state, action, reward, state if reached is None else reached, reached is None)
        for number, steps in enumerate(episodes)
        for state, action, reward, reached in steps
    ]
    names = ["episode", "state", "action", "reward", "next_state", "terminated"]
    return pd.DataFrame(rows, columns=names)


def random_episodes(seed, count=40, states=6, cut=0.4):
    rng, episodes = np.random.default_rng(seed), []
    for _ in range(count):
        path = rng.integers(states, size=rng.integers(2, 9)).tolist()
        path[-1] = path[-1] if rng.random() < cut else None
        episodes.append([(s, rng.integers(2), rng.normal(), t) for s, t in zip(path, path[1:])])  # noqa: B905, RUF007
    return episodes


def lambda_return(steps, worth, gamma, lam, horizon):
    """The weighted sum of n-step returns. `worth(state, steps_left)` values what follows them."""
    steps = steps[:horizon]
    total = 0.0
    for n in range(1, len(steps) + 1):
        reached = steps[n - 1][3]
        ahead = 0.0 if reached is None else worth(reached, horizon and horizon - n)
        n_step = sum(gamma**k * steps[k][2] for k in range(n)) + gamma**n * ahead
        total += lam ** (n - 1) * (1 if n == len(steps) else 1 - lam) * n_step
    return total


def literal(episodes, gamma, lam, horizon):
    """Mean lambda-returns by state and by pair, at the values that reproduce themselves."""
    tails = [steps[t:] for steps in episodes for t in range(len(steps))]
    states, actions = (np.array([tail[0][k] for tail in tails]) for k in (0, 1))
    by_horizon = [np.zeros(states.max() + 1)]
    for length in range(1, (horizon or 150) + 1):

        def worth(state, left):
            return by_horizon[-1 if left is None else left][state]

        returns = [lambda_return(tail, worth, gamma, lam, horizon and length) for tail in tails]
        by_horizon.append(pd.Series(returns).groupby(states).mean().to_numpy())
    return by_horizon[-1], pd.Series(returns).groupby([states, actions]).mean().to_numpy()


@pytest.mark.parametrize("lam", [0, 0.6, 1])
@pytest.mark.parametrize(("gamma", "horizon"), [(1, None), (0.8, None), (1, 3), (0.9, 1)])
def test_values_are_the_batch_fixed_point(gamma, horizon, lam):
    episodes = random_episodes(0, count=25, cut=0.2)
    fit = td.fit(frame(episodes), gamma=gamma, horizon=horizon, lam=lam)
    v, q = literal(episodes, gamma, lam, horizon)
    np.testing.assert_allclose(fit.table.value, v, atol=1e-8)
    np.testing.assert_allclose(fit.action_table.value, q, atol=1e-8)


def test_example_6_4():
    episodes = [[("A", 0, 0, "B"), ("B", 0, 0, None)], [("B", 0, 0, None)]]
    table = td.fit(frame(episodes + 6 * [[("B", 0, 1, None)]])).table
    assert table.td.tolist() == pytest.approx([0.75, 0.75], abs=1e-12)
    assert table.mc.tolist() == [0, 0.75]


def test_monte_carlo_uses_only_complete_returns():
    log = frame([[(0, 0, 1, 1), (1, 0, 2, 2), (2, 0, 4, 0)], [(0, 0, 8, 1), (1, 0, 16, None)]])
    np.testing.assert_array_equal(td.fit(log).table.mc, [24, 16, np.nan])
    np.testing.assert_array_equal(td.fit(log, horizon=2).table.mc, [13.5, 11, np.nan])


@pytest.mark.parametrize(("lam", "horizon"), [(0, None), (0.5, None), (1, None), (0.5, 8)])
def test_standard_errors_match_the_spread_over_fresh_logs(lam, horizon):
    # 60 logs of 150 episodes share no state, so one fit values each as if it were alone.
    logs = td.simulate("random-walk", episodes=60 * 150, limit=10).eval("log = episode // 150")
    keys = {"state": ["log", "state"], "next_state": ["log", "next_state"]}
    by_state = td.fit(logs, **keys, lam=lam, horizon=horizon).table.groupby("state")
    claimed, spread = by_state["stderr"].mean(), by_state["value"].std()
    assert claimed.sum() / spread.sum() == pytest.approx(1, abs=0.2)  # 60 logs pin it to 9%


def test_intervals_cover_the_truth_with_200_cut_episodes():
    rng = np.random.default_rng(0)
    P = rng.dirichlet(np.full(41, 0.1), size=(41, 1))
    mdp = td.MDP.from_arrays(P, rng.normal(size=(41, 1)), [40], gamma=0.9)
    truth, covered = td.evaluate(mdp, "uniform").v, []
    for seed in range(25):
        table = td.fit(td.simulate(mdp, episodes=200, seed=seed, limit=6), gamma=0.9).table.dropna()
        covered.append(
            ((table.low <= truth[table.state]) & (truth[table.state] <= table.high)).mean()
        )
    assert 0.9 <= np.mean(covered) < 0.995


def test_copies_within_a_cluster_do_not_narrow_the_interval():
    log = td.simulate("random-walk", episodes=300)
    copies = pd.concat(log.assign(copy=k) for k in range(9))
    once = td.fit(log, lam=0).table.stderr
    clustered = td.fit(copies, episode=["episode", "copy"], cluster="episode", lam=0).table.stderr
    unclustered = td.fit(copies, episode=["episode", "copy"], lam=0).table.stderr
    np.testing.assert_allclose(clustered, once, rtol=0.02)
    np.testing.assert_allclose(unclustered, once / 3, rtol=0.1)


@pytest.mark.parametrize("reward", [0, 5])
@pytest.mark.parametrize("episodes", [1, 3, 20])
def test_identical_outcomes_still_get_an_interval(reward, episodes):
    (row,) = td.fit(frame(episodes * [[(0, 0, reward, None)]])).table.itertuples()
    assert row.value == pytest.approx(reward)
    assert row.high - row.low > max(reward, 1) / episodes**1.5


def test_a_state_that_hides_something_is_valued_by_its_returns():
    """Both doors lead to one hall, but only those who came by the front are paid in the end."""
    rng = np.random.default_rng(0)
    episodes = [
        [(door, 0, 0, "hall"), ("hall", 0, (door == "front") + rng.normal(), None)]
        for door in rng.choice(["back", "front"], 4000).tolist()
    ]
    fit = td.fit(frame(episodes))
    table, held_out = fit.table.set_index("state"), fit.validation
    assert table.td["front"] == pytest.approx(0.5, abs=0.06)
    assert table.low["front"] < 1 < table.high["front"] < 1.1
    assert held_out.disagree
    assert held_out.value <= held_out.mc < min(held_out.td, held_out.constant) - 0.03


def test_markov_states_raise_no_alarm_and_do_as_well_as_td():
    fits = [td.fit(td.simulate("random-walk-19", episodes=60, seed=seed)) for seed in range(20)]
    truth = np.linspace(-0.9, 0.9, 19)
    value, plain, mc = (
        np.mean([(fit.table[column] - truth) ** 2 for fit in fits])
        for column in ("value", "td", "mc")
    )
    assert sum(fit.validation.disagree for fit in fits) <= 2
    assert value < 1.15 * plain
    assert value < mc


def test_what_leads_only_to_unseen_states_is_missing():
    fit = td.fit(frame([[("a", 0, 1, None)], [("a", 0, 5, "b"), ("b", 0, 7, "unseen")]]), lam=0)
    values = fit.table.set_index("state").value
    assert values["a"] == 1
    assert np.isnan(values["b"])
    assert fit.estimation.set_aside == 2


def test_a_state_whose_returns_only_bootstrap_from_itself_keeps_its_td_value():
    episodes = [[("a", 0, 1, "b"), ("b", 0, 1, "a")], *(10 * [[("b", 0, 2, None)]])]
    table = td.fit(frame(episodes), lam=1).table
    assert np.isfinite(table[["value", "stderr"]]).all(axis=None)
    assert table.stderr.max() < 5


def test_one_long_episode_is_judged_by_stretches_of_time():
    mdp = td.MDP.from_arrays([[[0.7, 0.3]], [[0.4, 0.6]]], [[1], [-1]], gamma=0.9)
    table = td.fit(td.simulate(mdp, episodes=1, limit=50_000), gamma=0.9).table
    truth = td.evaluate(mdp, "uniform").v
    assert (abs(table.value - truth) < 4 * table.stderr).all()
    assert (table.high - table.low < 0.4).all()


def test_many_states_are_solved_without_a_dense_matrix():
    rng, size = np.random.default_rng(0), 40_000
    state = rng.integers(3000, size=size + 1)
    log = pd.DataFrame({"episode": np.arange(size) // 20, "state": state[:-1], "reward": 1.0})
    table = td.fit(log.assign(next_state=state[1:]), ends="truncated", gamma=0.75, lam=0.5).table
    np.testing.assert_allclose(table[["value", "td"]].dropna(), 4, atol=1e-7)

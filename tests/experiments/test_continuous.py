"""Continuous states through every way of running, and through a saved file."""

import io
import math
import types
import zipfile

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tdkit as td
from tdkit.compiler.foreign import while_unchanged

BOX = gym.spaces.Box(-1.0, 1.0, (2,), np.float64)
TILES, GAMMA, LIMIT, STEPS, SEED = td.TileCoding(4, 3), 0.9, 700, 3000, 3
SETTINGS = {"limit": LIMIT, "seed": SEED, "features": TILES}
WAGE = 1.0


def reset(rng):
    return 0.0, 0.25


def step(state, action, rng):
    """It wanders over the square without repeating itself, and seldom ends."""
    x = (state[0] + 1.0 + 0.3713 * (action + 1) + 0.1 * state[1]) % 2.0 - 1.0
    y = (state[1] + 1.0 + 0.0917 + 0.5 * x) % 2.0 - 1.0
    return (x, y), WAGE * (x - y * action), x > 0.997


WANDER = td.Simulator(reset, step, BOX, 2, gamma=GAMMA)


class Wander(gym.Env):
    observation_space, action_space = BOX, gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.state = reset(None)
        return np.array(self.state), {}

    def step(self, action):
        self.state, reward, terminated = step(self.state, action, None)
        return np.array(self.state), reward, terminated, False, {}


def own_loop(agent):
    state, length, log = reset(None), 0, []
    for _ in range(STEPS):
        action, length = agent.act(state), length + 1
        reached, reward, terminated = step(state, action, None)
        log.append((state, action, reward, reached, terminated, length == LIMIT))
        agent.update(*log[-1])
        state, length = (reset(None), 0) if terminated or length == LIMIT else (reached, length)
    return log


N_STEP, REPLAY = td.ExpectedSarsa(0.1, 0.3, n=300), td.QLearning(0.1, 0.3, replay=2)
MONTE_CARLO, CRITIC = td.MonteCarloControl(0.1, 0.3), td.ActorCritic(0.1, 0.05, 0.7)


@pytest.fixture(scope="module")
def run():
    return td.train(WANDER, N_STEP, steps=STEPS, **SETTINGS)


@pytest.mark.parametrize(
    "method", [N_STEP, MONTE_CARLO, REPLAY, CRITIC, td.DoubleQLearning(0.1, 0.3)], ids=repr
)
def test_compiled_own_and_resumed_loops_agree(method, tmp_path):
    compiled = td.train(WANDER, method, steps=STEPS, **SETTINGS)
    assert compiled.lengths.max() > 300  # so that rows are used again, and memories grow
    assert compiled.truncations < compiled.episodes
    agent = td.Agent(method, BOX, 2, GAMMA, SEED, features=TILES)
    own_loop(agent)
    assert_array_equal(agent.weights, compiled.weights)
    td.train(WANDER, method, steps=1237, **SETTINGS).save(tmp_path / "run.td")
    resumed = td.load(tmp_path / "run.td", task=WANDER).resume(steps=STEPS - 1237)
    assert_array_equal(resumed.weights, compiled.weights)
    assert_array_equal(resumed.td_errors, compiled.td_errors)


@pytest.mark.parametrize("method", [N_STEP, REPLAY], ids=repr)
def test_the_stepped_loop_agrees(method):
    stepped = td.train(Wander(), method, gamma=GAMMA, steps=STEPS, **SETTINGS)
    assert_array_equal(stepped.weights, td.train(WANDER, method, steps=STEPS, **SETTINGS).weights)


@pytest.mark.parametrize("method", [N_STEP, MONTE_CARLO, REPLAY], ids=repr)
def test_no_row_is_reused_while_a_rule_remembers_it(method):
    """A table has no rows to reuse, and bins are a table over rounded states."""

    def cell(point):
        return 5 * math.floor(2.5 * (point[0] + 1)) + math.floor(2.5 * (point[1] + 1))

    binned = td.Agent(method, BOX, 2, GAMMA, features=td.Bins(5))
    table = td.Agent(method, 25, 2, GAMMA)
    for state, action, reward, reached, *ends in own_loop(td.Agent(method, BOX, 2, GAMMA, SEED)):
        binned.update(state, action, reward, reached, *ends)
        table.update(cell(state), action, reward, cell(reached), *ends)
    assert table.q.any()
    assert_allclose(binned.weights, table.q, atol=1e-9)


def test_an_actor_is_not_taught_by_the_odds_of_an_abandoned_state():
    points = np.random.default_rng(0).uniform(-1, 1, (20, 2))
    for length in range(1, 19):
        asked, unasked = (td.Agent(CRITIC, BOX, 2, features=TILES) for _ in range(2))
        for agent in asked, unasked:
            for t in range(length):
                agent.update(points[t], t % 2, 1.0, points[t + 1])
        asked.act(points[length])
        for agent in asked, unasked:
            agent.update(points[0], 0, 1.0, points[19])
        assert_array_equal(asked.probabilities(points[0]), unasked.probabilities(points[0]))


def test_a_run_values_acts_and_scores_as_its_weights_say(run):
    agent = td.Agent(N_STEP, BOX, 2, initial=run.weights, features=TILES)
    state, total, terminated = reset(None), 0.0, False
    for _ in range(LIMIT):
        assert run.value(state) == pytest.approx(agent.value(state))
        assert run.act(state) == agent.act(state, greedy=True)
        assert run.act(state, mask=[0, 1]) == 1
        state, reward, terminated = step(state, run.act(state), None)
        total += reward
        if terminated:
            break
    assert run.score(3).mean == pytest.approx(total)


def test_a_study_takes_features():
    study = td.compare(WANDER, {"it": N_STEP}, runs=12, episodes=3, **SETTINGS)
    alone = td.train(WANDER, N_STEP, episodes=3, **SETTINGS)
    assert_array_equal(study.returns["it"][0], alone.returns)


def test_a_feature_set_may_be_given_as_its_class():
    bare, made = (td.train(WANDER, N_STEP, steps=400, features=f) for f in (td.Bins, td.Bins()))
    assert_array_equal(bare.weights, made.weights)


def quadratic(state):
    return np.array([1.0, state[0], state[1], state[0] * state[1]])


class OwnQ(td.Rule):
    def update(self, values, step):
        target = step.reward + step.discount * values.best(step.next_state)
        delta = target - values.get(step.state, step.action)
        values.add(step.state, step.action, step.alpha * delta)
        return delta


def test_a_users_features_and_rule_work_compiled_and_stepped(tmp_path):
    settings = {"gamma": GAMMA, "steps": 500, "features": quadratic}
    compiled = td.train(WANDER, OwnQ(0.05, 0.3), **settings)
    stepped = td.train(Wander(), td.QLearning(0.05, 0.3), **settings)
    assert_allclose(compiled.weights, stepped.weights, atol=1e-9)
    assert compiled.value((0.5, 0.1)) == pytest.approx(max(quadratic((0.5, 0.1)) @ stepped.weights))
    stepped.save(tmp_path / "run.td")
    with pytest.raises(td.InputError, match="give it again"):
        td.load(tmp_path / "run.td")
    assert_array_equal(td.load(tmp_path / "run.td", features=quadratic).weights, stepped.weights)


def test_a_simulator_uses_the_new_value_of_a_global(run, monkeypatch):
    monkeypatch.setitem(globals(), "WAGE", 2.0)
    assert_allclose(td.train(WANDER, N_STEP, steps=STEPS, **SETTINGS).returns, 2 * run.returns)


def test_globals_are_watched_inside_modules_and_inner_functions(monkeypatch):
    config, builds = types.ModuleType("config"), []
    config.config, config.speed = config, 1
    build = while_unchanged(builds.append)

    def function():
        return config.config.speed, lambda: WAGE

    build(function)
    build(function)
    assert len(builds) == 1
    config.speed = 2
    build(function)
    monkeypatch.setitem(globals(), "WAGE", 2.0)
    build(function)
    assert len(builds) == 3


@pytest.mark.parametrize("bad", [-2, 10**6, 4 * 16])  # the last is one past the final tile
@pytest.mark.parametrize("name", ["features.columns", "features.latest"])
def test_a_damaged_index_in_the_feature_rows_is_refused(name, bad, run, tmp_path):
    bad = 10**7 if name.endswith("latest") and bad > 0 else bad
    run.save(tmp_path / "good.td")
    with (
        zipfile.ZipFile(tmp_path / "good.td") as old,
        zipfile.ZipFile(tmp_path / "bad.td", "w") as new,
    ):
        for member in old.namelist():
            data = old.read(member)
            if member.endswith(f"{name}.npy"):
                array = np.load(io.BytesIO(data))
                array.flat[0] = bad
                np.save(buffer := io.BytesIO(), array)
                data = buffer.getvalue()
            new.writestr(member, data)
    with pytest.raises(td.InputError, match="damaged"):
        td.load(tmp_path / "bad.td")


def test_replay_is_refused_where_its_features_would_not_fit_in_memory():
    with pytest.raises(td.InputError, match="at most 256 may be active, not 441"):
        td.train("mountain-car", td.QLearning(replay=1), features=td.Fourier(20))

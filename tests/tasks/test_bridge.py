"""The bridge gives a model only where the real environment never leaves it."""

import functools
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv

from tdkit import MDP, InputError
from tdkit.tasks import Environment, as_model, load

# The optimal start values at gamma 0.99, from value iteration on Gymnasium's own tables.
TRUE_TABLES = [
    ("FrozenLake-v1", {}, 0.5420259320),
    ("FrozenLake-v1", {"is_slippery": False}, 0.9509900499),
    ("FrozenLake-v1", {"success_rate": 1.0}, 0.9509900499),
    ("FrozenLake-v1", {"success_rate": 0.75}, 0.6778505351),
    ("FrozenLake-v1", {"reward_schedule": (1, -1, -0.01)}, 0.0840518640),
    ("FrozenLake8x8-v1", {}, 0.4146403618),
    ("CliffWalking-v1", {}, -12.2478977001),
    ("CliffWalkingSlippery-v1", {}, -46.3526721817),
    ("Taxi-v4", {}, 6.3274643149),
    ("Taxi-v4", {"is_rainy": True}, 2.2476293236),
]


def outcomes(mdp, state, action):
    pair = state * mdp.n_actions + action
    span = slice(mdp.offsets[pair], mdp.offsets[pair + 1])
    return list(zip(mdp.next_state[span], mdp.reward[span], mdp.terminated[span], strict=True))


def optimal_start_value(mdp, gamma):
    pair = np.repeat(np.arange(mdp.legal.size), np.diff(mdp.offsets))
    v = np.zeros(mdp.n_states)
    for _ in range(2500):
        targets = mdp.reward + gamma * v[mdp.next_state] * ~mdp.terminated
        q = np.bincount(pair, mdp.probability * targets, mdp.legal.size).reshape(mdp.legal.shape)
        v = q.max(axis=1, where=mdp.legal, initial=-np.inf)
    return mdp.start @ v


@pytest.mark.parametrize(("name", "options", "value"), TRUE_TABLES)
def test_the_model_has_the_known_optimum(name, options, value):
    mdp = load(gym.make(name, **options))
    assert optimal_start_value(mdp, 0.99) == pytest.approx(value, abs=1e-6)
    assert mdp.probability.min() > 0


@pytest.mark.parametrize(("name", "options"), [case[:2] for case in TRUE_TABLES])
def test_the_real_environment_never_leaves_the_model(name, options):
    env, rng = gym.make(name, **options), np.random.default_rng(0)
    mdp, (state, info), age = load(env), env.reset(seed=0), 0
    for _ in range(3000):
        assert mdp.reachable[state]
        assert age or mdp.start[state] > 0
        assert (mdp.legal[state] == info.get("action_mask", 1)).all()
        action = rng.choice(np.flatnonzero(mdp.legal[state]))
        next_state, reward, terminated, truncated, info = env.step(action)
        assert (next_state, reward, terminated) in outcomes(mdp, state, action)
        state, age = next_state, age + 1
        assert truncated == (age == mdp.limit)
        if terminated or truncated:
            (state, info), age = env.reset(), 0


def test_the_end_flag_belongs_to_the_transition():
    assert optimal_start_value(load("CliffWalking-v1"), 0.9) == pytest.approx(-7.458134, abs=1e-6)


def test_repeats_keep_their_own_rewards():
    going_up = outcomes(load("CliffWalkingSlippery-v1"), 36, 0)
    assert sorted(going_up) == [(24, -1, False), (36, -100, False), (36, -1, False)]


@pytest.mark.parametrize(("name", "count"), [("CliffWalking-v1", 37), ("Taxi-v4", 400)])
def test_unreachable_rows_are_known(name, count):
    assert load(name).reachable.sum() == count


def test_a_lake_has_its_map_and_all_its_starts():
    mdp = load(gym.make("FrozenLake-v1", desc=["SFS", "HFG"]))
    assert mdp.grid.cells == ("SFS", "HFG")
    assert mdp.start.tolist() == [0.5, 0, 0.5, 0, 0, 0]


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: gym.make("FrozenLake-v1", map_name="8x8"), 100),
        (lambda: gym.make("FrozenLake-v1", max_episode_steps=-1), None),
        (lambda: wrappers.TimeLimit(gym.make("FrozenLake-v1"), 500), 100),
        (lambda: wrappers.TimeLimit(gym.make("FrozenLake-v1"), 7), 7),
        (lambda: wrappers.RecordEpisodeStatistics(gym.make("Taxi-v4")), 200),
        (FrozenLakeEnv, None),
    ],
)
def test_the_limit_is_the_tightest_one(make, limit):
    assert as_model(make).limit == limit


def test_settings_replace_the_environments_own():
    mdp = MDP.from_gymnasium("FrozenLake-v1", start=4, limit=9, gamma=1)
    assert (mdp.start.argmax(), mdp.limit, mdp.gamma) == (4, 9, 1)
    assert (mdp.state_index(np.int64(3)), mdp.action_label(np.int64(2))) == (3, 2)


class OwnStep(FrozenLakeEnv):
    @functools.wraps(FrozenLakeEnv.step)
    def step(self, action):
        return super().step(0)


class OwnReset(FrozenLakeEnv):
    def reset(self, **options):
        self.s = 3
        return 3, {}


class OwnMask(TaxiEnv):
    def action_mask(self, state):
        return self.np_random.integers(2, size=6, dtype=np.int8)


class OwnLimit(wrappers.TimeLimit):
    def step(self, action):
        return super().step(0)


class Stranger(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self):
        self.P = {0: {0: [(1, 0, 0, True)]}}


def lake():
    return gym.make("FrozenLake-v1")


def patched(layer):
    env = lake()
    layer(env).step = FrozenLakeEnv().step
    return env


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: gym.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (lambda: gym.make("Blackjack-v1"), "no table"),
        (lambda: gym.make("CartPole-v1"), "no table"),
        (lambda: wrappers.TransformReward(lake(), lambda r: 2 * r), "TransformReward"),
        (lambda: wrappers.TimeLimit(wrappers.ClipReward(lake(), 0, 0.5), 9), "ClipReward"),
        (lambda: wrappers.StickyAction(lake(), 0.5), "StickyAction"),
        (lambda: wrappers.Autoreset(lake()), "Autoreset"),
        (lambda: OwnLimit(lake(), 5), "OwnLimit"),
        (lambda: patched(lambda env: env), "TimeLimit"),
        (lambda: patched(lambda env: env.unwrapped), "own step"),
        (OwnStep, "own step"),
        (OwnReset, "own reset"),
        (OwnMask, "own action_mask"),
        (Stranger, "Stranger is not known"),
    ],
)
def test_a_table_that_may_mislead_is_not_used(make, reason):
    assert isinstance(load(make), Environment)
    for exact in as_model, MDP.from_gymnasium:
        with pytest.raises(InputError, match=f"no exact model, because .*{reason}"):
            exact(make())


def test_a_patched_class_is_not_trusted(monkeypatch):
    monkeypatch.setattr(FrozenLakeEnv, "step", OwnStep.step)
    assert isinstance(load("FrozenLake-v1"), Environment)


def test_a_subclass_that_only_edits_the_table_is_trusted():
    class Generous(FrozenLakeEnv):
        def __init__(self):
            super().__init__()
            self.P[0][0] = [(1.0, 15, 50, True)]

    assert outcomes(load(Generous), 0, 0) == [(15, 50, True)]


def test_every_form_makes_independent_environments():
    own = gym.make("Blackjack-v1", max_episode_steps=3)
    tasks = [load(task) for task in ("Blackjack-v1", own, lambda: own, lambda: gym.make(own.spec))]
    cores = [task.make().unwrapped for task in tasks for _ in range(2)]
    assert len({id(core) for core in [*cores, own.unwrapped]}) == 9
    assert [task.instance for task in tasks] == [None, own, None, None]
    assert [task.limit for task in tasks] == [None, 3, 3, 3]


def test_an_environment_that_cannot_be_copied_asks_for_a_factory():
    env = Stranger()
    env.lock = threading.Lock()
    with pytest.raises(InputError, match="pass a function"):
        load(env).make()


def test_a_vector_environment_is_refused():
    with pytest.raises(InputError, match="vector environment"):
        load(gym.make_vec("FrozenLake-v1", 2))

"""Learning from Gymnasium environments that have to be stepped."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import tdkit as td

METHOD = td.QLearning(0.5, 0.3)


class Corridor(gym.Env):
    """Shows each observation in turn. The kth pays 1 for action k % 2, counted from `first`."""

    def __init__(self, space, observations, first=0):
        self.observation_space, self.observations = space, observations
        self.action_space, self.first = spaces.Discrete(2, start=first), first

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 0
        return self.observations[0], {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward, self.at = float(action - self.first == self.at % 2), self.at + 1
        ends = self.at == len(self.observations)
        return self.observations[self.at - ends], reward, ends, False, {}


class Failing(Corridor):
    """Its step number `when` gives whatever `failure` does."""

    def __init__(self, when, failure):
        super().__init__(spaces.Discrete(3), [0, 1, 2])
        self.when, self.failure, self.steps = when, failure, 0

    def step(self, action):
        self.steps += 1
        return self.failure() if self.steps == self.when else super().step(action)


def raising(error):
    def failure():
        raise error

    return failure


@pytest.mark.parametrize(
    ("space", "observations"),
    [
        (spaces.Discrete(3, start=-2), [-2, 0, -1]),
        (spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]), [(0, True), (2, 0), (1, 1)]),
        (spaces.MultiDiscrete([3, 4], start=[1, -1]), list(np.array([[1, -1], [3, 2], [1, 2]]))),
        (
            spaces.Dict(b=spaces.Discrete(2), a=spaces.Discrete(2, start=5)),
            [{"a": 5, "b": 1}, {"b": 0, "a": 6}, {"a": 6, "b": 1}],
        ),
        (spaces.MultiDiscrete([1000] * 30), [np.full(30, k) for k in range(700)]),
    ],
    ids=["start", "tuple", "multi", "dict", "huge"],
)
def test_discrete_spaces_are_learned_and_answered_in_their_own_terms(space, observations):
    run = td.train(Corridor(space, observations, first=-1), METHOD, episodes=150, gamma=0)
    assert [run.act(seen) for seen in observations] == [k % 2 - 1 for k in range(len(observations))]
    assert len(run.v) == len(run.states) == len(run.table) <= max(12, len(observations))
    assert (run.compiled, run.gap, run.error) == (False, None, None)
    assert run.score(3).mean == len(observations)


def test_blackjack_learns_the_plainest_decisions():
    run = td.train("Blackjack-v1", steps=30_000)
    assert run.q.shape == (704, 2)
    assert [run.act((20, dealer, 0)) for dealer in range(1, 11)] == [0] * 10
    assert run.act((11, 10, 0)) == 1


def test_a_reward_wrapper_is_learned_in_place_of_the_table():
    def doubled():
        lake = gym.make("FrozenLake-v1", is_slippery=False)
        return gym.wrappers.TransformReward(lake, lambda reward: 2 * reward - 0.01)

    run = td.train(doubled, td.QLearning(1, 0.3), steps=5000, gamma=1, initial=2)
    assert not run.compiled
    assert run.v[0] == pytest.approx(2 - 6 * 0.01)


def test_the_fickle_taxi_is_learned_on_its_real_dynamics():
    env = gym.wrappers.RecordEpisodeStatistics(gym.make("Taxi-v4", fickle_passenger=True))
    run = td.train(env, steps=60_000)
    assert not run.compiled
    assert env.episode_count == run.episodes
    score = run.score(1500)
    error = (score.high - score.low) / 4
    assert score.mean == pytest.approx(8.38, abs=4 * error)  # the plain taxi's best is 7.93
    assert score.low > 7.93


def test_an_environments_own_time_limit_keeps_the_bootstrap():
    env = gym.wrappers.TimeLimit(Corridor(spaces.Discrete(1), [0] * 9), 1)
    run = td.train(env, METHOD, episodes=500, gamma=0.5)
    assert run.truncations == 500
    assert run.v[0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (raising(RuntimeError("the motor stalled")), "motor stalled"),
        (lambda: (1, math.nan, False, False, {}), "nan"),
        (lambda: (1, -math.inf, True, False, {}), "inf"),
        (lambda: (1, None, False, False, {}), "reward|None"),
        (lambda: (3, 0.0, False, False, {}), "3"),
        (lambda: (-1, 0.0, False, False, {}), "-1"),
        (lambda: (math.nan, 0.0, False, False, {}), "nan"),
        (lambda: (1, 0.0, False, {}), "4"),
        (lambda: (1, 0.0, False, False, {"action_mask": np.zeros(2)}), "action_mask"),
    ],
)
def test_a_failing_environment_is_named_with_its_step_and_the_run_is_kept(failure, cause):
    with pytest.raises(td.InputError, match=f"step 50: .*({cause})") as caught:
        td.train(Failing(50, failure), METHOD, steps=100)
    run, sound = caught.value.run, td.train(Failing(None, None), METHOD, steps=49)
    assert (run.steps, run.interrupted) == (49, True)
    np.testing.assert_array_equal(run.q, sound.q)
    assert run.resume(steps=10).steps == 59


def test_a_failing_environment_stops_a_study():
    with pytest.raises(td.InputError, match="step 5"):
        td.compare(lambda: Failing(5, raising(KeyError("x"))), METHOD, runs=3, episodes=5)


def test_ctrl_c_in_an_environment_keeps_the_run():
    with pytest.warns(td.Interrupted, match="49 steps"):
        run = td.train(Failing(50, raising(KeyboardInterrupt())), METHOD, steps=100)
    assert run.interrupted
    np.testing.assert_array_equal(run.q, td.train(Failing(None, None), METHOD, steps=49).q)


def test_the_seed_fixes_a_random_environment_and_each_run_of_a_study_differs():
    study = td.compare("Blackjack-v1", {"it": METHOD}, runs=3, episodes=50, seed=4)
    run = td.train("Blackjack-v1", METHOD, episodes=50, seed=4)
    np.testing.assert_array_equal(study.returns["it"][0], run.returns)
    assert len(np.unique(study.returns["it"], axis=0)) == 3


def test_scoring_a_run_does_not_disturb_its_paused_episode():
    def run(steps):
        return td.train(Corridor(spaces.Discrete(3), [0, 1, 2]), METHOD, steps=steps)

    paused = run(4)
    paused.score(2)
    np.testing.assert_array_equal(paused.resume(steps=20).q, run(24).q)


def test_an_environment_that_never_ends_is_cut_at_the_cap_or_refused():
    endless = Corridor(spaces.Discrete(1), [0] * 250_000)
    assert td.train(endless, METHOD, episodes=1).lengths.tolist() == [100_000]
    with pytest.raises(td.InputError, match="episodes that end"):
        td.train(endless, td.MonteCarloControl(0.1, 0.3), episodes=2)

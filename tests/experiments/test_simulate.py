import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import tdkit as td
from tdkit import example
from tdkit.experiments import simulating

COLUMNS = "episode step state action reward next_state terminated truncated action_prob"


class Corridor(gym.Env):
    """Three steps from cell 5. Only the first step has a choice, and stays where it is."""

    observation_space = gym.spaces.Discrete(3, start=5)
    action_space = gym.spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 5, {"action_mask": np.array([1, 1], np.int8)}

    def step(self, action):
        self.steps += 1
        info = {"action_mask": np.array([0, 1], np.int8)}
        return 4 + self.steps, float(action), self.steps == 3, self.steps == 3, info


def test_steps_follow_the_model_and_the_policy():
    mdp, policy = example.model(), example.logging_policy()
    log = td.simulate(mdp, policy, episodes=10_000)
    assert list(log) == COLUMNS.split()
    returns = log.groupby("episode")["reward"].sum()
    assert returns.mean() == pytest.approx(
        td.evaluate(mdp, policy).start_value, abs=4 * returns.sem()
    )
    states = log["state"].map({label: at for at, label in enumerate(mdp.state_labels)}.get)
    actions = log["action"].map(mdp.action_labels.index).astype(int)
    assert np.array_equal(log["action_prob"], policy[states, actions])
    going = ~log["terminated"]
    assert log["next_state"][going].tolist() == log["state"].shift(-1)[going].tolist()


def test_a_limit_truncates_and_a_seed_fixes_the_log():
    log = td.simulate("cliff", episodes=300, limit=4, seed=1)
    assert log["step"].tolist() == [0, 1, 2, 3] * 300
    assert log["truncated"].equals(log["step"] == 3)
    pd.testing.assert_frame_equal(log, td.simulate("cliff", episodes=300, limit=4, seed=1))
    assert not log.equals(td.simulate("cliff", episodes=300, limit=4, seed=2))


def test_a_stepped_environment_keeps_its_labels_and_masks():
    log = td.simulate(Corridor(), episodes=400)
    assert log["state"].tolist() == [5, 5, 6] * 400
    assert log["action_prob"].tolist() == [0.5, 1, 1] * 400
    assert set(log["action"]) == {-1, 0}
    assert (log["action"] == log["reward"]).all()
    assert (log["terminated"].sum(), log["truncated"].sum()) == (400, 0)


def test_what_would_not_fit_in_memory_is_refused(monkeypatch):
    endless = td.MDP.from_outcomes([[[(1, 0, 1, False)]]])
    with pytest.raises(td.InputError, match="never ends: give a limit"):
        td.simulate(endless, episodes=1)
    monkeypatch.setattr(simulating, "MOST_ROWS", 1000)
    with pytest.raises(td.InputError, match="fewer episodes"):
        td.simulate(endless, episodes=100, limit=100)
    with pytest.raises(td.InputError, match="fewer episodes"):
        td.simulate("cliff", np.zeros(48, int), episodes=100, limit=100)


def test_the_example_cuts_customers_off_only_at_the_end_of_observation():
    last = example.log(customers=500).groupby("customer").last()
    assert len(last) == 500
    assert set(last["month"][~last["cancelled"]]) == {example.MONTHS}

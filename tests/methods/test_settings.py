"""A setting either changes what is learned, or is refused with the reason."""

import dataclasses
import math

import numpy as np
import pytest
from textbook.experience import ACTIONS, LEGAL, STATES, random_episodes

import tdkit as td


def behaviour_of(method):
    """What an agent holds, and how it would act, after some fixed experience."""
    agent = td.Agent(method, STATES, ACTIONS, 0.9)
    for episode in random_episodes(0):
        for step in episode:
            agent.update(*step[:4], step.terminated, step.truncated, step.next_action)
    return np.concatenate([agent.v, agent.probabilities(0, LEGAL[0])])


EXPLORING = {"alpha": 0.2, "epsilon": 0.5}
REACH = {"n": 3, "lam": 0.5}


@pytest.mark.parametrize(
    ("method", "changes"),
    [
        (td.TD(0.1), {"alpha": 0.2, "offline": True} | REACH),
        (td.TD(0.1, n=3), {"n": 2, "offline": True}),
        (td.TD(0.1, lam=0.5), {"lam": 0.6, "trace": "dutch", "offline": True}),
        (td.TD(0.1, lam=0.5, offline=True), {"trace": "replacing"}),
        (td.MonteCarlo(0.1), {"alpha": 0.2, "first_visit": True}),
        (td.LambdaReturn(0.1, 0.5), {"alpha": 0.2, "lam": 0.6, "offline": True}),
        (td.Sarsa(0.1, 0.3), EXPLORING | REACH),
        (td.ExpectedSarsa(0.1, 0.3), EXPLORING | REACH),
        (td.ExpectedSarsa(0.1, temperature=1), {"temperature": 2}),
        (td.QLearning(0.1, 0.3), EXPLORING | REACH | {"replay": 1}),
        (td.QLearning(0.1, 0.3, lam=0.9), EXPLORING | {"trace": "accumulating"}),
        (td.QLearning(0.1, 0.3, replay=1), EXPLORING | {"replay": 2}),
        (td.DoubleQLearning(0.1, 0.3), EXPLORING),
        (td.MonteCarloControl(0.1, 0.3), EXPLORING | {"first_visit": True}),
        (td.DynaQ(0.1, 0.3), EXPLORING | {"planning": 3}),
        (td.ActorCritic(0.1, 0.1, 0.5), {"alpha": 0.2, "actor_alpha": 0.2, "lam": 0.6}),
    ],
    ids=lambda value: repr(value) if isinstance(value, td.Method) else "",
)
def test_no_setting_is_ignored(method, changes):
    usual = behaviour_of(method)
    for name, value in changes.items():
        changed = behaviour_of(dataclasses.replace(method, **{name: value}))
        assert not np.allclose(changed, usual), name


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        *[
            (kind, settings, cause)
            for kind in (td.TD, td.Sarsa, td.ExpectedSarsa, td.QLearning)
            for settings, cause in [
                ({"n": 2, "lam": 0.5}, "n or lam"),
                ({"n": 2, "trace": "dutch"}, "trace"),
            ]
        ],
        (td.QLearning, {"replay": 2, "n": 2}, "replay"),
        (td.QLearning, {"replay": 2, "lam": 0.5}, "replay"),
        (td.QLearning, {"replay": -1}, "replay"),
        (td.DynaQ, {"epsilon": 0.1, "temperature": 1}, "epsilon or temperature"),
        (td.DynaQ, {"planning": 1.5}, "planning"),
        *[(td.TD, {"alpha": bad}, "alpha") for bad in (0, -1, 2.5, math.nan, "0.1", True, [0.1])],
        (td.TD, {"alpha": td.Linear(3, 0.1, 10)}, "alpha"),
        (td.TD, {"n": 0}, "n "),
        (td.TD, {"n": 10**30}, "n "),
        (td.TD, {"lam": 1.1}, "lam"),
        (td.TD, {"lam": None}, "lam"),
        (td.TD, {"lam": 0.5, "trace": "french"}, "dutch"),
        (td.TD, {"offline": "no"}, "offline"),
        (td.Sarsa, {"epsilon": -0.1}, "epsilon"),
        (td.Sarsa, {"epsilon": td.Linear(1, 2, 10)}, "epsilon"),
        (td.Sarsa, {"temperature": 0}, "temperature"),
        (td.Sarsa, {"temperature": td.Linear(1, 0, 10)}, "temperature"),
        (td.ActorCritic, {"actor_alpha": math.inf}, "actor_alpha"),
        (td.Linear, {"start": 1, "end": 0, "over": 0}, "over"),
        (td.Exponential, {"start": 1, "end": 0, "over": 10}, "end"),
        (td.PerVisit, {"power": 0}, "power"),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_settings_that_cannot_work_are_refused_by_name(kind, settings, cause):
    with pytest.raises(td.InputError, match=cause):
        kind(**settings)


def test_methods_are_frozen_and_equal_by_value():
    method = td.Sarsa(alpha=1, n=np.int64(2))
    assert {method: "found"}[td.Sarsa(1.0, n=2)] == "found"
    assert method != td.ExpectedSarsa(1.0, n=2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        method.alpha = 0.5


@pytest.mark.parametrize("alpha", [1.5, td.Linear(2, 0.1, 10)], ids=repr)
def test_a_table_refuses_a_step_size_above_one(alpha):
    method = td.TD(alpha)
    with pytest.raises(td.InputError, match="alpha, for a table"):
        td.Agent(method, 3)


def test_an_endless_grid_is_refused_before_it_is_listed():
    with pytest.raises(td.InputError, match="100,000 combinations"):
        td.grid("td", n=range(1, 10**12))

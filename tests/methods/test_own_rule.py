"""An update rule written outside the package."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from textbook.worlds import TableEnv, certain_outcomes

import tdkit as td

OUTCOMES = certain_outcomes(0)
MODEL = td.MDP.from_outcomes(OUTCOMES)


class Bonus(td.Rule):
    bonus: float = 0.0
    reach: int = 0

    def update(self, values, step):
        target = step.reward + self.bonus + step.discount * values.best(step.next_state)
        delta = target - values.get(step.state + self.reach, step.action)
        values.add(step.state, step.action, step.alpha * delta)
        return delta


class TracedSarsa(td.Rule):
    lam: float = 0.5

    looks_ahead = True
    traces = True

    def update(self, values, step):
        onward = values.get(step.next_state, step.next_action)
        delta = step.reward + step.discount * onward - values.get(step.state, step.action)
        values.decay(step.gamma * self.lam)
        values.mark(step.state, step.action, step.alpha)
        values.credit(delta)
        return delta


def test_own_q_learning_equals_the_built_in_one_in_train_and_compare():
    own, built_in = Bonus(0.1, 0.3), td.QLearning(0.1, 0.3)
    expected = td.train(MODEL, built_in, steps=500).q
    for task in MODEL, TableEnv(OUTCOMES):
        assert_allclose(td.train(task, own, steps=200).resume(steps=300).q, expected, atol=1e-12)
    study = td.compare(MODEL, {"own": own, "built in": built_in}, runs=10, episodes=20)
    assert_array_equal(study.returns["own"], study.returns["built in"])


class Counting(td.Rule):
    def update(self, values, step):
        visits = values.extra(step.state, step.action) + 1
        values.set_extra(step.state, step.action, visits)
        delta = step.reward - values.get(step.state, step.action)
        values.add(step.state, step.action, delta / visits)
        return delta


def test_a_rules_extra_numbers_are_kept_by_pair_and_saved(tmp_path):
    agent = td.Agent(Counting(0.1, 0.1), 2, 2)
    for action, reward in (0, 1.0), (1, 8.0), (0, 2.0):
        agent.update(1, action, reward, 0)
    agent.save(tmp_path / "agent.td")
    agent = td.load(tmp_path / "agent.td")
    agent.update(1, 0, 6.0, 0)
    np.testing.assert_allclose(agent.q, [[0, 0], [3, 8]])


def test_own_traces_equal_the_built_in_ones():
    methods = TracedSarsa(0.1, 0.3, lam=0.7), td.Sarsa(0.1, 0.3, lam=0.7, trace="accumulating")
    own, built_in = (td.train(MODEL, method, steps=500, limit=9).q for method in methods)
    assert_allclose(own, built_in, atol=1e-9)


def test_settings_reach_the_rule_in_an_agent_whose_table_grows():
    agent = td.Agent(Bonus(0.5, 0.1, bonus=2), None, 2)
    assert {agent.update(k, 1, 1, k + 1, terminated=True) for k in range(600)} == {3}
    assert agent.q.tolist() == [[0, 1.5]] * 600


def test_a_bonus_on_a_task_that_has_paid_nothing_yet_is_not_divergence():
    assert td.train("maze", Bonus(0.5, 0.1, bonus=0.1), steps=10).v.max() > 0


def test_an_index_outside_the_table_is_blamed_on_the_rule():
    rule = Bonus(0.1, 0.3, reach=99)
    for task in MODEL, TableEnv(OUTCOMES):
        with pytest.raises(td.InputError, match=r"rule.*not in the table"):
            td.train(task, rule, steps=5)
    with pytest.raises(td.InputError, match=r"rule.*not in the table"):
        td.Agent(rule, 2, 2).update(0, 0, 0, 1)


@pytest.mark.parametrize(
    ("update", "cause"),
    [
        (lambda self, values: 0.0, "3 arguments"),
        (lambda self, values, step: None, "TD error"),
        (lambda self, values, step: step.rewrd, "rewrd"),
        (lambda self, values, step: self.beta, "beta"),
        (lambda self, values, step: values.get(step.state), "argument"),
        (lambda self, values, step: values.decay(0.5) or 0.0, "decay|traces"),
        (lambda self, values, step: np.zeros(step.state).sum(), "arrays"),
        (lambda self, values, step: np.random.random(), "global random"),
    ],
)
def test_a_rule_that_does_not_fit_gets_a_short_message(update, cause):
    rule = type("Odd", (td.Rule,), {"update": update})(0.1, 0.3)
    with pytest.raises(td.InputError, match=rf"Odd\.update.*({cause})") as caught:
        td.train(MODEL, rule, steps=1)
    assert len(str(caught.value)) < 400


def test_a_rule_needs_an_update_and_numbers_for_settings():
    with pytest.raises(td.InputError, match="update"):
        type("Empty", (td.Rule,), {})
    with pytest.raises(td.InputError, match="bonus"):
        Bonus(bonus="large")

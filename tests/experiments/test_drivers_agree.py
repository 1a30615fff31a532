"""One battery over all methods: every way of running one gives the same table."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from textbook.experience import ACTIONS, LEGAL, STATES, random_policy
from textbook.worlds import TableEnv, certain_outcomes

import tdkit as td

OUTCOMES = certain_outcomes(0)
GAMMA, LIMIT, STEPS, SEED = 0.9, 7, 1500, 5
SETTINGS = {"gamma": GAMMA, "limit": LIMIT, "seed": SEED}
MODEL = td.MDP.from_outcomes(OUTCOMES)
OFF_POLICY = {"policy": random_policy(1), "behaviour": random_policy(2)}

# Each is a different set of compiled parts, and every rule is among them.
CASES = [
    (td.TD(0.1, n=3), {}),
    (td.TD(0.1, lam=0.7, trace="dutch"), {}),
    (td.TD(0.1, lam=0.7, offline=True), OFF_POLICY),
    (td.LambdaReturn(0.1, 0.7), {}),
    (td.MonteCarlo(first_visit=True), OFF_POLICY),
    (td.Sarsa(0.1, 0.3), {}),
    (td.Sarsa(0.1, 0.3, lam=0.7), {}),
    (td.ExpectedSarsa(0.1, temperature=0.7), {}),
    (td.QLearning(0.1, 0.3), {}),
    (td.QLearning(0.1, 0.3, n=3), {}),
    (td.QLearning(replay=2), {}),
    (td.DoubleQLearning(0.1, 0.3), {}),
    (td.MonteCarloControl(0.1, 0.3), {}),
    (td.DynaQ(0.1, 0.3, planning=2), {}),
    (td.ActorCritic(0.1, 0.05, 0.7), {}),
]
battery = pytest.mark.parametrize(
    ("method", "given"), CASES, ids=[repr(method) for method, _ in CASES]
)


def assert_same_runs(first, second):
    assert (first.steps, first.truncations) == (second.steps, second.truncations)
    for member in "v", "q", "returns", "lengths", "td_errors":
        assert_array_equal(getattr(first, member), getattr(second, member), member)


def own_loop(agent):
    """The steps taken, and each episode's root mean square TD error."""
    env, errors, deltas = TableEnv(OUTCOMES), [], []
    state, info = env.reset()
    for _ in range(STEPS):
        action = agent.act(state, info["action_mask"])
        next_state, reward, terminated, _, info = env.step(action)
        ends = terminated, len(deltas) + 1 == LIMIT
        deltas.append(
            agent.update(state, action, reward, next_state, *ends, next_mask=info["action_mask"])
        )
        state = next_state
        if any(ends):
            errors.append(np.sqrt(np.mean(np.square(deltas))))
            (state, info), deltas = env.reset(), []
    return env.log, errors


@battery
def test_compiled_stepped_and_own_loops_agree_however_the_budget_is_split(method, given):
    env = TableEnv(OUTCOMES)
    compiled = td.train(MODEL, method, steps=STEPS, **SETTINGS, **given)
    stepped = td.train(env, method, steps=STEPS, **SETTINGS, **given)
    assert (compiled.compiled, stepped.compiled) == (True, False)
    assert 0 < compiled.truncations < compiled.episodes
    assert_same_runs(compiled, stepped)

    agent = td.Agent(method, STATES, ACTIONS, GAMMA, SEED, **given)
    log, errors = own_loop(agent)
    assert log == env.log
    assert_array_equal(agent.v, compiled.v)
    np.testing.assert_allclose(errors, compiled.td_errors)
    if compiled.q is not None:
        assert_array_equal(np.where(LEGAL, agent.q, -np.inf), compiled.q)

    for task in MODEL, TableEnv(OUTCOMES):
        first = td.train(task, method, steps=2, **SETTINGS, **given)
        before = first.v.copy()
        later = first.resume(episodes=20).resume(steps=1).resume(steps=333)
        assert_same_runs(later.resume(steps=STEPS - later.steps), compiled)
        assert first.steps == 2
        assert_array_equal(first.v, before)


@battery
def test_a_run_of_a_study_depends_only_on_its_number(method, given):
    def returns(runs):
        study = td.compare(MODEL, {"it": method}, runs=runs, episodes=150, **SETTINGS, **given)
        return study.returns["it"]

    few, many = returns(3), returns(40)
    assert_array_equal(few, many[:3])
    assert len(np.unique(many, axis=0)) == 40
    assert_array_equal(few[0], td.train(MODEL, method, episodes=150, **SETTINGS, **given).returns)


@pytest.mark.parametrize("budget", [{"episodes": 30}, {"steps": 250}])
def test_stepped_and_compiled_studies_agree(budget):
    compiled, stepped = (
        td.compare(task, {"it": td.TD(0.1, n=3)}, runs=12, **budget, **SETTINGS)
        for task in (MODEL, lambda: TableEnv(OUTCOMES))
    )
    assert_array_equal(compiled.returns["it"], stepped.returns["it"])
    assert_array_equal(compiled.lengths["it"], stepped.lengths["it"])


def test_episodes_that_outgrow_a_rules_memory_are_learned_alike():
    ring = [[[(1.0, (s + 1) % 5, s - 1.5, False)], [(1.0, s, 0.3, False)]] for s in range(5)]
    model, method = td.MDP.from_outcomes(ring), td.LambdaReturn(0.1, 0.7)
    settings = {"episodes": 3, "limit": 1100, "gamma": GAMMA}
    compiled = td.train(model, method, **settings)
    assert_same_runs(compiled, td.train(TableEnv(ring), method, **settings))
    study = td.compare(model, {"it": method}, runs=20, **settings)
    assert study.errors["it"][0, -1] == pytest.approx(compiled.error, rel=1e-9)
    few = td.compare(model, {"it": method}, runs=2, **settings)
    assert_array_equal(study.errors["it"][:2], few.errors["it"])


def test_the_seed_alone_fixes_a_run():
    def table(seed, global_seed):
        np.random.seed(global_seed)
        return td.train(MODEL, td.QLearning(0.1, 0.3), steps=200, seed=seed).q

    assert_array_equal(table(1, 0), table(1, 99))
    assert not np.array_equal(table(1, 0), table(2, 0))

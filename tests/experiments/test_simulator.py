"""A user's own functions, run inside the compiled loop."""

import math

import numpy as np
import pytest

import tdkit as td

METHOD = td.QLearning(td.PerVisit(delay=10), 0.5)
OFFSETS = {0: 1}


def reset(rng):
    return rng.integers(2)


def step(state, action, rng):
    """States 0 to 2 are sound. States 3 and 4 are not, and are reached only if they exist."""
    if state == 3:
        return 3, math.nan, False
    if action == 2:
        return 3, 0.0, False
    if action == 1:
        return -1, state + 0.1 * rng.normal(), True
    return min(state + (rng.random() < 0.5), 2), -0.1, False


def test_a_simulator_is_learned_like_the_model_that_it_samples():
    simulator = td.Simulator(reset, step, 3, 2, gamma=0.9, legal=lambda s, a: (s, a) != (0, 1))
    onward = [[(0.5, s, -0.1, False), (0.5, min(s + 1, 2), -0.1, False)] for s in range(3)]
    P = [[onward[s], [(1.0, s, s, True)] if s else []] for s in range(3)]
    run = td.train(simulator, METHOD, steps=500_000)
    np.testing.assert_allclose(run.q, td.solve(td.MDP.from_outcomes(P, gamma=0.9)).q, atol=0.02)
    assert (run.compiled, run.gap, run.act(2)) == (True, None, 1)
    study = td.compare(simulator, {"it": METHOD}, runs=3, episodes=50)
    np.testing.assert_array_equal(
        study.returns["it"][0], td.train(simulator, METHOD, episodes=50).returns
    )


@pytest.mark.parametrize("entry", [td.train, td.compare])
@pytest.mark.parametrize(
    ("states", "actions", "cause"),
    [(3, 3, "next state 3"), (4, 3, "reward nan"), (1, 2, "state 1")],
)
def test_a_move_that_is_not_allowed_is_named_with_its_step(entry, states, actions, cause):
    with pytest.raises(td.InputError, match=rf"step \d+.*{cause}"):
        entry(td.Simulator(reset, step, states, actions), METHOD, steps=1000)


def test_a_state_with_no_legal_action_cannot_be_acted_in():
    simulator = td.Simulator(reset, step, 3, 2, legal=lambda state, action: state != 2)
    with pytest.raises(td.InputError, match="state 2"):
        td.train(simulator, METHOD, steps=1000)


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        ((lambda: 0, step), "reset.*1 argument"),
        ((lambda rng: 0.5, step), "whole number"),
        ((reset, lambda state, action, rng: (state, 1.0)), "next_state, reward, terminated"),
        ((reset, lambda state, action, rng: (OFFSETS[state], 1.0, True)), "OFFSETS"),
        ((reset, lambda state, action, rng: (0, rng.poisson(), True)), "poisson"),
        ((reset, lambda state, action, rng: (0, np.random.random(), True)), "global random"),
    ],
)
def test_a_function_that_does_not_fit_gets_a_short_message(functions, cause):
    with pytest.raises(td.InputError, match=cause) as caught:
        td.train(td.Simulator(*functions, 3, 2), METHOD, steps=1)
    assert len(str(caught.value)) < 400

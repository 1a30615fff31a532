"""Each example reaches the outcome that it describes."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import tdkit as td

EXAMPLES = Path(__file__).parents[1] / "examples"
# Three cells of a magic square are in a line exactly when they sum to 15.
MAGIC = [2, 7, 6, 9, 5, 1, 4, 3, 8]


def example(name):
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def test_the_shop_learns_the_best_orders():
    run, best = example("inventory").main()
    assert run.gap == 0
    np.testing.assert_array_equal(run.policy, best.policy)
    np.testing.assert_allclose(run.v, best.v, rtol=0.01)
    assert run.act(0) > 0  # an empty shelf is refilled
    assert run.act(7) == 0  # one item is not worth a delivery


def has_line(cells):
    numbers = {MAGIC[cell] for cell in cells}
    return any(15 - a - b in numbers - {a, b} for a in numbers for b in numbers - {a})


def endings(agent, own, other, to_move):
    """The end of every game that an opponent can steer the greedy agent into."""
    left = set(range(9)) - own - other
    if has_line(own) or has_line(other) or not left:
        yield "won" if has_line(own) else "lost" if has_line(other) else "drew"
    elif to_move:
        board = "".join("X" if c in own else "O" if c in other else "." for c in range(9))
        cell = agent.act(board, mask=[c in left for c in range(9)], greedy=True)
        assert cell in left
        yield from endings(agent, own | {cell}, other, False)
    else:
        for cell in left:
            yield from endings(agent, own, other | {cell}, True)


def test_tic_tac_toe_is_never_lost_whoever_starts():
    agent = example("tic_tac_toe").main()
    for starts in True, False:
        assert set(endings(agent, set(), set(), starts)) == {"won", "drew"}


def test_tic_tac_toe_is_lost_without_training():
    agent = example("tic_tac_toe").main(games=0)
    assert "lost" in endings(agent, set(), set(), True)


def test_only_a_constant_step_size_tracks_the_change():
    roads = example("changing_task")
    expected = roads.main()
    np.testing.assert_allclose(expected["constant"], roads.AFTER, atol=1.5)
    assert expected["constant"].argmin() == np.argmin(roads.AFTER)
    halfway = np.mean([roads.BEFORE, roads.AFTER], axis=0)
    np.testing.assert_allclose(expected["decaying"], halfway, atol=0.5)
    assert expected["decaying"].argmin() != np.argmin(roads.AFTER)


def test_the_own_rule_runs_everywhere_and_doubles_the_action_gaps():
    run, study, agent = example("own_rule").main()
    best, start = td.solve("cliff"), 36
    assert run.compiled
    assert run.gap == 0
    np.testing.assert_allclose(run.q[start], 2 * best.q[start] - best.v[start], atol=1e-6)
    assert study.summary.loc["AdvantageLearning", "gap"] == pytest.approx(0, abs=0.5)
    assert agent.value("start") == 2.0  # alpha 0.5 of a reward of 4

"""Policies given by the user."""

import numpy as np
import pytest

from tdkit import InputError
from tdkit.tasks import policy_probabilities

LEGAL = np.array([[1, 0, 1], [0, 0, 0], [1, 1, 1]], bool)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("uniform", [[0.5, 0, 0.5], [0, 0, 0], [1 / 3] * 3]),
        ([2, -1, 1], [[0, 0, 1], [0, 0, 0], [0, 1, 0]]),
        ([2.0, np.nan, 1.0], [[0, 0, 1], [0, 0, 0], [0, 1, 0]]),
        ([[1, 0, 0], [np.nan] * 3, [0.7, 0.2, 0.1]], [[1, 0, 0], [0, 0, 0], [0.7, 0.2, 0.1]]),
    ],
)
def test_each_form_gives_probabilities_and_ignores_terminal_states(policy, expected):
    assert policy_probabilities(LEGAL, policy) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("random", "not 'random'"),
        ([0, 0], r"not shape \(2,\)"),
        (None, "array of numbers"),
        ([1, 0, 0], "action 1 in state 0, where it is illegal"),
        ([0, 0, 3], "action 3 in state 2"),
        ([0, 0, -1], "action -1 in state 2"),
        ([0, 0, 0.5], "action 0.5 in state 2"),
        ([[1, 0, 0]] * 2 + [[0.7, 0.2, 0.2]], "state 2 sum to 1.1"),
        ([[1, 0, 0]] * 2 + [[2, -1, 0]], "action 1 in state 2 probability -1"),
        ([[1, 0, 0]] * 2 + [[1, np.nan, 0]], "action 1 in state 2 probability nan"),
    ],
)
def test_a_bad_policy_is_refused_by_name(policy, message):
    with pytest.raises(InputError, match=f"behaviour.*{message}"):
        policy_probabilities(LEGAL, policy, name="behaviour")

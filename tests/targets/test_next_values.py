"""The next-value functions, against a loop over each row of actions."""

import numpy as np
import pytest

from tdkit import InputError
from tdkit.targets import double_value, expected_value, greedy_value, soft_value


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("batch", [(), (0,), (7,), (3, 5)], ids=str)
def test_each_equals_a_loop(batch, dtype):
    rng = np.random.default_rng(0)
    q, other = rng.normal(size=(2, *batch, 4)).astype(dtype)[..., ::-1]
    probs = rng.dirichlet(np.ones(4), batch).astype(dtype)
    mask = rng.random(q.shape) < 0.5
    mask[..., 1] = True
    for array in (q, other, probs, mask):
        array.flags.writeable = False
    results = [greedy_value(q), greedy_value(q, mask), double_value(q, other)]
    results += [double_value(q, other, mask), expected_value(q, probs)]
    results += [soft_value(q, other, 0.3)[..., 2]]
    assert {(x.shape, x.dtype.type) for x in results} == {(batch, dtype)}
    for at in np.ndindex(batch):
        row, second = q[at].tolist(), other[at].tolist()
        best = max(range(4), key=row.__getitem__)
        legal = max((a for a in range(4) if mask[at][a]), key=row.__getitem__)
        mean = sum(p * value for p, value in zip(probs[at].tolist(), row, strict=True))
        expected = [row[best], row[legal], second[best], second[legal], mean]
        expected += [row[2] - 0.3 * second[2]]
        assert [float(x[at]) for x in results] == pytest.approx(
            expected, abs=4 * float(np.finfo(dtype).eps)
        )


def test_a_nan_passes_through_unless_its_action_is_ruled_out():
    q = [[1.0, np.nan]]
    assert greedy_value(q, [[1, 0]]) == double_value(q, q, [[1, 0]]) == [1]
    assert expected_value(q, [[1, 0]]) == [1]
    passed = greedy_value(q), double_value(q, [[1, 2]]), expected_value(q, [[0.5, 0.5]])
    assert np.isnan(passed).all()


def test_with_no_legal_action_the_value_is_minus_infinity():
    assert greedy_value([[1, 2]], [[0, 0]]) == double_value([[1]], [[3]], [[0]]) == [-np.inf]


@pytest.mark.filterwarnings("error")
def test_a_discrete_soft_value_with_a_masked_action():
    soft = soft_value([1, 3, -np.inf], [np.log(0.5), np.log(0.5), -np.inf], np.array([2.0]))
    assert expected_value(soft, [0.5, 0.5, 0]) == pytest.approx(2 + 2 * np.log(2))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (greedy_value, (1.0,), "actions on its last axis"),
        (greedy_value, ([[]],), "actions on its last axis"),
        (greedy_value, ([[1, 2]], [1, 0]), "mask has shape"),
        (greedy_value, ([1, 2], [0, -np.inf]), "mask must hold only 0 and 1"),
        (double_value, ([1, 2], [[1, 2]]), "q_target has shape"),
        (expected_value, ([1, 2], [2, -1]), "probs must be probabilities"),
        (expected_value, ([[1, 2]] * 2, [[1, 0], [1, 1]]), r"probs must .* at \(1,\)"),
        (soft_value, ([1, 2], [[1], [2]], 1), "log_probs has shape"),
        (soft_value, ([1], [1], -1), "temperature must"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)

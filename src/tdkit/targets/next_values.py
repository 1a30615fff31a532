"""What an observation is worth, from its action values. Actions are on the last axis.

A NaN passes through, since the step may have terminated. The targets refuse one that is needed.
"""

from typing import Any

import numpy as np

from tdkit import checks
from tdkit.errors import InputError
from tdkit.targets.arrays import Array, Form, gather
from tdkit.targets.returns import Numbers

_PROBABILITY_TOLERANCE = 0.02  # wide enough for half precision, and still catches logits


def greedy_value(q: Numbers, mask: Any = None) -> Numbers:
    """Q-learning's and DQN's: the greatest value of an action that `mask` allows.

    >>> greedy_value([[-4.0, 9.0, -2.0]], mask=[[1, 0, 1]])
    array([-2.])
    """
    (values,), form = _legal({"q": q}, mask)
    best: Numbers = form.of(np.asarray(values.max(axis=-1)))
    return best


def double_value(q: Numbers, q_target: Any, mask: Any = None) -> Numbers:
    """Double Q-learning's: the value in `q_target` of the best action in `q`.

    >>> double_value([[1.0, 2.0]], [[9.0, 5.0]])
    array([5.])
    """
    (chooser, judge), form = _legal({"q": q, "q_target": q_target}, mask)
    judged = np.take_along_axis(judge, chooser.argmax(axis=-1)[..., None], axis=-1)[..., 0]
    value: Numbers = form.of(np.where(np.isnan(chooser).any(axis=-1), np.nan, judged))
    return value


def expected_value(q: Numbers, probs: Any) -> Numbers:
    """Expected SARSA's: the sum of probs * q. An action with no probability may have any value.

    >>> expected_value([[4.0, 8.0, -np.inf]], [[0.75, 0.25, 0.0]])
    array([5.])
    """
    (values, chances), form = _legal({"q": q, "probs": probs}, None)
    wrong = (chances < 0).any(axis=-1) | (abs(chances.sum(axis=-1) - 1) > _PROBABILITY_TOLERANCE)
    if wrong.any():
        at = tuple(np.argwhere(np.atleast_1d(wrong))[0].tolist()[: wrong.ndim])
        raise InputError(
            f"probs must be probabilities that sum to 1, but are {chances[at]} at {at}"
        )
    with np.errstate(invalid="ignore"):  # the step may have terminated
        total = (np.where(chances != 0, values, 0) * chances).sum(axis=-1)
    value: Numbers = form.of(np.asarray(total))
    return value


def soft_value(q: Numbers, log_probs: Any, temperature: Any) -> Numbers:
    """SAC's, for a sampled action: q - temperature * log_probs, element by element.

    For discrete actions, take the `expected_value` of this.

    >>> soft_value([1.0], [-2.0], temperature=0.5)
    array([2.])
    """
    (values, logs), form = gather(["q", "log_probs"], [q, log_probs], 2)
    if getattr(temperature, "shape", None) in ((), (1,)):  # a learned one
        temperature = temperature.item()
    temperature = checks.number("temperature", temperature, 0)
    with np.errstate(invalid="ignore"):  # a masked action may have -inf for both
        value: Numbers = form.of(np.array(values - temperature * logs if temperature else values))
    return value


def _legal(given: dict[str, Any], mask: Any) -> tuple[list[Array], Form]:
    """The arrays, with -inf for the actions that are masked."""
    named = given if mask is None else given | {"mask": mask}
    arrays, form = gather(list(named), list(named.values()), len(given))
    if not arrays[0].ndim or not arrays[0].shape[-1]:
        raise InputError(f"q must have actions on its last axis, not shape {arrays[0].shape}")
    if mask is not None:
        allowed = arrays.pop()
        if ((allowed != 0) & (allowed != 1)).any():
            raise InputError("mask must hold only 0 and 1")
        arrays = [np.where(allowed, array, -np.inf) for array in arrays]
    return arrays, form

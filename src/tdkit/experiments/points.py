"""Continuous observations on their way from Python to a learner, and their values coming back."""

from typing import Any

import numpy as np

from tdkit.compiler.handles import Handle
from tdkit.engine import linear
from tdkit.engine.storage import Floats
from tdkit.errors import InputError
from tdkit.methods.basis import Basis
from tdkit.tasks.labels import brief, numbers


class Points:
    """Gives observations their rows among a learner's recent features."""

    def __init__(self, basis: Basis, features: linear.Recent) -> None:
        assert basis.low is not None
        self.basis, self.spare = basis, len(features.points) - 1
        self._shape, self._own = basis.low.shape, callable(basis.given)
        self._point = np.zeros(features.points.shape[1])
        handle = Handle((features, self._point))
        self._add, self._find = handle.bind(linear.add_point), handle.bind(linear.find_point)

    def add(self, observation: Any) -> int:
        """A new row, for a state that is about to be learned from."""
        return self._placed(observation, self._add)

    def find(self, observation: Any) -> int:
        """The newest row if it holds this observation, and otherwise the `spare` one."""
        return self._placed(observation, self._find)

    def _placed(self, observation: Any, place: Any) -> int:
        plain = type(observation) is np.ndarray and observation.shape == self._shape
        if plain and not self._own:
            self._point[:] = observation
        else:
            self._point[:] = self.basis.points(_checked(self.basis, observation, single=True))
        row: int = place()
        if row == linear.NO_ROW:
            raise InputError(f"observation {brief(observation)} is not finite")
        return row


def values_at(basis: Basis, weights: Floats, observations: Any) -> Floats:
    """A row of values for each observation, from weights of shape (features, columns)."""
    columns, amounts = basis.encoded(basis.points(_checked(basis, observations, single=False)))
    return np.asarray(np.einsum("sk,ska->sa", amounts, weights[columns]))


def _checked(basis: Basis, observations: Any, single: bool) -> Floats:
    assert basis.low is not None
    array, size = numbers("observation", observations), len(basis.low)
    if array.size != size if single else array.size != size * len(array):
        raise InputError(f"an observation must have {size} numbers, not {brief(observations)}")
    if not np.isfinite(array).all():
        raise InputError(f"observation {brief(observations)} is not finite")
    return array.astype(np.float64).reshape(-1, size)

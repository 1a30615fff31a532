"""States and actions in the user's terms."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80
_BRIEF.maxtuple = 12


def brief(value: object) -> str:
    """A value as it would be typed, cut short if it is long."""
    return _BRIEF.repr(value.item() if isinstance(value, np.generic) else value)


def describe(kind: str, labels: Sequence[Hashable] | None, index: Any) -> str:
    """Name a state or an action for a message."""
    return f"{kind} {int(index) if labels is None else brief(labels[int(index)])}"


class States:
    """Finds a model's states by label, or by number where they have no labels."""

    def __init__(self, count: int, labels: Sequence[Hashable] | None) -> None:
        self.count = count
        self.numbers = None if labels is None else {label: i for i, label in enumerate(labels)}

    def index(self, state: Any, name: str = "state") -> int:
        """The number of one state."""
        if self.numbers is None:
            return checks.count(name, state, 0, self.count - 1)
        try:
            return self.numbers[state]
        except (KeyError, TypeError):
            example = brief(next(iter(self.numbers)))
            raise InputError(
                f"{name} {brief(state)} is not one of the task's states, such as {example}"
            ) from None

    def distribution(self, start: Any) -> NDArray[Any]:
        """A probability for each state, from any of the forms that `start=` takes."""
        listed = isinstance(start, list | np.ndarray) or hasattr(start, "to_numpy")
        if listed or (isinstance(start, tuple) and self.numbers is None):
            return numbers("start", start)
        chances = start if isinstance(start, Mapping) else {self._hashable(start): 1.0}
        result = np.zeros(self.count)
        for state, chance in chances.items():
            name = f"the start probability of state {brief(state)}"
            result[self.index(state, "start")] = checks.number(name, chance, 0)
        return result

    @staticmethod
    def _hashable(start: object) -> Hashable:
        if not isinstance(start, Hashable):
            raise InputError(f"start must be a state or a distribution, not {brief(start)}")
        return start


def numbers(name: str, values: Any) -> NDArray[Any]:
    """`values` as an array of real numbers or flags, copied only if it has to be."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be an array, but its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers, not {brief(values)}")
    return array


@dataclass(frozen=True)
class Remembered:
    """A label from a saved file that could only be kept as its text."""

    text: str

    def __repr__(self) -> str:
        return self.text


def record_label(label: Any) -> Any:
    """JSON for a hashable. One of the user's own classes is kept as its text."""
    if isinstance(label, np.generic):
        label = label.item()
    if label is None or type(label) in (bool, int, float, str):
        return label
    if isinstance(label, tuple):
        return [record_label(item) for item in label]
    if isinstance(label, frozenset):
        return {"set": [record_label(item) for item in label]}
    if isinstance(label, bytes):
        return {"bytes": label.hex()}
    for plain in int, float, str:  # such as a member of an IntEnum, which equals its value
        if isinstance(label, plain):
            return plain.__getnewargs__(label)[0]  # type: ignore[arg-type]
    return {"text": repr(label)}


def recall_label(record: Any) -> Hashable:
    match record:
        case list():
            return tuple(map(recall_label, record))
        case {"set": items}:
            return frozenset(map(recall_label, items))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"text": text}:
            return Remembered(text)
    return record  # type: ignore[no-any-return]

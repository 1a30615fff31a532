"""Numbering the members of discrete spaces, so that they can index a table."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.labels import brief

_MOST_REMEMBERED = 1 << 17


class _Range:
    """Whole numbers from `start`. Like all the parts, it raises ValueError for a stranger."""

    hashable = True

    def __init__(self, size: int, start: int = 0) -> None:
        self.size, self.start = size, start

    def index(self, value: Any) -> int:
        if getattr(value, "ndim", 0):
            raise ValueError
        whole = int(value)
        if whole != value or not 0 <= whole - self.start < self.size:
            raise ValueError
        return whole - self.start

    def member(self, index: int) -> Any:
        return index + self.start


class _Tuple:
    """One member of each part, with the last part changing fastest."""

    def __init__(self, parts: Sequence["_Part"]) -> None:
        self.parts = parts
        self.size: int = math.prod(part.size for part in parts)
        self.hashable: bool = type(self) is _Tuple and all(part.hashable for part in parts)

    def index(self, value: Any) -> int:
        if not isinstance(value, tuple | list | np.ndarray):
            raise ValueError
        index = 0
        for part, item in zip(self.parts, value, strict=True):
            index = index * part.size + part.index(item)
        return index

    def member(self, index: int) -> Any:
        items = []
        for part in reversed(self.parts):
            index, position = divmod(index, part.size)
            items.append(part.member(position))
        return tuple(reversed(items))


class _Array(_Tuple):
    def __init__(self, sizes: Any, starts: Any, dtype: Any) -> None:
        super().__init__(list(map(_Range, sizes.ravel().tolist(), starts.ravel().tolist())))
        self.shape, self.dtype = sizes.shape, dtype

    def index(self, value: Any) -> int:
        array = np.asarray(value)
        if array.shape != self.shape:
            raise ValueError
        return super().index(array.ravel().tolist())

    def member(self, index: int) -> Any:
        return np.array(super().member(index), self.dtype).reshape(self.shape)


class _Dict(_Tuple):
    def __init__(self, parts: Mapping[str, "_Part"]) -> None:
        super().__init__(list(parts.values()))
        self.keys = list(parts)

    def index(self, value: Any) -> int:
        if not isinstance(value, dict | Mapping) or len(value) != len(self.keys):
            raise ValueError
        return super().index([value[key] for key in self.keys])

    def member(self, index: int) -> Any:
        return dict(zip(self.keys, super().member(index), strict=True))


_Part = _Range | _Tuple


class Indexer:
    """Numbers the `size` members of a discrete space from 0, in row-major order.

    >>> from gymnasium.spaces import Discrete, Tuple
    >>> hands = indexer(Tuple([Discrete(32), Discrete(11), Discrete(2)]))
    >>> hands.size, hands.index((14, 10, True)), hands.member(329)
    (704, 329, (14, 10, 1))
    """

    def __init__(self, root: _Part, description: str, name: str) -> None:
        self.size: int = root.size
        self._root, self._description, self._name = root, description, name
        self._seen: dict[Any, int] = {}

    def __repr__(self) -> str:
        return f"Indexer({self._description})"

    def index(self, observation: Any) -> int:
        """The number of a member of the space."""
        # This runs on every step, and a look-up is several times quicker than the arithmetic.
        try:
            return self._seen[observation]
        except (KeyError, TypeError):
            return self._work_out(observation)

    def member(self, index: int) -> Any:
        """The member with that number, as the environment would give or take it."""
        if not 0 <= index < self.size:
            raise InputError(f"{self._description} has no member number {index}")
        return self._root.member(int(index))

    def members(self) -> Callable[[int], Any]:
        """`member` for numbers that are known to be in range, as quick as this space allows."""
        if isinstance(self._root, _Range):
            return self._root.start.__add__
        return self.member

    def _work_out(self, observation: Any) -> int:
        try:
            index = self._root.index(observation)
        except (TypeError, ValueError, KeyError, OverflowError):
            raise InputError(
                f"{self._name} {brief(observation)} is outside {self._description}"
            ) from None
        if self._root.hashable and len(self._seen) < _MOST_REMEMBERED:
            self._seen[self._root.member(index)] = index
        return index


def indexer(space_or_count: object, name: str = "observation") -> Indexer:
    """Number a count or a discrete Gymnasium space. Messages call each member a `name`.

    >>> indexer(3, "action").index(3)
    Traceback (most recent call last):
    tdkit.errors.InputError: action 3 is outside the whole numbers from 0 to 2
    """
    if isinstance(space_or_count, Real):
        size = checks.count(f"the number of {name}s", space_or_count)
        return Indexer(_Range(size), f"the whole numbers from 0 to {size - 1}", name)
    return Indexer(_part(space_or_count, name), str(space_or_count), name)


def _part(space: object, name: str) -> _Part:
    from gymnasium import spaces

    match space:
        case spaces.Discrete():
            return _Range(int(space.n), int(space.start))
        case spaces.MultiDiscrete():
            return _Array(space.nvec, space.start, space.dtype)
        case spaces.MultiBinary():
            return _Array(np.full(space.shape, 2), np.full(space.shape, 0), space.dtype)
        case spaces.Tuple():
            return _Tuple([_part(inner, name) for inner in space.spaces])
        case spaces.Dict():
            return _Dict({key: _part(inner, name) for key, inner in space.spaces.items()})
    raise InputError(
        f"a table needs discrete {name}s (a count, Discrete, MultiDiscrete, MultiBinary, or a "
        f"Tuple or Dict of these), not {brief(space)}"
    )


def box_bounds(space: Any) -> tuple[Any, Any] | None:
    """The flat lower and upper bounds of a Box, or None for anything else."""
    if not (hasattr(space, "low") and hasattr(space, "high")):
        return None
    return np.ravel(space.low).astype(np.float64), np.ravel(space.high).astype(np.float64)

"""Where parts keep what changes: arrays, and records of scalars."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Record = Any  # one element of a structured array, which kernels change in place: `clock.steps += 1`
Records = Any  # a structured array

# Numba tests a signed index for being negative at every use, so hot indices are cast with this.
unsigned: Any = np.uint64
# Every state and action is passed around as this, so that each part is compiled only once.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def records(size: int, /, **fields: type) -> Records:
    """`size` zeroed records with the given fields."""
    return np.zeros(size, np.dtype(list(fields.items()), align=True))


def record(**fields: float) -> Record:
    """One record with the given starting values, each kept as an int or a float."""
    holder = records(1, **{name: type(value) for name, value in fields.items()})
    holder[0] = tuple(fields.values())
    return holder[0]


def constant(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view, which marks an array as a setting and not as something learned."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def variables(tree: Any) -> dict[str, NDArray[Any]]:
    """Every array that can change in a tree of parts, by its path. Together they are its state."""
    first_paths: dict[int, tuple[str, NDArray[Any]]] = {}
    for path, array in _leaves(tree, ""):
        if array.flags.writeable:
            first_paths.setdefault(id(array), (path, array))
    return dict(first_paths.values())


def refill(tree: Any, state: dict[str, NDArray[Any]]) -> None:
    """Give a tree the `variables` of one like it, whose arrays may be shorter."""
    for path, array in variables(tree).items():
        array[: len(state[path])] = state[path]


def _leaves(tree: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, np.void):
        yield path, tree.base
    elif isinstance(tree, np.ndarray):
        yield path, tree
    elif isinstance(tree, tuple):
        for name, branch in zip(getattr(tree, "_fields", ()), tree, strict=False):
            yield from _leaves(branch, f"{path}.{name}" if path else name)

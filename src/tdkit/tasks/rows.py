"""Which row of a table stands for which of the user's states."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

from tdkit.errors import InputError
from tdkit.tasks.labels import brief, recall_label, record_label
from tdkit.tasks.spaces import Indexer

# A space with more state-action pairs than this gets rows only for the states that are visited.
LARGEST_FIXED_TABLE = 1 << 22


class FixedRows:
    """A row for every member of a discrete space."""

    grows = False

    def __init__(self, space: Indexer) -> None:
        self.space = space
        self.row = self.find = space.index

    def __len__(self) -> int:
        return self.space.size

    def labels(self) -> Sequence[Any]:
        return [self.space.member(row) for row in range(len(self))]


class GrowingRows:
    """A row for each state in the order that they are met: members of a space, or any hashables."""

    grows = True

    def __init__(self, space: Indexer | None = None) -> None:
        self.space = space
        self.keys: list[Any] = []
        self._rows: dict[Hashable, int] = {}
        self._recalled = False

    def recall(self, keys: Sequence[Hashable]) -> Self:
        """Start from these rows. Those from a file may know a state only by its text."""
        self.keys, self._recalled = list(keys), self.space is None
        self._rows = {key: row for row, key in enumerate(self.keys)}
        return self

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, state: Any) -> int | None:
        """The row of a state, if it has one."""
        key = state if self.space is None else self.space.index(state)
        try:
            row = self._rows.get(key)
        except TypeError:
            raise InputError(
                f"state {brief(state)} is not hashable: pass a tuple, text or a number"
            ) from None
        if row is None and self._recalled:
            row = self._rows.pop(recall_label(record_label(key)), None)
            if row is not None:
                self._rows[key], self.keys[row] = row, key
        return row

    def row(self, state: Any) -> int:
        """The row of a state, which is added if it is new."""
        row = self.find(state)
        if row is None:
            key = state if self.space is None else self.space.index(state)
            if key != key:
                raise InputError("a state cannot be NaN")
            row = self._rows[key] = len(self.keys)
            self.keys.append(key)
        return row

    def labels(self) -> Sequence[Any]:
        return self.keys if self.space is None else [self.space.member(key) for key in self.keys]


Rows = FixedRows | GrowingRows


def rows_for(space: Indexer | None, n_actions: int) -> Rows:
    """Fixed rows if the whole space is small enough to hold, and otherwise growing ones."""
    if space is not None and space.size * n_actions <= LARGEST_FIXED_TABLE:
        return FixedRows(space)
    return GrowingRows(space)

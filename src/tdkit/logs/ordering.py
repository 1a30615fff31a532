"""Putting a log's rows in order: by episode, and by time within each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler.decorators import kernel
from tdkit.errors import InputError
from tdkit.logs import dates
from tdkit.logs.binning import as_numbers
from tdkit.logs.cells import MISSING, Cells, named, numbered
from tdkit.logs.keys import combined

_SHORT = 32  # episodes up to this long are sorted by insertion


def times(cells: Cells, names: Sequence[str], episode: NDArray[np.int32]) -> NDArray[np.int64]:
    """Whole numbers that order the rows as the columns `names` do."""
    columns = [_time(cells, name, episode) for name in names]
    if len(columns) == 1:
        return columns[0]
    nowhere = np.zeros(len(episode), np.bool_)
    return combined([numbered(column, nowhere) for column in columns])[0].astype(np.int64)


def _time(cells: Cells, name: str, episode: NDArray[np.int32]) -> NDArray[np.int64]:
    needed = "every row needs its place in the order"
    if (found := cells.values(name)) is not None:
        cells.refuse(found[1], [name], needed)
        return _whole(found[0])
    codes, labels = cells.coded(name)
    cells.refuse(codes == MISSING, [name], needed)
    numbers = as_numbers(labels)
    if not np.isnan(numbers).any():
        return _whole(numbers)[codes]
    readings = dates.readings(labels)
    usable = [_whole(reading) for reading in readings if not np.isnat(reading).any()]
    if not usable:
        unread = min([np.isnan(numbers), *map(np.isnat, readings)], key=np.count_nonzero)
        expected = "order must be all numbers, or all dates written one way, such as 2024-01-31"
        cells.refuse(unread[codes], [name], expected)
    time = usable[0][codes]
    if not np.array_equal(usable[0], usable[-1]):
        one, other = (np.lexsort((reading[codes], episode)) for reading in usable)
        disputed = np.zeros(len(codes), np.bool_)
        disputed[one[one != other]] = True
        cells.refuse(
            disputed & (usable[0] != usable[1])[codes],
            [name],
            "that is ambiguous, as the day or the month could come first, and the order depends "
            "on which. Write dates as 2024-01-31",
        )
    return time


def _whole(values: NDArray[Any]) -> NDArray[np.int64]:
    """Whole numbers in the same order as `values`."""
    if values.dtype.kind == "f":
        bits = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # adding 0 turns -0 into 0
        return np.asarray(np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits))
    if values.dtype == np.uint64:
        return np.asarray(values.view(np.int64) ^ np.int64(-(2**63)))
    return values.astype(np.int64, copy=False)


def arrangement(
    cells: Cells, episode: NDArray[np.int32], order: Sequence[str]
) -> NDArray[np.int64] | None:
    """The rows by episode and then by `order`, or None if they are so already. Refuses ties."""
    time = times(cells, order, episode) if order else np.arange(len(episode))
    if _in_order(episode, time):
        return None
    rows, tied = _sorted(episode, time)
    if tied.any():
        first = np.flatnonzero(tied)[0]
        raise InputError(
            f"{cells.name}, {named(np.sort(rows[first - 1 : first + 1]))}: the order is tied, as "
            f"in both {cells.quote(rows[first], order)} within one episode ({tied.sum():,} tied "
            "in all). Remove duplicate rows, or add a column to episode or to order."
        )
    return rows


@kernel
def _in_order(episode: NDArray[np.int32], time: NDArray[np.int64]) -> bool:
    for i in range(1, len(episode)):
        if episode[i] < episode[i - 1] or (episode[i] == episode[i - 1] and time[i] <= time[i - 1]):
            return False
    return True


@kernel
def _sorted(
    episode: NDArray[np.int32], time: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """A counting sort by episode, then each episode by time. Marks rows tied with the last."""
    ends = np.zeros(episode.max() + 2, np.int64)
    for e in episode:
        ends[e + 1] += 1
    for e in range(1, len(ends)):
        ends[e] += ends[e - 1]
    rows = np.empty(len(episode), np.int64)
    for row, e in enumerate(episode):
        rows[ends[e]] = row
        ends[e] += 1
    tied = np.zeros(len(episode), np.bool_)
    start = 0
    for end in ends[:-1]:
        # Shell's sort needs no memory, and on a short episode it is insertion alone.
        gap = 1
        while gap * _SHORT < end - start:
            gap = gap * 9 // 4 + 1
        while gap:
            for i in range(start + gap, end):
                row, j = rows[i], i
                while j - gap >= start and time[rows[j - gap]] > time[row]:
                    rows[j] = rows[j - gap]
                    j -= gap
                rows[j] = row
            gap = gap * 4 // 9 if gap > 2 else gap - 1
        for i in range(start + 1, end):
            tied[i] = time[rows[i]] == time[rows[i - 1]]
        start = end
    return rows, tied

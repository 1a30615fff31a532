"""Grouping a numeric state column into ranges."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.io import columns
from tdkit.io.tables import open_table
from tdkit.logs.cells import MISSING, Coded, recoded

Bins = int | Sequence[float] | Mapping[str, int | Sequence[float]] | None
Edges = dict[str, list[float]]


def choose_edges(bins: Bins, state: Mapping[str, Coded], kept: NDArray[np.bool_]) -> Edges:
    """The edges for each state column that `bins` applies to. A count gives equal shares."""
    if bins is None:
        return {}
    names = list(state)
    if isinstance(bins, Mapping):
        columns.require([str(name) for name in bins], names, "bins: the state")
        asked = {names[columns.matches(str(name), names)[0]]: own for name, own in bins.items()}
    else:
        numbers = {name: as_numbers(column.labels) for name, column in state.items()}
        # With one column there is no choice, and a cell that is not a number is named later.
        numeric = [name for name in names if len(names) == 1 or _is_measure(numbers[name])]
        if not numeric:
            raise InputError(f"bins needs a state column of numbers, and none of {names} is one")
        if isinstance(bins, Real):
            count = checks.count("bins", bins, 2)
            numeric = [name for name in numeric if len(numbers[name]) > count]
        asked = dict.fromkeys(numeric, bins)
    return {name: _edges(name, own, state[name], kept) for name, own in asked.items()}


def _is_measure(numbers: NDArray[np.float64]) -> bool:
    return bool(np.isnan(numbers).sum() * 2 < len(numbers))


def _edges(name: str, asked: Any, column: Coded, kept: NDArray[np.bool_]) -> list[float]:
    argument = f"bins for {name!r}"
    if isinstance(asked, str) or not np.iterable(asked):
        count = checks.count(argument, asked, 2, 1_000_000)
        values = np.append(as_numbers(column.labels), np.nan)[column.codes[kept]]
        values = np.sort(values[np.isfinite(values)])
        if not len(values):
            return []
        edges = np.unique(values[np.arange(1, count) * len(values) // count])
        # An edge at the least value would leave an empty bin below it, so it moves up one value.
        above = values[values > values[0]][:1]
        return sorted({*edges[edges > values[0]].tolist(), *above[: values[0] in edges].tolist()})
    given = [checks.number(argument, edge) for edge in asked if edge not in (-np.inf, np.inf)]
    if not given or any(low >= high for low, high in pairwise(given)):
        raise InputError(f"{argument} must be a count, or edges that increase, not {asked!r:.80}")
    return given


def binned(column: Coded, edges: Sequence[float]) -> Coded:
    """A column by range, MISSING where it is neither a number nor the name of a range.

    >>> list(binned(Coded(np.array([0, 1]), pd.Index([3, 10])), [10]).labels)
    ['(-inf, 10)', '[10, inf)']
    """
    bounds = [repr(float(edge)).removesuffix(".0") for edge in (-np.inf, *edges, np.inf)]
    ranges = [f"[{low}, {high})".replace("[-inf", "(-inf") for low, high in pairwise(bounds)]
    labels = pd.Index(ranges, dtype=str)
    numbers = as_numbers(column.labels)
    places = np.searchsorted(edges, numbers, side="right")
    wordy = np.isnan(numbers)
    places[wordy] = labels.get_indexer(column.labels[wordy]) if wordy.any() else MISSING
    return Coded(recoded(column.codes, places), labels)


def as_numbers(labels: pd.Index) -> NDArray[np.float64]:
    """Labels as numbers, read as any cell is, with NaN for those that are not."""
    if labels.dtype.kind in "fiu" or labels.empty:
        return labels.to_numpy(np.float64)
    with open_table(pd.DataFrame({"label": labels.astype(str)}), ["label"]) as table:
        number = f"coalesce({table.numbers('label')[0]}, 'nan'::DOUBLE) AS number"
        return np.asarray(table.relation.project(number).fetchnumpy()["number"])

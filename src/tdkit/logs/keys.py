"""Keys of several columns: numbering them, and finding them again under another type."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.io.writing import guarded
from tdkit.logs.cells import MISSING, Coded, numbered, recoded

_DECIMAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0+)?")


def combined(columns: Sequence[Coded]) -> tuple[NDArray[np.int32], list[NDArray[Any]]]:
    """Each row's key as a number, MISSING if any part is, and each column's code for each key."""
    codes, parts = columns[0].codes, [np.arange(len(columns[0].labels))]
    for column in columns[1:]:
        width = max(len(column.labels), 1)
        missing = (codes == MISSING) | (column.codes == MISSING)
        both = np.multiply(codes, width, dtype=np.int32 if len(parts[0]) * width < 2**31 else int)
        codes, pairs = numbered(np.add(both, column.codes, out=both), missing)
        earlier, last = np.divmod(pairs.to_numpy(np.int64), width)
        parts = [*(part[earlier] for part in parts), last]
    return codes, parts


def key_table(names: Sequence[str], columns: Sequence[Coded]) -> tuple[NDArray[Any], pd.DataFrame]:
    """Each row's key as a number, and the keys in that numbering."""
    codes, parts = combined(columns)
    labels = (column.labels[part] for column, part in zip(columns, parts, strict=True))
    return codes, pd.DataFrame(dict(zip(names, labels, strict=True)))


def paired(
    state_keys: pd.DataFrame, states: NDArray[Any], action_keys: pd.DataFrame, actions: NDArray[Any]
) -> pd.DataFrame:
    """The keys of some states and of their actions, side by side."""
    keys = state_keys.iloc[states], action_keys.iloc[actions]
    return pd.concat([key.reset_index(drop=True) for key in keys], axis=1)


def positions(known: pd.Index, sought: pd.Index) -> NDArray[np.intp]:
    """Where each label is among the `known` ones, or MISSING.

    A column with gaps turns from 2 to 2.0 in pandas, and to text in a file, so those all match.

    >>> positions(pd.Index(["010", "2"]), pd.Index([2.0, 10.0])).tolist()
    [1, -1]
    """
    if known.dtype != sought.dtype:
        found = np.full(len(sought), MISSING)
    elif (found := known.get_indexer(sought)).min(initial=0) != MISSING:
        return found
    kinds: set[str] = {known.dtype.kind, sought.dtype.kind}
    places: dict[Any, int] = {}
    for place, label in enumerate(known):
        meaning = _meaning(label, kinds)
        places[meaning] = MISSING if meaning in places else place
    # A label that looks like a formula gains an apostrophe when it is written to a CSV file.
    places = {guarded(label): at for label, at in places.items() if isinstance(label, str)} | places
    lost = np.flatnonzero(found == MISSING)
    found[lost] = [places.get(_meaning(label, kinds), MISSING) for label in sought[lost]]
    return found


def _meaning(label: Any, kinds: set[str]) -> Any:
    """What a label stands for, when it is compared with labels of these kinds."""
    if not isinstance(label, str):
        return label
    if whole := _WHOLE.fullmatch(label):
        return int(whole[1])
    if kinds & set("fiu") and _DECIMAL.fullmatch(label):
        return float(label)
    if "b" in kinds:
        return {"true": True, "false": False}.get(label.lower(), label)
    if "M" in kinds:
        return pd.to_datetime(label, format="ISO8601", errors="coerce")
    return label


def joined(first: Coded, second: Coded) -> Coded:
    """Two columns end to end, under one sorted set of labels of the first one's type."""
    places = positions(first.labels, second.labels)
    new = places == MISSING
    labels, own = first.labels, first.codes
    if new.any():
        places[new] = len(labels) + np.arange(new.sum())
        ranks, labels = _sorted(_extended(labels, second.labels[new]))
        own, places = recoded(own, ranks), ranks[places]
    return Coded(np.concatenate([own, recoded(second.codes, places)]), labels)


def _extended(labels: pd.Index, more: pd.Index) -> pd.Index:
    if (
        more.dtype.kind == "f"
        and labels.dtype.kind != "f"
        and np.all(np.abs(more.to_numpy()) < 2**53)
    ):
        more = more.astype(np.int64) if np.all(more == np.floor(more)) else more
    if {labels.dtype.kind, more.dtype.kind} <= set("fiu") or labels.dtype.kind == more.dtype.kind:
        return labels.append(more)
    return labels.astype(str).append(more.astype(str))


def _sorted(labels: pd.Index) -> tuple[NDArray[np.intp], pd.Index]:
    if labels.dtype.kind == "O":
        numbers = np.asarray(pd.to_numeric(labels.to_numpy(), errors="coerce"), np.float64)
        order = np.lexsort((labels.argsort().argsort(), numbers))
    else:
        order = labels.argsort()
    return order.argsort(), labels[order]


def lookup(keys: pd.DataFrame, columns: Sequence[Coded]) -> NDArray[np.int32]:
    """For each row of `columns`, its position in `keys`, or MISSING."""
    stacked = []
    for (_, known), column in zip(keys.items(), columns, strict=True):
        own, labels = pd.factorize(known)
        sought = recoded(column.codes, positions(labels, column.labels))
        stacked.append(Coded(np.concatenate([own.astype(np.int32), sought]), labels))
    codes, parts = combined(stacked)
    rows = np.full(len(parts[0]), MISSING)
    rows[codes[: len(keys)]] = np.arange(len(keys))
    return recoded(codes[len(keys) :], rows)

"""Giving a log back with the credit that each step earned."""

import os
from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.io.columns import matches
from tdkit.io.tables import Table, open_table
from tdkit.logs.cells import MISSING, Coded, recoded
from tdkit.logs.keys import lookup
from tdkit.logs.reading import in_table_order, read_rows
from tdkit.logs.reduction import Reduced, reduce
from tdkit.logs.steps import ENDED, Steps

# No leading zeros and at most 15 digits before the point, so that an identifier stays as typed.
_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d+)?"


def remembered(log: Any) -> Any:
    """A way back to a log that outlasts a change of folder, or of the frame's columns."""
    if isinstance(log, str | os.PathLike):
        return os.path.abspath(os.path.expanduser(log))
    return log.copy(deep=False) if isinstance(log, pd.DataFrame) else log


def beside(own: pd.DataFrame, results: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """The user's columns and then the results. A column with a result's name gains `_log`.

    >>> list(beside(pd.DataFrame({"value": ["high"]}), {"value": np.ones(1)}))
    ['value_log', 'value']
    """
    renamed = {name: spare_name(name, own.columns) for name in results if name in own.columns}
    return own.rename(columns=renamed).assign(**results)


def spare_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_log"
    return name


def annotated(
    log: Any,
    fitted: Reduced,
    value: NDArray[np.float64],
    following: NDArray[np.float64],
    gamma: float,
    unchanged: bool,
) -> pd.DataFrame:
    """`log` with each row's value, its successor's value by `following`, and the TD error.

    The rows and their successors come from one reading, so they cannot fall out of step.
    """
    roles = fitted.roles
    with open_table(log, roles.wanted) as table:
        rows = read_rows(table, roles, fitted.edges)
        frame = log if isinstance(log, pd.DataFrame) else _whole(table, fitted)
    if unchanged and not _same(reduce(rows, fitted.name, roles).steps, fitted.steps):
        raise InputError(
            f"{table.name} has changed since it was fitted. Fit it again, or pass it to annotate "
            "to have its new rows valued by this fit."
        )
    columns = [Coded(*pd.factorize(column)) for _, column in rows.state_keys.items()]  # type: ignore[arg-type]
    known = lookup(fitted.state_keys, columns)
    here = np.append(value, np.nan)[recoded(rows.state, known)]
    successor = recoded(np.maximum(rows.successor, MISSING), known)
    there = np.where(rows.successor == ENDED, 0.0, np.append(following, np.nan)[successor])
    there[~rows.used] = np.nan
    results = {"value": here, "next_value": there, "td_error": rows.reward + gamma * there - here}
    return beside(frame, {name: in_table_order(x, rows.places) for name, x in results.items()})


def _same(one: Steps, other: Steps) -> bool:
    return all(np.array_equal(getattr(one, f.name), getattr(other, f.name)) for f in fields(Steps))


def _whole(table: Table, fitted: Reduced) -> pd.DataFrame:
    """Every column. Text that is plainly numbers becomes numbers, but keys stay as typed."""
    roles = fitted.roles
    named = *roles.state, *(roles.next_state or ()), *(roles.action or ())
    keys = {matches(name, table.columns)[0] for name in named}
    frame: pd.DataFrame = table.relation.df()
    for position, held in enumerate(list(frame.columns)):
        cells = frame[held]
        if position not in keys and pd.api.types.infer_dtype(cells) == "string":
            codes, labels = pd.factorize(cells)
            if len(labels) and labels.str.fullmatch(_NUMBER).all():
                numbers = pd.Series(labels.astype(float if _has_fractions(labels) else int))
                frame[held] = numbers.reindex(codes).to_numpy()
    measures = [name for name in (roles.reward, roles.action_prob) if name]
    for name, number in zip(measures, table.numbers(*measures), strict=True):
        position = matches(name, table.columns)[0]
        held = frame.columns[position]
        if frame[held].dtype.kind == "O" and position not in keys:
            frame[held] = table.relation.project(number).df().iloc[:, 0]
    return frame.set_axis(table.columns, axis="columns")


def _has_fractions(labels: pd.Index) -> bool:
    return bool(labels.str.contains("[.eE]").any())

"""From the log and the columns that were typed to a fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

import tdkit
from tdkit.cli.findings import PREDICTED
from tdkit.cli.options import LOG_ARGUMENTS, flag
from tdkit.cli.spelling import number
from tdkit.errors import InputError
from tdkit.io.archives import is_archive
from tdkit.io.tables import open_table
from tdkit.logs.annotation import beside
from tdkit.logs.fits import Fit
from tdkit.logs.fitting import fit


def fitted(log: str | None, options: Mapping[str, Any]) -> Fit:
    """The fit of a log, a saved one or, with no log, that of the example."""
    given = {name: _value(name, text) for name, text in options.items() if text is not None}
    if log is None:
        return _example(given)
    if not is_archive(log):
        return fit(log, **given)
    for name in given:
        raise InputError(f"{flag(name)} cannot go with a saved fit: {log} already fixes it")
    saved = tdkit.load(log)
    if not isinstance(saved, Fit):
        raise InputError(f"{log} holds a saved {type(saved).__name__.lower()}, not a fit")
    return saved


def predicted(result: Fit, path: str) -> pd.DataFrame:
    """A table's own columns, and then the value and interval of each row's state."""
    estimates = result.table[PREDICTED].reindex(result.state_indices(path))
    keys = list(result.state_keys.columns)
    with open_table(path, keys) as table:
        rows = table.relation.df().set_axis(table.columns, axis="columns")
    return beside(rows, {name: estimates[name].to_numpy() for name in PREDICTED})


def _example(given: dict[str, Any]) -> Fit:
    from tdkit import example

    columns = dict(example.COLUMNS)
    if "state" in given:
        known = [name.lower() for name in given["state"] if name.lower() in example.STATE]
        whole = len(known) == len(given["state"])
        columns["next_state"] = [f"next_{name}" for name in known] if whole else None
    result = fit(example.log(), **columns | given)
    result.name = "the example of subscribers"
    return result


def _value(name: str, text: Any) -> Any:
    if name == "bins":
        return _bins(text)
    metavar, _ = LOG_ARGUMENTS[name]
    if metavar == "COLUMNS":
        return [column.strip() for column in text.split(",")]
    numeric = metavar in ("X", "N") and (name, text) != ("lam", "auto")
    return number(flag(name), text) if numeric else text


def _bins(pairs: Sequence[str]) -> dict[str, Any]:
    """One whole number is a count. One edge is written with a point, or a comma after it.

    >>> _bins(["age=4", "dose=0.5,2", "score=0,"])
    {'age': 4, 'dose': [0.5, 2], 'score': [0]}
    """
    bins: dict[str, Any] = {}
    for pair in pairs:
        column, _, text = pair.rpartition("=")
        if not column or column in bins:
            raise InputError(
                f"--bins takes COLUMN=N or COLUMN=EDGE,EDGE,..., once for each column, not {pair!r}"
            )
        edges = [number("each part of --bins", part) for part in text.rstrip(",").split(",")]
        bins[column] = edges[0] if text.strip().isdecimal() else edges
    return bins

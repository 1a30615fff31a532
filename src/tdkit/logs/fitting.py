"""`fit`: values with error bars, from a table of what happened."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tdkit import checks
from tdkit.errors import InputError
from tdkit.io.tables import open_table
from tdkit.logs.annotation import remembered
from tdkit.logs.binning import Bins
from tdkit.logs.cells import named
from tdkit.logs.estimation import Estimation, NoEnd
from tdkit.logs.fits import Fit, Lam, checked_horizon
from tdkit.logs.reading import in_table_order, read_rows
from tdkit.logs.reduction import Reduced, reduce
from tdkit.logs.roles import Names, Roles

_STATES_NAMED = 5


def fit(
    log: Any,
    *,
    episode: Names = None,
    state: Names = None,
    reward: str | None = None,
    action: Names = None,
    action_prob: Names = None,
    order: Names = None,
    next_state: Names = None,
    terminated: Names = None,
    ends: str | None = None,
    where: Names = None,
    gamma: float = 1.0,
    horizon: int | None = None,
    lam: Lam = "auto",
    bins: Bins = None,
    cluster: Names = None,
) -> Fit:
    """Estimate what each state is worth from a log: a file, a glob, a frame or an Arrow table.

    Columns named like an argument (and `step` for `order`) are used without being named; `[]`
    leaves one out. `terminated` and `where` are columns or SQL expressions. `ends` says whether
    a last row that is not marked is "terminal" or "truncated". `bins` is a count or a list of
    edges for the numeric state columns, or a dict of those by column.

    >>> import pandas as pd
    >>> log = pd.DataFrame({"episode": [1, 1, 2], "state": ["A", "B", "B"], "reward": [0, 0, 1]})
    >>> fit(log, ends="terminal").table[["state", "visits", "td", "mc"]]
      state  visits   td   mc
    0     A       1  0.5  0.0
    1     B       2  0.5  0.5
    """
    gamma = checks.number("gamma", gamma, 0, 1)
    horizon = checked_horizon(horizon)
    lam = _checked_lam(lam)
    roles = Roles.checked(
        ends,
        episode=episode,
        state=state,
        reward=reward,
        action=action,
        action_prob=action_prob,
        order=order,
        next_state=next_state,
        terminated=terminated,
        where=where,
        cluster=cluster,
    )
    reduced = _read(log, roles, bins)
    try:
        estimation = Estimation(reduced.steps, gamma, horizon, lam)
    except NoEnd as error:
        raise InputError(_endless(log, reduced, error.states)) from None
    audit = replace(
        reduced.audit, set_aside=estimation.set_aside, excess_ends=estimation.excess_ends
    )
    return Fit(replace(reduced, audit=audit), gamma, horizon, lam, estimation, remembered(log))


def _checked_lam(lam: Lam) -> Lam:
    if isinstance(lam, str):
        if lam != "auto":
            raise InputError(f'lam must be "auto" or a number from 0 to 1, not {lam!r}')
        return lam
    return checks.number("lam", lam, 0, 1)


def _read(log: Any, roles: Roles, bins: Bins) -> Reduced:
    with open_table(log, roles.wanted) as table:
        roles = roles.completed(table.columns)
        rows = read_rows(table, roles, bins)
    return reduce(rows, os.path.basename(table.name), roles)


def _endless(log: Any, reduced: Reduced, states: Any) -> str:
    keys = reduced.state_keys.iloc[states]
    listed = "; ".join(
        ", ".join(f"{name}={label!r:.80}" for name, label in key.items())
        for key in keys.head(_STATES_NAMED).to_dict("records")
    )
    more = f" and {len(keys) - _STATES_NAMED:,} more" if len(keys) > _STATES_NAMED else ""
    # Rows are read again because keeping their places would cost every fit memory.
    with open_table(log, reduced.roles.wanted) as table:
        rows = read_rows(table, reduced.roles, reduced.edges)
    stuck = pd.MultiIndex.from_frame(rows.state_keys).isin(pd.MultiIndex.from_frame(keys))
    bad = in_table_order(rows.used & stuck[rows.state], rows.places)
    return (
        f"{table.name}: at gamma 1 values have no limit, because no end can be reached from "
        f"{listed}{more} ({named(np.flatnonzero(bad))}). Give a gamma below 1, or a horizon; or, "
        "if episodes do end, check terminated and ends."
    )

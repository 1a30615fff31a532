"""The ends that a log has in excess, if its cut-off last rows do not say where they led.

Such a row is no step, whereas a last row that ends its episode is one. So a log keeps every end
but loses some steps that went on, and ends look too common. Losing ends at the same rate undoes it.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.logs.reading import Flags, Rows
from tdkit.logs.steps import ENDED

Ages = NDArray[np.int64]  # for each row, how many of its episode come before it


def excess_ends(rows: Rows) -> Flags:
    """The rows that would have been lost, had they not ended their episodes."""
    lost, ends = rows.kept & ~rows.used, rows.used & (rows.successor == ENDED)
    onward = rows.used & ~ends
    if not (lost.any() and ends.any() and onward.any()):
        return np.zeros_like(lost)
    firsts = np.flatnonzero(rows.first)
    age = np.arange(len(lost)) - np.repeat(firsts, np.diff(firsts, append=len(lost)))
    closing = _closing_period(rows, age, lost, onward)
    survivors = _plainly_steps(rows, lost & ~closing, onward)
    return np.where(closing, ends, _in_proportion(rows, age, ends & ~closing, survivors, onward))


def _closing_period(rows: Rows, age: Ages, lost: Flags, onward: Flags) -> Flags:
    """The rows that are too late for any to have a successor, where some were lost to that.

    A record stops on a date or after so many steps, so either clock can close it.
    """
    closing = np.zeros_like(lost)
    for clock in [age] if rows.time is None else [age, rows.time]:
        late = clock > clock[onward].max()
        closing |= late & lost[late].any()
    return closing


def _plainly_steps(rows: Rows, lost: Flags, onward: Flags) -> Flags:
    """The `lost` rows that record a step that did not end, and not just a last observation.

    An observation has no reward or no action, or else a filler: one unusual reward for them all.
    """
    filled = lost & np.isfinite(rows.reward)
    if rows.action is not None:
        filled &= rows.action >= 0
    paid = rows.reward[filled]
    alike = len(paid) and (paid == paid[0]).all()
    return filled & (not alike or np.mean(rows.reward[onward] == paid[0]) >= 0.5)


def _in_proportion(rows: Rows, age: Ages, ends: Flags, lost: Flags, onward: Flags) -> Flags:
    """Of the `ends`, evenly spaced, the share lost / (lost + onward) of rows like them.

    Those are the rows of the same state and age or, if there are none, of the same age.
    """

    def shares(cell: NDArray[np.int64]) -> NDArray[np.float64]:
        gone, seen = (np.bincount(cell[of], minlength=cell.max() + 1) for of in (lost, onward))
        with np.errstate(invalid="ignore"):
            return np.asarray((gone / (gone + seen))[cell[ends]])

    cell = pd.factorize(rows.state * (age.max() + 1) + age, sort=True)[0]
    share = shares(cell)
    share = np.nan_to_num(np.where(np.isnan(share), shares(age), share))
    by_cell, chosen = cell[ends].argsort(kind="stable"), np.zeros_like(ends)
    due = np.floor(share[by_cell].cumsum() + 0.5)
    chosen[np.flatnonzero(ends)[by_cell]] = np.diff(due, prepend=0) > 0
    return chosen

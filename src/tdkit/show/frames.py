"""A frame of labels and numbers as a table to show."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdkit.show.summary import Table
from tdkit.show.wording import MISSING, label, number

if TYPE_CHECKING:
    import pandas as pd

MOST_IN_REPORT = 1000  # rows

Floats = NDArray[np.float64]


def as_table(caption: str, frame: "pd.DataFrame", keys: int) -> Table:
    """The first `keys` columns hold labels. The rest are counts, or estimates with intervals."""
    columns = [column for _, column in frame.items()]
    measured = [column.to_numpy() for column in columns[keys:] if column.dtype.kind == "f"]
    widths = (frame["high"] - frame["low"]).to_numpy() if measured else np.empty(0)
    decimals = _decimals(np.concatenate([[], *measured]), widths)
    cells = [list(labels(column)) for column in columns[:keys]]
    for column in columns[keys:]:
        places = decimals if column.dtype.kind == "f" else 0
        cells.append([_fixed(value, places) for value in column.astype(float)])
    rows = list(zip(*cells, strict=True))
    return Table(caption, [label(name) for name in frame.columns], rows, range(keys), keys)


def labels(column: "pd.Series[Any]") -> Iterable[str]:
    gaps = column.isna()
    return (MISSING if gap else label(key) for key, gap in zip(column, gaps, strict=True))


def _decimals(values: Floats, widths: Floats) -> int | None:
    """Enough for three digits of a typical number and two of a typical interval's width.

    None if that needs an exponent.
    """
    decimals = max(0, 2 - _magnitude(values), 1 - _magnitude(widths))
    return None if decimals > 7 or (np.abs(values) >= 1e12).any() else decimals


def _magnitude(values: Floats) -> int:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return math.floor(math.log10(np.median(sizes))) if len(sizes) else 2


def _fixed(value: float, decimals: int | None) -> str:
    return number(value) if decimals is None or math.isnan(value) else f"{value:z,.{decimals}f}"

"""The public feature sets. Bounds that are left out are taken from the task."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.labels import numbers

Bounds = tuple[float, ...] | None


class FeatureSet:
    """Checks the settings of a frozen dataclass that has `low` and `high`."""

    low: Any
    high: Any

    def _keep(self, **settings: object) -> None:
        for name in "low", "high":
            settings[name] = _bounds(name, getattr(self, name))
        for name, value in settings.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class TileCoding(FeatureSet):
    """`tilings` grids with `tiles` across each dimension, shifted by 1, 3, 5, ... steps.

    `tiles` is a number, or one for each dimension. Left out, both suit the number of dimensions.
    Values outside `low` and `high` are clipped. A grid too large to hold is hashed.

    >>> TileCoding(8, 8, low=[-1, 0], high=[1, 5])
    TileCoding(tilings=8, tiles=8, low=(-1.0, 0.0), high=(1.0, 5.0))
    """

    tilings: int | None = None
    tiles: Any = None
    low: Any = None
    high: Any = None

    def __post_init__(self) -> None:
        tilings = None if self.tilings is None else checks.count("tilings", self.tilings, 1, 1024)
        self._keep(
            tilings=tilings, tiles=None if self.tiles is None else _counts("tiles", self.tiles)
        )


@dataclass(frozen=True)
class Bins(FeatureSet):
    """One grid of equal bins: a table over rounded states. `bins` may differ by dimension.

    >>> Bins([10, 20])
    Bins(bins=(10, 20), low=None, high=None)
    """

    bins: Any = 10
    low: Any = None
    high: Any = None

    def __post_init__(self) -> None:
        self._keep(bins=_counts("bins", self.bins))


@dataclass(frozen=True)
class Fourier(FeatureSet):
    """cos(pi c . s) for every c of whole numbers from 0 to `order`, with s scaled to [0, 1].

    >>> Fourier(5)
    Fourier(order=5, low=None, high=None)
    """

    order: int = 3
    low: Any = None
    high: Any = None

    def __post_init__(self) -> None:
        self._keep(order=checks.count("order", self.order, 0, 10_000))


FEATURE_SETS = {kind.__name__: kind for kind in (TileCoding, Bins, Fourier)}


def _counts(name: str, given: Any) -> int | tuple[int, ...]:
    if np.ndim(numbers(name, given)) == 0:
        return checks.count(name, given, 1, 10**6)
    return tuple(checks.count(name, each, 1, 10**6) for each in np.ravel(given).tolist())


def _bounds(name: str, given: Any) -> Bounds:
    if given is None:
        return None
    values = numbers(name, given).astype(np.float64).ravel()
    if not np.isfinite(values).all():
        raise InputError(f"{name} must be finite in every dimension, not {values.tolist()}")
    return tuple(values.tolist())

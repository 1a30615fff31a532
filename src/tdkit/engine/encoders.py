"""From a point to its features: which are active, and by how much (Sutton and Barto, 9.5)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import inline, part
from tdkit.engine.storage import Floats, Indices, signed, unsigned

_JUST_UNDER_ONE = 1 - 1e-12
_MIXER = 0x9E3779B97F4A7C15


@inline
def within(value: float, low: float, high: float) -> float:
    """Where a value lies between its bounds, from 0 to just under 1. Outside, it is clipped."""
    return min(max((value - low) / (high - low), 0.0), _JUST_UNDER_ONE)


@part
class Tiles(NamedTuple):
    """One active tile in each of several grids, which are shifted against each other."""

    low: Floats
    high: Floats
    tiles: Floats  # across each dimension
    shifts: Floats  # by dimension and tiling, as shares of a tile
    strides: NDArray[np.uint64]  # of a dimension within a grid; when hashing, random odd numbers
    per_tiling: int
    hashed: bool

    def encode(self, point: Floats, columns: Indices, amounts: Floats) -> None:
        for tiling in range(len(columns)):
            cell = unsigned(0)
            for i in range(len(point)):
                across = within(point[i], self.low[i], self.high[i]) * self.tiles[i]
                cell += unsigned(signed(across + self.shifts[i, tiling])) * self.strides[i]
            if self.hashed:
                mixed = (cell ^ (cell >> unsigned(29))) * unsigned(_MIXER)
                cell = (mixed >> unsigned(32)) * unsigned(self.per_tiling) >> unsigned(32)
            columns[tiling] = tiling * self.per_tiling + signed(cell)
            amounts[tiling] = 1.0


@part
class Waves(NamedTuple):
    """The Fourier basis: cos(pi c . s) for each row c of `frequencies`, with s scaled to [0, 1]."""

    low: Floats
    high: Floats
    frequencies: Floats

    def encode(self, point: Floats, columns: Indices, amounts: Floats) -> None:
        amounts[:] = 0.0
        for i in range(len(point)):
            angle = math.pi * within(point[i], self.low[i], self.high[i])
            for k in range(len(columns)):
                amounts[k] += self.frequencies[k, i] * angle
        for k in range(len(columns)):
            columns[k], amounts[k] = k, math.cos(amounts[k])


@part
class Given(NamedTuple):
    """The point is its features already."""

    def encode(self, point: Floats, columns: Indices, amounts: Floats) -> None:
        for k in range(len(columns)):
            columns[k], amounts[k] = k, point[k]

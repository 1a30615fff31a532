"""Features made ready for one task: their size, their bounds and their encoder."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdkit.engine import encoders
from tdkit.engine.linear import Listed, encode_all
from tdkit.engine.storage import Floats, constant
from tdkit.errors import InputError
from tdkit.methods.features import Bins, FeatureSet, Fourier, TileCoding
from tdkit.tasks.labels import brief, numbers

MOST_TILES = 2**21  # in all the tilings; a larger grid is hashed into this many
MOST_DENSE = 20_000
MOST_LISTED = 200_000_000  # states x active features


@dataclass(frozen=True, eq=False)
class Basis:
    given: Any  # a feature set with its bounds filled in, a matrix or a function
    size: int
    active: int
    binary: bool
    square: float  # x . x, or a bound on it
    low: Floats | None = None  # of a continuous task's observations
    high: Floats | None = None
    encoder: Any = None  # for a continuous task
    listed: Listed | None = None  # for a discrete one
    compiles: bool = False  # whether a user's function has to run inside the compiled loop

    @property
    def continuous(self) -> bool:
        return self.listed is None

    @property
    def built_in(self) -> bool:
        return isinstance(self.given, FeatureSet)

    @property
    def step_scale(self) -> float:
        """What alpha is multiplied by, so that it means the same for any number of tilings."""
        return 1 / self.square if self.built_in else 1.0

    def weights_for(self, initial: float) -> Floats:
        """Built-in features then value every state at `initial`. Others have it as each weight."""
        if isinstance(self.given, Fourier):
            return initial * np.eye(1, self.size).ravel()
        return np.full(self.size, initial * self.step_scale)

    def points(self, observations: Floats) -> Floats:
        """What the encoder takes. A user's function is applied here, in Python."""
        if not callable(self.given):
            return observations
        return _applied(self.given, list(observations), self.size)

    def encoded(self, points: Floats) -> Listed:
        shape = len(points), self.active
        listed = Listed(np.zeros(shape, np.int32), np.zeros(shape))
        encode_all(self.encoder, np.array(points, np.float64, order="C"), *listed)
        return listed


def for_points(features: Any, low: Floats, high: Floats) -> Basis:
    """The basis for continuous observations with these bounds, which may be infinite."""
    features = TileCoding() if features is None else _instance(features)
    if isinstance(features, FeatureSet):
        return _built_in(_bounded(features, low, high))
    if not callable(features):
        raise InputError(
            "continuous observations need td.TileCoding, td.Fourier, td.Bins or a function as "
            f"features, not {brief(features)}"
        )
    ends = (
        np.where(np.isfinite(low), low, np.minimum(high, 0) - 1),
        np.where(np.isfinite(high), high, np.maximum(low, 0) + 1),
    )
    samples = _applied(features, list(np.random.default_rng(0).uniform(*ends, (64, len(low)))))
    size, square = samples.shape[1], float((samples**2).sum(axis=1).max())
    return Basis(features, size, size, False, square or 1.0, low, high, encoders.Given())


def for_states(features: Any, count: int, labels: Callable[[], Sequence[Any]]) -> Basis:
    """The basis for `count` discrete states, with the features of each worked out."""
    features = _instance(features)
    if isinstance(features, FeatureSet):
        points = numbers("states that have tiles, bins or Fourier features", labels())
        points = points.astype(np.float64).reshape(count, -1)
        # A whole number stands for the stretch up to the next, so that bins hold equally many.
        whole = (points == np.floor(points)).all(axis=0) | (np.ptp(points, axis=0) == 0)
        basis = _built_in(_bounded(features, points.min(axis=0), points.max(axis=0) + whole))
        _require_listable(count, basis.active)
        encoded = basis.encoded(points)
        listed = Listed(constant(encoded.columns), constant(encoded.amounts))
        return dataclasses.replace(basis, low=None, high=None, listed=listed)
    matrix = _applied(features, labels()) if callable(features) else _matrix(features, count)
    active = max(int(np.count_nonzero(matrix, axis=1).max()), 1)
    _require_listable(count, active)
    columns = np.argsort(matrix == 0, axis=1, kind="stable")[:, :active]
    listed = Listed(
        constant(columns.astype(np.int32)), constant(np.take_along_axis(matrix, columns, 1))
    )
    binary, square = bool(np.isin(matrix, (0, 1)).all()), float((matrix**2).sum(axis=1).max())
    return Basis(matrix, matrix.shape[1], active, binary, square or 1.0, listed=listed)


def _instance(features: Any) -> Any:
    return (
        features() if isinstance(features, type) and issubclass(features, FeatureSet) else features
    )


def _require_listable(states: int, active: int) -> None:
    if states * active > MOST_LISTED:
        raise InputError(
            f"{states:,} states with {active:,} features each are past {MOST_LISTED:,}"
        )


def _matrix(features: Any, count: int) -> Floats:
    matrix = numbers("features", features.toarray() if hasattr(features, "toarray") else features)
    if matrix.ndim != 2 or len(matrix) != count or not matrix.size:
        raise InputError(
            f"features must have a row for each of {count:,} states, not shape {matrix.shape}"
        )
    if len(bad := np.argwhere(~np.isfinite(matrix))):
        raise InputError(f"features must be finite, but are not for state {bad[0][0]}")
    return matrix.astype(np.float64)


def _applied(function: Callable[[Any], Any], states: Sequence[Any], size: int = 0) -> Floats:
    rows = []
    for state in states:
        row = numbers("what the feature function gives", function(state))
        size = size or row.size
        if row.shape != (size,) or not size or not np.isfinite(row).all():
            raise InputError(
                f"the feature function must give {size} finite numbers for every state, but "
                f"gives {brief(row.tolist())} for {brief(state)}"
            )
        _require_listable(len(states), int(np.count_nonzero(row)))
        rows.append(row)
    return np.array(rows, np.float64).reshape(len(rows), size)


def _bounded(features: Any, low: Floats, high: Floats) -> Any:
    """The feature set with a bound for each dimension: its own, or else the task's."""
    low, high = (
        usual if own is None else _by_dimension(name, own, len(usual))
        for name, own, usual in (("low", features.low, low), ("high", features.high, high))
    )
    # Environments often write "no bound" as the largest float32.
    if len(open_ended := np.flatnonzero(~(np.maximum(abs(low), abs(high)) < 1e30))):
        shown = [
            [round(x, 3) if abs(x) < 1e30 else "?" for x in end.tolist()] for end in (low, high)
        ]
        raise InputError(
            f"dimension{'s' * (len(open_ended) > 1)} {' and '.join(map(str, open_ended))} of the "
            "observation must have bounds to be given features. Give them as in "
            f"features=td.{type(features).__name__}(low={shown[0]}, high={shown[1]})".replace(
                "'", ""
            )
        )
    if len(empty := np.flatnonzero(low >= high)):
        raise InputError(f"low must be below high, but is not in dimension {empty[0]}")
    return dataclasses.replace(features, low=low, high=high)


def _by_dimension(name: str, given: Any, dimensions: int) -> Floats:
    if np.size(given) not in (1, dimensions):
        raise InputError(
            f"{name} has {np.size(given)} numbers, but states have {dimensions} dimensions"
        )
    return np.full(dimensions, given, np.float64)


def _built_in(features: Any) -> Basis:
    low, high = constant(np.array(features.low)), constant(np.array(features.high))
    dimensions = len(low)
    if isinstance(features, Fourier):
        size = (features.order + 1) ** dimensions
        if size > MOST_DENSE:
            raise InputError(
                f"order {features.order} in {dimensions} dimensions is past the limit of "
                f"{MOST_DENSE:,} Fourier features: lower it, or use td.TileCoding"
            )
        frequencies = np.array(
            [*itertools.product(range(features.order + 1), repeat=dimensions)], float
        )
        waves = encoders.Waves(low, high, constant(frequencies))
        return Basis(features, size, size, False, float(size), low, high, waves)
    if isinstance(features, Bins):
        tilings, tiles = 1, _by_dimension("bins", features.bins, dimensions)
    else:
        # Each dimension needs its own shifts. With many, only wide tiles are ever met twice.
        tilings = features.tilings or min(max(16, 2 ** math.ceil(math.log2(4 * dimensions))), 256)
        across = features.tiles or (8 if dimensions <= 2 else 6 if dimensions <= 4 else 4)
        features = dataclasses.replace(features, tilings=tilings, tiles=across)
        tiles = _by_dimension("tiles", across, dimensions)
    shifts = np.outer(2 * np.arange(dimensions) + 1, np.arange(tilings)) % tilings / tilings
    widths = [int(count) + (tilings > 1) for count in tiles]  # a shifted grid reaches one further
    hashed = math.prod(widths) * tilings > MOST_TILES
    per_tiling = MOST_TILES // tilings if hashed else math.prod(widths)
    if hashed:
        strides = np.random.PCG64(0).random_raw(dimensions) | np.uint64(1)
    else:
        strides = np.array([math.prod(widths[i + 1 :]) for i in range(dimensions)], np.uint64)
    tiles *= 1 + 1e-14  # so that rounding, as in 1 / 49 * 49, leaves no edge in the tile below
    grid = encoders.Tiles(
        low, high, constant(tiles), constant(shifts), constant(strides), per_tiling, hashed
    )
    return Basis(features, tilings * per_tiling, tilings, True, float(tilings), low, high, grid)

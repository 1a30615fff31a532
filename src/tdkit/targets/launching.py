"""Checking a call's arrays, and running its kernel on them."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any

import numba
import numpy as np

from tdkit import checks
from tdkit.cores import cores
from tdkit.errors import InputError
from tdkit.targets import faults
from tdkit.targets.arrays import DOUBLE, SINGLE, Array, gather

_BOOL = np.dtype(np.bool_)
_WORTH_THREADS = 2**20  # numbers in an array
_MOST_THREADS, _NARROWEST = 4, 256


class Launcher:
    """Calls one kernel. `names` are its arrays: numbers, then `terminated` and `truncated`.

    If the last of the numbers is `log_ratios`, the last output starts as their exponential. A step
    reads its ratio and Q value `lag` rows after its own. If `windowed`, the last setting is n.
    """

    def __init__(
        self, kernel: Any, names: str, outputs: int = 1, lag: int = 0, windowed: bool = False
    ) -> None:
        self.kernel, self.outputs = kernel, outputs
        self.lag, self.windowed = lag, windowed
        self.names = [*names.split(), "terminated", "truncated"]
        self.numbers = len(self.names) - 2
        self.has_ratios = "log_ratios" in self.names
        self._entries: dict[object, Callable[..., bool]] = {}

    def __call__(self, given: tuple[Any, ...], axis: int, *settings: float) -> list[Any]:
        if type(axis) is int and axis == 0 and self._is_plain(given):
            first = given[0]
            if first.shape[-1] != 1 or first.ndim == 1:
                return self._run(given, given, 0, (first.dtype, first.ndim), settings)
            results = self._run(given, [x.ravel() for x in given], 0, (first.dtype, 1), settings)
            return [result[:, None] for result in results]
        arrays, form = gather(self.names, given, self.numbers)
        shape = arrays[0].shape
        if not shape:
            raise InputError(f"{self.names[0]} must have a time axis, not be a single number")
        if not isinstance(axis, Integral):
            raise InputError(f"axis must be an integer, not {axis!r}")
        axis = checks.count("axis", axis, -len(shape), len(shape) - 1) % len(shape)
        cube = math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])
        fewest = cube if cube[0] != 1 else cube[1:] if cube[2] != 1 else cube[1:2]
        shaped = [array.reshape(fewest) for array in arrays]
        kind = tuple((array.dtype, array.ndim, array.flags.c_contiguous) for array in shaped)
        results = [x.reshape(shape) for x in self._run(arrays, shaped, axis, kind, settings)]
        for result in results if form.is_float16 else ():
            faults.check_fits_float16(result, axis)
        return [form.of(result) for result in results]

    def _is_plain(self, given: tuple[Any, ...]) -> bool:
        """Whether nothing needs converting. On small arrays, finding that out is half the work."""
        first = given[0]
        if type(first) is not np.ndarray:
            return False
        shape, dtype = first.shape, first.dtype
        for x in given:
            if type(x) is not np.ndarray or x.shape != shape or not x.flags.c_contiguous:
                return False
        for x in given[1:-2]:
            if x.dtype is not dtype:
                return False
        floats = dtype is SINGLE or dtype is DOUBLE
        return floats and 0 < len(shape) <= 2 and given[-1].dtype is given[-2].dtype is _BOOL

    def _run(
        self,
        arrays: Sequence[Array],
        shaped: Sequence[Array],
        axis: int,
        kind: object,
        settings: tuple[float, ...],
    ) -> list[Array]:
        """`shaped` are the `arrays` as the kernel takes them, and `kind` stands for their types."""
        first = shaped[0]
        results = [np.empty(first.shape, first.dtype)]
        if not first.size:
            return results * self.outputs
        if self.has_ratios:
            results += [np.empty_like(results[0]) for _ in range(1, self.outputs)]
            with np.errstate(over="ignore"):  # a ratio too large to hold is clipped anyway
                np.exp(shaped[-3], out=results[-1])
            shaped = [*shaped[:-3], *shaped[-2:]]
        entry = self._entries.get(kind) or self._compile(kind, shaped, settings)
        sequences = first.shape[-1] if first.ndim > 1 else 1
        if first.size < _WORTH_THREADS or sequences < 2 * _NARROWEST:
            sound = entry(*shaped, *results, *settings, 0, sequences)
        else:
            sound = _on_threads(functools.partial(entry, *shaped, *results, *settings), sequences)
        if not sound:
            named = dict(zip(self.names, arrays, strict=True))
            window = int(settings[-1]) if self.windowed else 1
            faults.refuse(named, results[0].reshape(arrays[0].shape), axis, window, self.lag)
        return results

    def _compile(
        self, kind: object, inputs: Sequence[Array], settings: tuple[float, ...]
    ) -> Callable[..., bool]:
        """The kernel for arrays like these, read-only or not, with no search on each call."""
        number, ndim = numba.from_dtype(inputs[0].dtype), inputs[0].ndim
        layout = "C" if all(array.flags.c_contiguous for array in inputs) else "A"
        signature = (
            *(
                numba.types.Array(numba.from_dtype(x.dtype), ndim, layout, readonly=True)
                for x in inputs
            ),
            *[numba.types.Array(number, ndim, "C")] * self.outputs,
            *(numba.int64 if isinstance(setting, int) else number for setting in (*settings, 0, 0)),
        )
        self._entries[kind] = self.kernel.compile(signature)
        return self._entries[kind]


def _on_threads(work: Callable[[int, int], bool], sequences: int) -> bool:
    """Share the sequences among a few threads. One core alone cannot keep memory busy."""
    threads = min(cores(), _MOST_THREADS, sequences // _NARROWEST)
    edges = [sequences * k // threads for k in range(threads + 1)]
    shares = [(first, stop - first) for first, stop in itertools.pairwise(edges)]
    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(work, *share) for share in shares[1:]]
        return all([work(*shares[0]), *(other.result() for other in others)])

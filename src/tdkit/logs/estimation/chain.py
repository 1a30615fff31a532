"""Solving x = b + M x for many columns b at once, where M holds discounted moves."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import linalg

from tdkit.errors import InputError
from tdkit.exact import linear
from tdkit.exact.table import Matrix, Table
from tdkit.logs.estimation.edges import Floats

_LARGEST_INVERTED = 2000  # states


class Chain:
    def __init__(self, moves: Matrix) -> None:
        self.moves = moves

    @cached_property
    def direct(self) -> Callable[[Floats], Floats] | None:
        """Multiplies by the inverse of I - M, if that is cheap to have."""
        size = self.moves.shape[0]
        if size <= _LARGEST_INVERTED:
            return np.linalg.inv(np.eye(size) - self.moves.toarray()).__matmul__
        leak = np.maximum(1 - self.moves.sum(axis=1), 0.0)
        return linear.factored(Table(self.moves, np.zeros(size), leak, 1.0))

    def carried(self, b: Floats, tol: float) -> Floats:
        if not self.moves.nnz:
            return b
        if self.direct:
            return self.direct(b)
        system = operator(lambda x: x - self.moves @ x, b.shape)
        x, failed = linalg.bicgstab(system, b.ravel(), rtol=tol, maxiter=500)
        if failed:
            x, failed = linalg.gcrotmk(system, b.ravel(), rtol=tol, m=10, k=5)
        require_converged(failed)
        return np.asarray(x).reshape(b.shape)


def operator(apply: Callable[[Floats], Floats], shape: tuple[int, ...]) -> Any:
    """A map of tables as a map of flat vectors, which is what SciPy's solvers take."""
    size = shape[0] * shape[1]
    return linalg.LinearOperator(
        (size, size), lambda x: apply(x.reshape(shape)).ravel(), dtype=float
    )


def require_converged(failed: object) -> None:
    if failed:
        raise InputError(
            "the values did not converge, as too few episodes are followed to an end: "
            "give a smaller gamma or lam, or a horizon"
        )

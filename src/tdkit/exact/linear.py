"""Ways to solve (I - gamma P) x = b for a chain. Callers check the answers."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.sparse import csgraph, diags_array, linalg

from tdkit.exact.backups import ROUNDOFF, Floats, Indices
from tdkit.exact.graphs import components
from tdkit.exact.interrupt import checkpoint
from tdkit.exact.table import Matrix, Table

Solver = Callable[[Floats], Floats]

_SMALL = 300  # states that factor in milliseconds whatever their links
_LARGEST_BAND = 30_000_000  # entries
_MOST_DOUBLINGS = 40


def solvers(chain: Table) -> Iterator[Solver]:
    """Approximate solvers, the likeliest to be quick first.

    Chains that mix slowly have narrow cuts and factor with little fill. Those that would fill in
    are well connected, so they mix fast and a Krylov method needs few steps.
    """
    if np.diff(chain.moves.indptr).max() <= 1:
        yield partial(_doubled, chain)
    links, system = _system(chain)
    with suppress(RuntimeError):  # how SuperLU says that rounding made the system singular
        if solve := _cheaply_factored(links, system):
            yield solve
        else:
            yield partial(_krylov, linalg.bicgstab, system, 100 + math.isqrt(chain.n_states), None)
            yield partial(_krylov, linalg.gcrotmk, system, 20, None)
            rough = linalg.spilu(system.tocsc(), 1e-10, fill_factor=20, diag_pivot_thresh=0)
            guide = linalg.LinearOperator(system.shape, rough.solve, dtype=np.float64)
            yield partial(_krylov, linalg.gcrotmk, system, 50, guide)


def factored(chain: Table) -> Solver | None:
    """A direct solver, which takes many right-hand sides at once, if the chain factors cheaply."""
    return _cheaply_factored(*_system(chain))


def _system(chain: Table) -> tuple[Matrix, Matrix]:
    links = _links(chain)
    # Summing the ways out, rather than taking 1 - P(s, s), keeps a tiny chance of leaving exact.
    return links, (diags_array(chain.leak + links.sum(axis=1)) - links).tocsr()


def _cheaply_factored(links: Matrix, system: Matrix) -> Solver | None:
    if links.shape[0] <= _SMALL:
        return _factored(system, "COLAMD")
    label = components(links)
    if np.bincount(label).max() <= 8 or np.diff(links.indptr).max() <= 1:
        # In the order of the labels the system is triangular, but for small or simple loops.
        order = np.argsort(label)[::-1]
        return _reordered(_factored(system[order][:, order], "NATURAL"), order)
    return _factored(system, "COLAMD") if _band(links)[1] ** 3 <= 1000 * system.nnz else None


def eliminate(chain: Table, b: Floats) -> Floats | None:
    """Solve for each column of `b` with no subtraction; None if that needs too much memory.

    This is Grassmann, Taksar and Heyman's elimination. It is slow, but stays accurate when
    episodes last 1e16 steps or more, where every other method fails.
    """
    links = _links(chain)
    order, width = _band(links)
    n = chain.n_states
    if n * width > _LARGEST_BAND:
        return None
    # Rows overlap in memory, but never within `width` of the diagonal.
    p = as_strided(np.zeros(n * (2 * width + 1)), (n, n), (16 * width, 8))
    entries = links[order][:, order].tocoo()
    p[entries.row, entries.col] = entries.data
    leak, x, leaving = chain.leak[order], b[order], np.empty(n)
    for state in range(n):
        checkpoint()
        later = slice(state + 1, state + 1 + width)
        leaving[state] = leak[state] + p[state, later].sum()
        share = p[later, state] / leaving[state]
        p[later, later] += np.outer(share, p[state, later])
        leak[later] += share * leak[state]
        x[later] += np.outer(share, x[state])
    for state in reversed(range(n)):
        later = slice(state + 1, state + 1 + width)
        x[state] = (x[state] + p[state, later] @ x[later]) / leaving[state]
    return x[np.argsort(order)]


def _doubled(chain: Table, b: Floats) -> Floats:
    """Where no state has two successors, sum b over the next 1, 2, 4, ... steps."""
    moves, x = chain.moves, b.copy()
    ahead, weight = np.arange(chain.n_states), np.zeros(chain.n_states)
    goes_on = np.diff(moves.indptr) > 0
    ahead[goes_on], weight[goes_on] = moves.indices, chain.gamma * moves.data
    for _ in range(_MOST_DOUBLINGS):
        x += weight * x.take(ahead)
        weight *= weight.take(ahead)
        ahead = ahead.take(ahead)
        if weight.max() < ROUNDOFF:
            break
    return x


def _links(chain: Table) -> Matrix:
    """The discounted moves between different states."""
    links = chain.moves * chain.gamma
    links.data[links.indices == np.repeat(np.arange(chain.n_states), np.diff(links.indptr))] = 0
    links.eliminate_zeros()
    links.sum_duplicates()
    return links


def _band(links: Matrix) -> tuple[Indices, int]:
    """An order of the states that keeps linked ones close, and the furthest apart that two are."""
    order = csgraph.reverse_cuthill_mckee(links).astype(np.intp)
    place = np.argsort(order)
    apart = np.repeat(place, np.diff(links.indptr)) - place[links.indices]
    return order, int(np.abs(apart).max(initial=0))


def _factored(system: Matrix, ordering: Any) -> Solver:
    checkpoint()
    # The diagonal dominates, so there is no need to pivot.
    factors = linalg.splu(system.tocsc(), ordering, diag_pivot_thresh=0, relax=1, panel_size=4)
    return factors.solve


def _reordered(solve: Solver, order: Indices) -> Solver:
    place = np.argsort(order)
    return lambda b: solve(b[order])[place]


def _krylov(method: Any, system: Matrix, steps: int, guide: object, b: Floats) -> Floats:
    scale = np.abs(b).max() or 1.0  # SciPy's tests for breakdown are absolute
    x: Floats = method(system, b / scale, rtol=1e-8, maxiter=steps, M=guide, callback=checkpoint)[0]
    return x * scale

"""Every linear solver, the fallbacks too, against dense algebra."""

import numpy as np
import pytest
import scipy.sparse as sp

from tdkit.exact import linear
from tdkit.exact.table import Table

N = 600
HERE = np.arange(N)[:, None]
SUCCESSORS = {
    "scattered": np.random.default_rng(0).integers(N, size=(N, 4)),
    "deterministic": np.random.default_rng(0).integers(N, size=(N, 1)),
    "ring": (HERE + np.array([-1, 0, 1])) % N,
    "acyclic": HERE // np.array([2, 3, 5]),
    "resetting": np.hstack([(HERE + 1) % N, 0 * HERE]),
}


@pytest.mark.parametrize("shape", SUCCESSORS)
def test_each_solver_agrees_with_dense_algebra(shape):
    successors = SUCCESSORS[shape]
    P = np.zeros((N, N))
    np.add.at(P, (HERE, successors), 1 / successors.shape[1])
    b = np.random.default_rng(1).random(N)
    chain = Table(sp.csr_array(P), b, np.zeros(N), 0.95)
    expected = np.linalg.solve(np.eye(N) - 0.95 * P, b)
    answers = [solve(b) for solve in linear.solvers(chain)]
    assert answers
    for answer in answers:
        assert answer == pytest.approx(expected, rel=1e-5)
    assert linear.eliminate(chain, b[:, None]).ravel() == pytest.approx(expected, rel=1e-12)

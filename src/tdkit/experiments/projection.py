"""`project`: what linear TD converges to on a model, and the best that its features can do.

With features X, the policy's moves P and rewards r, and the behaviour's share of visits D, the
TD(lambda) fixed point solves X' D (I - gamma lam P)^-1 (r + gamma P X w - X w) = 0.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import splu

from tdkit import checks, exact, tasks
from tdkit.errors import InputError
from tdkit.experiments.scoring import Answers
from tdkit.experiments.setup import Setup
from tdkit.methods import TD, Layout
from tdkit.methods.method import Floats
from tdkit.shown import Shown
from tdkit.tasks import MDP, policy_probabilities
from tdkit.tasks.reach import reachable_states

MOST_FEATURES, MOST_ENTRIES = 5000, 50_000_000  # of the dense matrix of states by features
_RANK = 1e-10  # a singular value under this share of the largest is rounding
# With so rare a restart, visits to a chain that never ends are its long-run distribution.
_GOING_ON = 1 - 1e-11


class Approximation(NamedTuple):
    """Weights, the values that they give, and their RMS error as `Run.error` measures it."""

    weights: Floats
    v: Floats
    error: float


@dataclass(frozen=True, eq=False, repr=False)
class Projection(Shown):
    """Where linear TD settles (None if nowhere), and the fit with the least error."""

    fixed_point: Approximation | None
    best: Approximation
    stable: bool  # whether plain TD's expected update leads to the fixed point
    v: Floats  # the policy's exact values
    visits: Floats  # each state's share of the behaviour's steps
    lam: float
    mdp: MDP
    layout: Layout


def project(
    task: Any,
    features: Any = None,
    *,
    policy: Any = None,
    behaviour: Any = None,
    lam: float = 0.0,
    gamma: float | None = None,
    initial: Any = None,
) -> Projection:
    """The exact TD(`lam`) fixed point of a task with a model, and the best possible fit.

    The arguments are those of `train`, and time limits are ignored. Where many weights give the
    same values, these are the nearest to `initial`, as learning's are.

    >>> project("boyan").fixed_point.weights.round(6) + 0
    array([-24., -16.,  -8.,   0.])
    >>> project("baird").stable
    False
    """
    lam, mdp = checks.number("lam", lam, 0, 1), tasks.as_model(task)
    given = {"policy": policy, "behaviour": behaviour, "initial": initial, "features": features}
    return projected(Answers(mdp, Setup.checked(mdp, TD(), gamma=gamma, **given).layout), lam)


def projected(answers: Answers, lam: float) -> Projection:
    """The same, for a layout that has been checked."""
    mdp, layout = answers.mdp, answers.layout
    features, start = _features(layout)
    target = _probabilities(mdp, layout.policy)
    acting = _probabilities(mdp, layout.behaviour) if layout.off_policy else target
    truth = exact.evaluate(mdp, target, gamma=layout.gamma).v
    moves, rewards = _chain(mdp, target)
    visits = _solved(_chain(mdp, acting)[0].T, mdp.start) * reachable_states(mdp, acting > 0)
    visits = np.maximum(visits, 0) / visits.sum()

    def approximation(change: Floats) -> Approximation:
        v = np.where(mdp.terminal, 0.0, features @ (start + change))
        error = answers.error(v, predicts=True)
        assert error is not None
        return Approximation(start + change, v, error)

    judged = reachable_states(mdp, target > 0)
    best = np.linalg.lstsq(features[judged], (truth - features @ start)[judged], _RANK)[0]
    change, stable = _fixed_point(features, start, layout.gamma * moves, rewards, visits, lam)
    fixed = None if change is None else approximation(change)
    return Projection(
        fixed, approximation(np.asarray(best)), stable, truth, visits, lam, mdp, layout
    )


def _fixed_point(
    features: Floats, start: Floats, moves: Any, rewards: Floats, visits: Floats, lam: float
) -> tuple[Floats | None, bool]:
    """The way from `start` to the fixed point, and whether TD takes it. `moves` are discounted."""
    # Features that are orthonormal under the visits have the same span, and no redundancy.
    _, sizes, directions = np.linalg.svd(np.sqrt(visits)[:, None] * features, full_matrices=False)
    kept = sizes > _RANK * sizes[0]
    sizes, to_weights = sizes[kept], directions[kept].T / sizes[kept]
    x, v = features @ to_weights, features @ start
    errors = np.column_stack([x - moves @ x, rewards + moves @ v - v])
    system = (visits[:, None] * x).T @ _solved(lam * moves, errors)
    a, b = system[:, :-1], system[:, -1]
    solution = np.linalg.lstsq(a, b, _RANK)[0]
    if np.linalg.norm(a @ solution - b) > 1e-6 * np.linalg.norm(b):
        return None, False
    # The first test is enough, and unlike the second does not suffer from rarely used features.
    stable = (np.linalg.eigvalsh(a + a.T) > -_RANK).all() or (
        np.linalg.eigvals(sizes[:, None] * a * sizes).real > 0
    ).all()
    return to_weights @ solution, bool(stable)


def _features(layout: Layout) -> tuple[Floats, Floats]:
    """The matrix with a row for each state, and the weights that learning starts from."""
    basis, initial = layout.basis, layout.initial
    if basis is None or basis.listed is None:
        raise InputError("give features: a table can hold the exact values, as from td.evaluate")
    if basis.size > MOST_FEATURES or basis.size * layout.n_states > MOST_ENTRIES:
        raise InputError(
            f"{layout.n_states:,} states with {basis.size:,} features are too many to project: the "
            f"limits are {MOST_FEATURES:,} features, and {MOST_ENTRIES:,} states times features"
        )
    matrix = np.zeros((layout.n_states, basis.size))
    rows = np.arange(layout.n_states)[:, None]
    np.add.at(matrix, (rows, basis.listed.columns), basis.listed.amounts)
    return matrix, basis.weights_for(initial) if isinstance(initial, float) else np.ravel(initial)


def _probabilities(mdp: MDP, policy: Floats | None) -> Floats:
    return policy_probabilities(mdp.legal, "uniform" if policy is None else policy, "policy")


def _chain(mdp: MDP, policy: Floats) -> tuple[Any, Floats]:
    """A policy's chances of moving between states without ending, and its mean rewards."""
    pairs = np.repeat(np.arange(policy.size), np.diff(mdp.offsets))
    states, chances = pairs // mdp.n_actions, policy.ravel()[pairs] * mdp.probability
    shape = mdp.n_states, mdp.n_states
    moves = csr_array((chances * ~mdp.terminated, (states, mdp.next_state)), shape=shape)
    return moves, np.bincount(states, chances * mdp.reward, mdp.n_states).astype(np.float64)


def _solved(moves: Any, b: Floats) -> Floats:
    """b + moves b + moves^2 b + ..."""
    return np.asarray(splu((eye_array(len(b)) - _GOING_ON * moves).tocsc()).solve(b))

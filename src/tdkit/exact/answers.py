"""The public questions: what is best, and what is this policy worth."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.exact import graphs
from tdkit.exact.backups import Floats
from tdkit.exact.errors import Endless, PrecisionWarning
from tdkit.exact.evaluation import Values, chain_values, loop_totals
from tdkit.exact.interrupt import interruptibly
from tdkit.exact.optimum import optimum
from tdkit.exact.solution import Solution
from tdkit.exact.table import Table
from tdkit.tasks import MDP, as_model, policy_probabilities

Result = TypeVar("Result")

DEFAULT_TOL = 1e-8
_BATCH_OUTCOMES = 100_000


def solve(task: Any, *, gamma: float | None = None, tol: float = DEFAULT_TOL) -> Solution:
    """The optimal values of a task, and a policy that attains them. Time limits are ignored.

        v*(s) = max_a E[r + gamma v*(s')]

    `tol` bounds the error of every value. Where float64 cannot reach it, a `PrecisionWarning` and
    `.error_bound` say what was reached. Values with no bound raise `UnboundedError`.

    >>> round(solve("cliff", gamma=1).start_value, 6)
    -13.0
    """
    tol = checks.number("tol", tol, 0, above=True)
    mdp, gamma = _model(task, gamma)
    v, policy, error = _worked_out(mdp, lambda: optimum(Table.of(mdp, gamma), tol))
    return _vetted(Solution(mdp, gamma, v, policy, float(error), optimal=True), tol)


def evaluate(task: Any, policy: ArrayLike | str, *, gamma: float | None = None) -> Solution:
    """The values of a policy: actions, (states, actions) probabilities, or "uniform".

        v(s) = sum_a pi(a | s) E[r + gamma v(s')]

    Time limits are ignored. At gamma 1, an endless loop that pays nothing is worth 0, and any
    other raises `UnboundedError`.

    >>> round(evaluate("random-walk", "uniform").start_value, 6)
    0.5
    """
    mdp, gamma = _model(task, gamma)
    probabilities = policy_probabilities(mdp.legal, policy)

    def work() -> Values:
        chain = Table.of(mdp, gamma).mixing(probabilities)
        endless = np.flatnonzero(_endless_totals(chain) != 0)
        if len(endless):
            raise Endless(endless, "the policy never ends, and rewards or costs never stop")
        return chain_values(chain)

    v, _, error, _ = _worked_out(mdp, work)
    taken = np.where(mdp.legal, probabilities, 0.0)
    shown = taken.argmax(axis=1) if np.count_nonzero(taken, axis=1).max() <= 1 else taken
    solution = Solution(mdp, gamma, v, shown, float(error), optimal=False)
    return _vetted(solution, DEFAULT_TOL * max(1.0, np.abs(v).max()))


def start_values(mdp: MDP, policies: NDArray[np.integer[Any]], gamma: float) -> Floats:
    """The expected return from the start of each row of `policies`, an action for each state.

    What a policy does in states that it never visits does not matter. Its value is -inf (inf) if
    it may loop for ever at a cost (gain), and NaN if there is no answer: endless gains and costs
    offset each other, or float64 cannot find the value.

    >>> cliff = as_model("cliff")
    >>> start_values(cliff, np.zeros((1, cliff.n_states), int), gamma=1)
    array([-inf])
    """
    table = Table.of(mdp, gamma)
    tol = DEFAULT_TOL * np.abs(mdp.reward).max()
    # Small chains are solved many at a time, as one chain, to share the cost of setting up.
    together = max(1, _BATCH_OUTCOMES * mdp.n_actions // (table.moves.nnz + len(table.reward)))

    def work(some: NDArray[np.integer[Any]]) -> Any:
        chain, start = table.following_each(some), np.tile(mdp.start, len(some))
        visited = np.flatnonzero(graphs.steps_from(chain.moves, start > 0) < np.inf)
        owners = visited // mdp.n_states
        totals: Any = np.bincount(owners, _endless_totals(chain.among(visited)), len(some))
        ending = visited[totals[owners] == 0]
        if not len(ending):
            return totals
        values = chain_values(chain.among(ending))
        if len(some) > 1 and not values.error <= tol:  # one hard chain must not blur the rest
            return np.concatenate([work(half) for half in np.array_split(some, 2)])
        return totals + np.bincount(ending // mdp.n_states, start[ending] * values.v, len(some))

    batches = (policies[first : first + together] for first in range(0, len(policies), together))
    return np.concatenate([interruptibly(functools.partial(work, batch)) for batch in batches])


def _model(task: Any, gamma: float | None) -> tuple[MDP, float]:
    if gamma is not None:
        gamma = checks.number("gamma", gamma, 0, 1)
    mdp = as_model(task)
    return mdp, float(mdp.gamma) if gamma is None else gamma


def _endless_totals(chain: Table) -> Floats:
    if chain.gamma < 1:
        return np.zeros(chain.n_states)
    return loop_totals(chain, graphs.endless_loops(chain))


def _worked_out(mdp: MDP, work: Callable[[], Result]) -> Result:
    try:
        return interruptibly(work)
    except Endless as endless:
        raise endless.explained(mdp) from None


def _vetted(solution: Solution, tol: float) -> Solution:
    if not np.isfinite(solution.error_bound) or not np.isfinite(solution.v).all():
        raise InputError(
            f"the values of {solution.mdp.name} at gamma {solution.gamma:.15g} are beyond float64: "
            "rewards are too large, or episodes too long. Use smaller rewards or a smaller gamma."
        )
    if solution.error_bound > tol:
        message = (
            f"float64 bounds the error of these values by {solution.error_bound:.2g}, "
            f"not {tol:.2g}; the largest is {np.abs(solution.v).max():.3g} in size"
        )
        warnings.warn(message, PrecisionWarning, stacklevel=3)
    return solution

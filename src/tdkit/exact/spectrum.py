"""`bias_variance`: the targets from one-step TD to Monte Carlo, side by side."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tdkit import checks
from tdkit.errors import InputError
from tdkit.exact.answers import evaluate
from tdkit.exact.backups import Floats
from tdkit.exact.interrupt import interruptibly
from tdkit.exact.target_errors import TargetErrors
from tdkit.shown import Shown
from tdkit.tasks import MDP, policy_probabilities
from tdkit.tasks.labels import numbers

if TYPE_CHECKING:
    import pandas as pd

USUAL_STEPS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_LARGEST_ESTIMATE = 1e150  # whose square float64 still holds


@dataclass(frozen=True, eq=False, repr=False)
class BiasVariance(Shown):
    """The errors of some targets, in rising order of `n` or `lam`. The last is Monte Carlo."""

    mdp: MDP
    gamma: float
    setting: str  # "n" or "lam"
    values: Floats  # of the setting; Monte Carlo's is inf or 1
    bias: Floats  # (targets, states): the target's mean less the true value
    variance: Floats  # (targets, states)
    weights: Floats  # each state's share of the policy's steps
    error: float  # of the estimate itself: the weighted root mean square

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each target, weighted by visits: `bias_squared + variance = mse`."""
        import pandas as pd

        squared, variance = self.bias**2 @ self.weights, self.variance @ self.weights
        columns = {"bias_squared": squared, "variance": variance, "mse": squared + variance}
        return pd.DataFrame({self.setting: self.values} | columns)

    @property
    def best(self) -> float:
        """The `n` or `lam` whose mean squared error is least."""
        return float(self.values[self.table["mse"].argmin()])


def bias_variance(
    task: Any,
    policy: ArrayLike | str,
    v: ArrayLike,
    *,
    n: Iterable[float] | float | None = None,
    lam: Iterable[float] | float | None = None,
    gamma: float | None = None,
) -> BiasVariance:
    """The exact bias and variance of each n-step or lambda target under the estimate `v`.

        E[(G - v_pi(s))^2] = (E[G] - v_pi(s))^2 + Var[G]

    `v` is a number or a value for each state. Monte Carlo is always included, as n = inf or
    lam = 1. Time limits are ignored.

    >>> bias_variance("random-walk", "uniform", 0.5, n=[1]).table.round(3)
         n  bias_squared  variance    mse
    0  1.0         0.014     0.014  0.028
    1  inf         0.000     0.213  0.213
    """
    if n is not None and lam is not None:
        raise InputError("give n or lam, not both")
    if lam is None:
        setting, values = "n", _listed("n", USUAL_STEPS if n is None else n, _steps, math.inf)
    else:
        setting, values = "lam", _listed("lam", lam, lambda x: checks.number("lam", x, 0, 1), 1.0)
    truth = evaluate(task, policy, gamma=gamma)
    mdp, estimate = truth.mdp, _estimate(truth.mdp, v)

    def work() -> BiasVariance:
        probabilities = policy_probabilities(mdp.legal, policy)
        errors = TargetErrors(mdp, probabilities, truth.gamma, truth.v, estimate)
        between = values[:-1]
        rows = errors.of_steps(between) if lam is None else map(errors.of_lambda, between)
        bias, variance = map(np.array, zip(*rows, errors.of_lambda(1.0), strict=True))
        weights = errors.visits()
        error = math.sqrt(weights @ errors.error**2)
        listed = np.array(values, np.float64)
        return BiasVariance(mdp, truth.gamma, setting, listed, bias, variance, weights, error)

    return interruptibly(work)


def _listed(name: str, given: Any, checked: Callable[[Any], float], last: float) -> list[Any]:
    several = np.iterable(given) and not isinstance(given, str)
    values = {checked(value) for value in (given if several else [given])}
    if not values:
        raise InputError(f"{name} must hold at least one value")
    return sorted(values | {last})


def _steps(value: Any) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else checks.count("n", value)


def _estimate(mdp: MDP, v: ArrayLike) -> Floats:
    given = numbers("v", v)
    if given.shape not in ((), (mdp.n_states,)):
        raise InputError(
            f"v must be a number, or one for each of {mdp.n_states:,} states, "
            f"not shape {given.shape}"
        )
    estimate = np.where(mdp.terminal, 0.0, given).astype(np.float64)
    if len(bad := np.flatnonzero(~(np.abs(estimate) < _LARGEST_ESTIMATE))):
        raise InputError(
            f"v must be finite and below {_LARGEST_ESTIMATE:g} in size, "
            f"but is {estimate[bad[0]]:g} in {mdp.describe_state(bad[0])}"
        )
    return estimate

"""TD errors, returns and advantages over a rollout."""

from typing import Any, TypeVar

from tdkit import checks
from tdkit.targets import kernels, windows
from tdkit.targets.launching import Launcher

Numbers = TypeVar("Numbers", bound=Any)  # a NumPy array or a PyTorch tensor

_lambda_return = Launcher(kernels.lambda_return, "rewards next_values")
_n_step_return = Launcher(windows.n_step_return, "rewards next_values", windowed=True)
_gae = Launcher(kernels.gae, "rewards values next_values")
_vtrace = Launcher(kernels.vtrace, "rewards values next_values log_ratios", outputs=2)
_retrace = Launcher(kernels.retrace, "rewards q_values next_values log_ratios", lag=1)


def td_error(
    rewards: Any, values: Numbers, next_values: Any, terminated: Any, *, gamma: float
) -> Numbers:
    """The one-step TD error. Steps are independent, so any batch will do.

        delta = R + gamma V' - V

    >>> td_error([3.0, 3.0], [1.0, 1.0], [10.0, float("nan")], [False, True], gamma=0.5)
    array([7., 2.])
    """
    return gae(rewards, values, next_values, terminated, terminated, gamma=gamma, lam=0.0)


def discounted_return(
    rewards: Any,
    next_values: Numbers,
    terminated: Any,
    truncated: Any,
    *,
    gamma: float,
    axis: int = 0,
) -> Numbers:
    """The return to the episode's end. It reads `next_values` only where it is cut short.

        G = R + gamma G'

    >>> never = [False, False]
    >>> discounted_return([1.0, 2.0], [float("nan"), 8.0], never, never, gamma=0.5)
    array([4., 6.])
    """
    return lambda_return(
        rewards, next_values, terminated, truncated, gamma=gamma, lam=1.0, axis=axis
    )


def n_step_return(
    rewards: Any,
    next_values: Numbers,
    terminated: Any,
    truncated: Any,
    *,
    gamma: float,
    n: int,
    axis: int = 0,
) -> Numbers:
    """n rewards and then a value, or fewer where the episode or the rollout stops first.

        G = R_1 + gamma R_2 + ... + gamma^(n-1) R_n + gamma^n V_n

    >>> terminated, truncated = [False, False, True], [False, True, False]
    >>> n_step_return([1, 2, 100], [4, 8, 0], terminated, truncated, gamma=0.5, n=3)
    array([  4.,   6., 100.])
    """
    given = rewards, next_values, terminated, truncated
    returns: Numbers = _n_step_return(given, axis, _share("gamma", gamma), checks.count("n", n))[0]
    return returns


def lambda_return(
    rewards: Any,
    next_values: Numbers,
    terminated: Any,
    truncated: Any,
    *,
    gamma: float,
    lam: float,
    axis: int = 0,
) -> Numbers:
    """The lambda-return (Sutton and Barto, section 12.1).

        G = R + gamma ((1 - lam) V' + lam G')

    >>> lambda_return([1.0, 2.0], [4.0, 0.0], [False, True], [False, False], gamma=1, lam=0.5)
    array([4., 2.])
    """
    given = rewards, next_values, terminated, truncated
    returns: Numbers = _lambda_return(given, axis, _share("gamma", gamma), _share("lam", lam))[0]
    return returns


def gae(
    rewards: Any,
    values: Numbers,
    next_values: Any,
    terminated: Any,
    truncated: Any,
    *,
    gamma: float,
    lam: float,
    axis: int = 0,
) -> Numbers:
    """Generalised advantages (Schulman et al., 2016). Add `values` for the critic's targets.

        A = delta + gamma lam A'

    >>> gae([1, 2, 4], [0, 0, 0], [0, 0, 0], [False, True, False], [False] * 3, gamma=0.5, lam=1)
    array([2., 2., 4.])
    """
    given = rewards, values, next_values, terminated, truncated
    advantages: Numbers = _gae(given, axis, _share("gamma", gamma), _share("lam", lam))[0]
    return advantages


def vtrace(
    rewards: Any,
    values: Numbers,
    next_values: Any,
    terminated: Any,
    truncated: Any,
    log_ratios: Any,
    *,
    gamma: float,
    lam: float = 1.0,
    rho_max: float = 1.0,
    c_max: float = 1.0,
    axis: int = 0,
) -> tuple[Numbers, Numbers]:
    """V-trace's targets v and policy-gradient advantages A (Espeholt et al., 2018).

        v - V = min(rho_max, rho) delta + gamma lam min(c_max, rho) (v' - V')
        A = min(rho_max, rho) (delta + gamma lam (v' - V'))

    `log_ratios` is ln rho: the log probability of the action under the learner's policy, less that
    under the policy that took it.

    >>> import math
    >>> vtrace([2.0], [1.0], [0.0], [True], [False], [math.log(0.5)], gamma=0.9)
    (array([1.5]), array([0.5]))
    """
    given = rewards, values, next_values, log_ratios, terminated, truncated
    shares = _share("gamma", gamma), _share("lam", lam)
    targets, advantages = _vtrace(
        given, axis, *shares, _clip("rho_max", rho_max), _clip("c_max", c_max)
    )
    return targets, advantages


def retrace(
    rewards: Any,
    q_values: Numbers,
    next_values: Any,
    terminated: Any,
    truncated: Any,
    log_ratios: Any,
    *,
    gamma: float,
    lam: float = 1.0,
    c_max: float = 1.0,
    axis: int = 0,
) -> Numbers:
    """Retrace's targets for the actions taken (Munos et al., 2016).

        G = R + gamma (V' + lam min(c_max, rho') (G' - Q'))

    `q_values` are those of the actions taken, and `next_values` is the `expected_value` of the next
    observation under the learner's policy. `log_ratios` is as for `vtrace`.

    >>> import math
    >>> flags = [False, True], [False, False]
    >>> retrace([0.0, 4.0], [0.0, 2.0], [1.0, 0.0], *flags, [0, math.log(0.5)], gamma=1)
    array([2., 4.])
    """
    given = rewards, q_values, next_values, log_ratios, terminated, truncated
    shares = _share("gamma", gamma), _share("lam", lam)
    targets: Numbers = _retrace(given, axis, *shares, _clip("c_max", c_max))[0]
    return targets


def _share(name: str, value: float) -> float:
    return value if type(value) is float and 0 <= value <= 1 else checks.number(name, value, 0, 1)


def _clip(name: str, value: float) -> float:
    return value if type(value) is float and value >= 0 else checks.number(name, value, 0)

"""Return targets for deep RL, on NumPy arrays or PyTorch tensors.

All arrays of a call have one shape, with time on `axis` and any batch axes. Index t holds the step
taken from observation t, and `next_values[t]` is the value of the observation that it really
reached. `terminated` removes the bootstrap. `truncated` keeps it, as does the last row. Results
have the inputs' type, dtype and device, and no gradient.
"""

from tdkit.targets.next_values import double_value, expected_value, greedy_value, soft_value
from tdkit.targets.returns import (
    discounted_return,
    gae,
    lambda_return,
    n_step_return,
    retrace,
    td_error,
    vtrace,
)
from tdkit.targets.rollouts import Collector, Rollout

__all__ = [
    "Collector",
    "Rollout",
    "discounted_return",
    "double_value",
    "expected_value",
    "gae",
    "greedy_value",
    "lambda_return",
    "n_step_return",
    "retrace",
    "soft_value",
    "td_error",
    "vtrace",
]

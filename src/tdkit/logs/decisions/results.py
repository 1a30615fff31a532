"""What `Fit.evaluate` and `Fit.improve` return. Intervals are 95%; what is unknown is NaN."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from tdkit.shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Shown):
    """What another policy would earn from the log's own starting states."""

    value: float
    low: float
    high: float
    estimator: str  # the row of `table` that gives `value`
    table: pd.DataFrame  # a row an estimator: estimator, value, stderr, low, high
    coverage: float  # 1 less the policy's discounted chance of coming to where the log has no data
    endless: float  # the part of that chance that is loops with no logged way out
    omitted_states: int  # logged states for which the policy names no action
    effective_episodes: float  # the importance weights' effective sample size, (sum w)^2 / sum w^2
    episodes: int
    probabilities: Literal["logged", "estimated"]
    logged_value: float  # the logging policy's
    logged_low: float
    logged_high: float
    gamma: float
    horizon: int | None
    name: str  # of the log


@dataclass(frozen=True, eq=False, repr=False)
class Improvement(Shown):
    """A cautious policy chosen on the whole log, and a value for it that errs low."""

    policy: pd.DataFrame  # state and action columns, with no rows if nothing should change
    value: float
    low: float
    high: float
    coverage: float  # as in `Evaluation`, on the held-out episodes
    changed_states: int  # where the action is not one that was logged most often
    episodes: int
    logged_value: float  # the logging policy's
    logged_low: float
    logged_high: float
    gamma: float
    horizon: int | None
    name: str  # of the log

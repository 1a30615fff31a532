"""What another policy would earn: every estimator, and the one to trust."""

import numpy as np
import pandas as pd

from tdkit import checks
from tdkit.exact.backups import Floats
from tdkit.logs.decisions.cautious import cautious_policy
from tdkit.logs.decisions.direct import direct, return_range
from tdkit.logs.decisions.importance import (
    DOUBLY_ROBUST,
    ORDINARY,
    PER_DECISION,
    WEIGHTED,
    importance,
)
from tdkit.logs.decisions.improvement import cross_fitted
from tdkit.logs.decisions.intervals import Estimate
from tdkit.logs.decisions.model import Experience, Model
from tdkit.logs.decisions.policies import Fitted, chances
from tdkit.logs.decisions.results import Evaluation
from tdkit.logs.decisions.values import Chain, Values

DIRECT, CROSS_FITTED = "direct TD", "cross-fitting"
_ENOUGH_EPISODES = 100  # effective ones, for the doubly robust interval to be believed


def evaluate(fit: Fitted, policy: object, *, seed: int = 0) -> Evaluation:
    """A policy's start value, from a log made under another. `seed` deals the folds.

    The recommended estimate is direct TD, which varies least. The doubly robust one replaces it
    where enough effective episodes contradict it, as when the state leaves something out. Direct
    TD flatters the policy that `improve` chose from the same log, so cross-fitting values that one.
    """
    seed = checks.count("seed", seed, 0)
    log = Experience(fit.steps, fit.gamma, fit.horizon)
    model = Model.of(log)
    baseline = Values.of_logging(model)
    returns = return_range(baseline)
    logged = direct(baseline, returns)
    if (given := chances(fit, log, policy)) is None:
        chance, omitted, values, found = model.logged, 0, baseline, logged
    else:
        chance, omitted = given
        values = Values.of(Chain(model, chance), baseline)
        found = direct(values, returns)

    rows = dict.fromkeys([DIRECT, ORDINARY, WEIGHTED, PER_DECISION, DOUBLY_ROBUST], Estimate())
    recommended, effective = DIRECT, 0.0
    if found.uncovered < 1:
        sampled, effective = importance(values, found.sampled.stderr, chance, returns, seed)
        if effective >= _ENOUGH_EPISODES and _apart(found.sampled, sampled[DOUBLY_ROBUST]):
            recommended = DOUBLY_ROBUST
        # Importance sampling need not have given the uncovered part its fill.
        room = found.uncovered * (max(returns[1], 0) - min(returns[0], 0))
        below, above = max(found.below, room), max(found.above, room)
        rows |= {name: row.widened(below, above) for name, row in sampled.items()}
        rows[DIRECT] = found.estimate
        rows[DOUBLY_ROBUST] = sampled[DOUBLY_ROBUST].widened(found.below, found.above)
    if recommended == DIRECT and values is not baseline and _chosen_here(baseline, chance):
        fair, own = cross_fitted(log, returns, seed)[0], rows[recommended]
        if fair.value < own.value - found.sampled.stderr:
            recommended, rows[CROSS_FITTED] = (
                CROSS_FITTED,
                fair._replace(high=max(fair.high, own.high)),
            )
    table = pd.DataFrame(list(rows.values()))
    table.insert(0, "estimator", list(rows))
    return Evaluation(
        value=rows[recommended].value,
        low=rows[recommended].low,
        high=rows[recommended].high,
        estimator=recommended,
        table=table,
        coverage=1 - found.uncovered,
        endless=found.endless,
        omitted_states=omitted,
        effective_episodes=effective,
        episodes=len(model.openers),
        probabilities="estimated" if fit.steps.action_prob is None else "logged",
        logged_value=logged.estimate.value,
        logged_low=logged.estimate.low,
        logged_high=logged.estimate.high,
        gamma=fit.gamma,
        horizon=fit.horizon,
        name=fit.name,
    )


def _chosen_here(baseline: Values, chance: Floats) -> bool:
    """Whether a policy is, on nearly every step, the one that `improve` takes from this log."""
    model = baseline.chain.model
    pairs = cautious_policy(baseline)
    visits = np.bincount(model.log.pair_state, model.count)[model.log.pair_state[pairs]]
    return bool(visits @ chance[pairs] > 0.99 * visits.sum())


def _apart(one: Estimate, other: Estimate) -> bool:
    return one.high < other.low or other.high < one.low

"""A cautious policy, valued only on episodes that had no part in choosing it."""

import numpy as np

from tdkit import checks
from tdkit.logs.decisions.cautious import as_chances, cautious_policy
from tdkit.logs.decisions.direct import direct, return_range
from tdkit.logs.decisions.intervals import Estimate
from tdkit.logs.decisions.model import Experience, Model
from tdkit.logs.decisions.policies import Fitted
from tdkit.logs.decisions.results import Improvement
from tdkit.logs.decisions.values import Chain, Values
from tdkit.logs.keys import paired

_MARGIN = 0.5  # standard errors of the logged value, by which a policy must beat it


def improve(fit: Fitted, *, seed: int = 0) -> Improvement:
    """A cautious policy from the whole log. `seed` deals the clusters into two halves.

    Each half chooses a policy in the same way, and the other half values it by direct TD. The
    halves' errors are correlated, so their intervals are averaged rather than narrowed. Unless
    that beats the logging policy, the policy names no state: the advice is to carry on as logged.
    """
    seed = checks.count("seed", seed, 0)
    log = Experience(fit.steps, fit.gamma, fit.horizon)
    model = Model.of(log)
    baseline = Values.of_logging(model)
    returns = return_range(baseline)
    unchanged = direct(baseline, returns)
    logged = unchanged.estimate
    estimate, uncovered = cross_fitted(log, returns, seed)
    if estimate.value > logged.value + _MARGIN * logged.stderr or not _had_choice(model):
        pairs = cautious_policy(baseline)
    else:
        pairs, estimate, uncovered = np.empty(0, np.intp), logged, unchanged.uncovered
    return Improvement(
        policy=paired(
            fit.state_keys, log.pair_state[pairs], fit.action_keys, log.pair_action[pairs]
        ),
        value=estimate.value,
        low=estimate.low,
        high=estimate.high,
        coverage=1 - uncovered,
        changed_states=int((model.count < log.top(model.count))[pairs].sum()),
        episodes=len(model.openers),
        logged_value=logged.value,
        logged_low=logged.low,
        logged_high=logged.high,
        gamma=fit.gamma,
        horizon=fit.horizon,
        name=fit.name,
    )


def _had_choice(model: Model) -> bool:
    """Whether the log shows that any state could have had another action."""
    stated = model.log.steps.action_prob
    return bool((model.logged < 1).any() or (stated is not None and stated.min() < 1))


def cross_fitted(
    log: Experience, returns: tuple[float, float], seed: int
) -> tuple[Estimate, float]:
    """The worth of choosing cautiously from this log, and the share of it that is not covered."""
    if log.n_clusters < 2:
        return Estimate(), 1.0
    halves = [Values.of_logging(Model.of(log, fold)) for fold in log.folds(2, seed)]
    results = []
    for choosing, judging in (halves, halves[::-1]):
        model = judging.chain.model
        chain = Chain(model, as_chances(model, cautious_policy(choosing)))
        results.append(direct(Values.of(chain, judging), returns))
    estimate = Estimate(*map(float, np.mean([half.estimate for half in results], axis=0)))
    return estimate, float(np.mean([half.uncovered for half in results]))

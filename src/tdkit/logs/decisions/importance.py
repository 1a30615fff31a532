"""Importance sampling and the doubly robust estimate, which follow the logged episodes."""

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import kernel
from tdkit.exact.backups import Floats, Indices
from tdkit.logs.decisions.intervals import Estimate, clustered
from tdkit.logs.decisions.model import Model, totals
from tdkit.logs.decisions.values import Chain, Values

ORDINARY = "importance sampling"
WEIGHTED = "weighted importance sampling"
PER_DECISION = "per-decision importance sampling"
DOUBLY_ROBUST = "doubly robust"
_FOLDS = 3


def importance(
    whole: Values, stderr: float, chance: Floats, returns: tuple[float, float], seed: int
) -> tuple[dict[str, Estimate], float]:
    """Each estimator's result, and the effective number of episodes.

    With w_t the product of pi(a | s) / b(a | s) up to step t, and means taken over episodes:

        ordinary       mean(w_T G)
        weighted       mean(w_T G) / mean(w_T)
        per-decision   mean(sum_t gamma^t w_t r_t)
        doubly robust  mean(v(s_0) + sum_t gamma^t w_t (r_t + gamma v(s_t+1) - q(s_t, a_t)))

    For each episode, v and q come from other clusters. One that was cut off ends with v of the
    state it reached, and so takes on a share of `stderr`, the direct estimate's.
    """
    model, log = whole.chain.model, whole.chain.model.log
    total, weight, per_decision, robust, cut = _episodes(whole, chance, seed)
    cluster, n = log.steps.cluster[model.openers], len(weight)
    clusters = int(np.count_nonzero(np.bincount(cluster)))

    def mean(terms: Floats, weights: Floats, unseen: float) -> Estimate:
        value = float(terms.sum() / weights.sum())
        influence = totals(cluster, (terms - value * weights) / weights.sum(), log.n_clusters)
        borrowed = stderr * float(cut.sum() / weights.sum())
        return clustered(value, influence, clusters, unseen * unseen, borrowed)

    low, high = returns
    with np.errstate(all="ignore"):  # weights that overflow or all vanish give missing estimates
        scaled = weight / weight.max()
        effective = float(np.nan_to_num(scaled.sum() ** 2 / (scaled @ scaled)))
        # One more effective episode could have had any return.
        unseen = (high - low) / max(effective, 1)
        # Weights that average under 1 show that rare, heavy episodes are missing from plain sums.
        missing = unseen + max(high, -low) * max(1 - float(weight.mean()), 0) / 2
        results = dict.fromkeys([ORDINARY, WEIGHTED, PER_DECISION], Estimate())
        if effective:
            results[ORDINARY] = mean(total, np.ones(n), missing)
            results[WEIGHTED] = mean(total, weight, unseen)
            results[PER_DECISION] = mean(per_decision, np.ones(n), missing)
        results[DOUBLY_ROBUST] = mean(robust, np.ones(n), unseen)
    return results, effective


def _episodes(whole: Values, chance: Floats, seed: int) -> Floats:
    model, log = whole.chain.model, whole.chain.model.log
    steps = log.steps
    if whole.logged:
        ratio = np.ones(len(log.pair))
    else:
        logged = model.logged[log.pair] if steps.action_prob is None else steps.action_prob
        ratio = chance[log.pair] / logged
    unsupported = _unsupported(model, chance)
    terms = np.zeros((len(log.reached), 5))
    for fold in log.folds(_FOLDS, seed):
        values = _without(whole, chance, Model.of(log, ~fold))
        q = np.array([values.q(t) for t in range(log.horizon or 1)])
        _follow(
            np.flatnonzero(fold & steps.opens),
            (steps.offsets, log.reached.astype(np.intp), steps.state, log.pair, steps.reward),
            ratio,
            (values.v, q, np.array(values.fill, order="C"), unsupported),
            log.gamma,
            log.horizon or len(ratio) + 1,
            terms,
        )
    return terms[model.openers].T


def _without(whole: Values, chance: Floats, others: Model) -> Values:
    """The policy's values from the `others`, or from the whole log if they can value nothing."""
    if not others.stretches.any():
        return whole
    baseline = Values.of_logging(others)
    if not baseline.v.any():
        return whole
    return baseline if whole.logged else Values.of(Chain(others, chance), baseline)


def _unsupported(model: Model, chance: Floats) -> Floats:
    """The policy's chance in each state of an action that the logging policy never takes.

    Weights alone would value those at 0. An action that is absent by luck needs no such care,
    because logged probabilities make up for it on average.
    """
    log = model.log
    unseen = 1 - log.by_state(chance)
    if log.steps.action_prob is not None:
        mean = totals(log.pair, log.steps.action_prob, len(chance)) / model.count
        spare = 1 - log.by_state(mean)
        unseen[(spare > 1e-4) & (spare * model.visits < 10)] = 0
    return np.where(unseen > 1e-9, unseen, 0.0)


@kernel
def _follow(
    stretches: Indices,
    log: tuple[Indices, Indices, NDArray[np.int32], Indices, Floats],
    ratio: Floats,
    tables: tuple[Floats, Floats, Floats, Floats],
    gamma: float,
    horizon: int,
    terms: Floats,
) -> None:
    offsets, reached, state, pair, reward = log
    v, q, fill, unsupported = tables
    end = len(unsupported) - 1
    for stretch in stretches:
        first, stop = offsets[stretch], offsets[stretch + 1]
        w, discount, earned, next_v = 1.0, 1.0, 0.0, 0.0
        total, weight, per_decision, robust = 0.0, 0.0, 0.0, v[0, state[first]]
        for step in range(first, min(stop, first + horizon)):
            t = min(step - first, len(q) - 1)
            leaving, rest = w * unsupported[state[step]], discount * fill[t, state[step]]
            total += leaving * (earned + rest)
            weight += leaving
            w *= ratio[step]
            next_state = state[step + 1] if step + 1 < stop else reached[stretch]
            next_v = v[min(t + 1, len(v) - 1), next_state]
            earned += discount * reward[step]
            per_decision += leaving * rest + discount * w * reward[step]
            robust += discount * w * (reward[step] + gamma * next_v - q[t, pair[step]])
            discount *= gamma
        terms[stretch, 0] = total + w * (earned + discount * next_v)
        terms[stretch, 1] = weight + w
        terms[stretch, 2] = per_decision + w * discount * next_v
        terms[stretch, 3] = robust
        if reached[stretch] != end and stop - first < horizon:
            terms[stretch, 4] = w * discount

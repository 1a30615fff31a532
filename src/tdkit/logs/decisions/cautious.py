"""Choosing a policy from a log's model without trusting its luckiest estimates."""

import numpy as np
from scipy.sparse import csr_array

from tdkit.exact.backups import Floats, Indices
from tdkit.exact.graphs import steps_from
from tdkit.logs.decisions.model import Model
from tdkit.logs.decisions.values import Chain, Values, solve

_MOST_ROUNDS = 30
_PSEUDO_VISITS = 30
_CAUTION = 0.5  # standard errors held against an action that was seldom taken
_SURE = 3  # standard errors by which the plain model overrules a cautious choice


def cautious_policy(baseline: Values) -> Indices:
    """A pair for each state that the model has visited, by policy iteration on

        q(s, a) = v_b(s) + n / (n + m) * (r + gamma v(s') - v_b(s)) - doubt(s, a)

    where n counts the pair, m pseudo-visits shrink it to the logging policy's value v_b, and
    `doubt` grows with its standard error beyond that of the action most taken. A penalty on every
    action would favour ending early, however badly.
    """
    model, log = baseline.chain.model, baseline.chain.model.log
    # One action a state cannot depend on the steps left, so a horizon acts as a discount.
    gamma = log.gamma * (1 - 1 / log.horizon) if log.horizon else log.gamma
    logged = baseline.v[0]
    if log.horizon:
        chain = baseline.chain
        logged = solve(chain.moves * (gamma / (log.gamma or 1)), chain.reward + chain.lost * logged)
    anchor = logged[log.pair_state]
    noise = _noise_within_pairs(model, logged, gamma)
    trust = model.count / (model.count + _PSEUDO_VISITS)
    stderr = np.sqrt(noise / np.maximum(model.count, 1))
    doubt = _CAUTION * (stderr + log.top(-stderr))
    reward = trust * model.reward + (1 - trust) * anchor - doubt
    reward[model.count == 0] = -np.inf

    def values(pairs: Indices, reward: Floats, onward: Floats) -> Floats:
        states, b = log.pair_state[pairs], logged.copy()
        b[states] = reward[pairs]
        choice = csr_array((onward[pairs], (states, pairs)), (log.size, len(reward)))
        return solve(choice @ model.moves, b)

    def iterate(pairs: Indices, reward: Floats, onward: Floats, margin: Floats) -> Indices:
        for _ in range(_MOST_ROUNDS):
            q = reward + onward * (model.moves @ values(pairs, reward, onward))
            best = log.best(q - margin)
            better = (q - margin)[best] > (q + margin)[pairs]
            if not better.any():
                break
            pairs = np.where(better, best, pairs)
        return pairs

    score = reward + gamma * trust * (model.moves @ logged)
    pairs = iterate(log.best(score), reward, gamma * trust, 0.01 * stderr)
    if gamma == 1:
        pairs = _with_exits(model, pairs, score)
    # Shrinking pretends that the logging policy may take over, which hides what a loop costs.
    # So the plain model has the last word wherever it is sure. It, too, must stay solvable.
    plain = np.where(model.count > 0, model.reward, -np.inf)
    onward = np.full(len(plain), min(gamma, 1 - 1e-6))
    pairs = iterate(pairs, plain, onward, _SURE * stderr / np.sqrt(np.maximum(trust, 1e-9)))
    return _with_exits(model, pairs, score) if gamma == 1 else pairs


def as_chances(model: Model, pairs: Indices) -> Floats:
    """The chance of each pair under the policy that takes `pairs`."""
    chance = np.zeros(len(model.count))
    chance[pairs] = 1
    return chance


def _noise_within_pairs(model: Model, v: Floats, gamma: float) -> float:
    """The pooled variance of TD errors about their pairs' means, with one pseudo-visit."""
    advantage = model.reward + gamma * (model.moves @ v) - v[model.log.pair_state]
    rows, total = model.count.sum(), model.noise(v, v, gamma)
    within = max(total * rows - float(model.count @ advantage**2), 0)
    return float((within + total) / (rows - np.count_nonzero(model.count) + 1))


def _with_exits(model: Model, pairs: Indices, score: Floats) -> Indices:
    """Change the policy in loops that it never leaves, where the log shows a way out."""
    log, moves = model.log, model.moves
    for attempt in range(_MOST_ROUNDS + 1):
        chain = Chain(model, as_chances(model, pairs))
        if not chain.endless.any():
            break
        stuck = steps_from(chain.moves.T.tocsr(), chain.endless) < np.inf
        exits = ~stuck | (steps_from(chain.moves.T.tocsr(), ~stuck) < np.inf)
        distance = steps_from(Chain(model, model.logged).moves.T.tocsr(), exits)
        pair = np.repeat(np.arange(len(score)), np.diff(moves.indptr))
        nears = np.zeros(len(score), np.bool_)
        nears[pair[distance[moves.indices] < distance[log.pair_state[pair]]]] = True
        # Mending only the loops keeps most of the policy, but may make new ones. Sending every
        # trapped state nearer to an exit cannot.
        if attempt < _MOST_ROUNDS:
            nears &= chain.endless[log.pair_state]
        mended = log.best(np.where(nears, score, -np.inf))
        if not len(mended):
            break
        pairs = pairs.copy()
        pairs[np.searchsorted(log.pair_state[pairs], log.pair_state[mended])] = mended
    return pairs

"""Direct TD: a policy's start value in the log's model, and how far the log covers it."""

import math
from typing import NamedTuple

import numpy as np

from tdkit.compiler import kernel
from tdkit.exact.backups import Floats, Indices
from tdkit.logs.decisions.intervals import Estimate, clustered
from tdkit.logs.decisions.model import totals
from tdkit.logs.decisions.values import Values

_NOTHING = 1e-7  # a chance that the solver cannot tell from 0


class Direct(NamedTuple):
    sampled: Estimate  # with an interval for sampling error alone
    uncovered: float
    endless: float
    below: float  # how much less the uncovered part could be worth than its fill
    above: float

    @property
    def estimate(self) -> Estimate:
        return self.sampled.widened(self.below, self.above)


def direct(values: Values, returns: tuple[float, float]) -> Direct:
    """The mean of v(s_0), if what is uncovered is worth something in the range of `returns`.

    A step's influence is d(s, a) / n(s, a) * (r + gamma v(s') - q(s, a)), where d is the policy's
    discounted occupancy. Each pair also gets one pseudo-visit with the pooled TD error, so a few
    identical outcomes leave doubt. The logging policy is itself counted from the log, so for it
    states take the place of pairs.
    """
    chain, model, log = values.chain, values.chain.model, values.chain.model.log
    starts, steps = model.starts, log.steps
    if not len(starts):
        return Direct(Estimate(), 1.0, 0.0, 0.0, 0.0)
    weight, offset = np.zeros(len(model.count)), np.zeros(len(log.edge_pair))
    visits, filled = np.zeros(log.size), 0.0
    share = chain.chance / np.maximum(model.count, 1)
    start = np.bincount(starts, minlength=log.size) / len(starts)
    for t, occupancy in enumerate(chain.occupancy(start)):
        now = occupancy[log.pair_state] * share
        expected = values.v[t][log.pair_state] if values.logged else values.q(t)
        ahead = log.gamma * values.next_v(t)[log.edge_next] - expected[log.edge_pair]
        weight += now
        offset += now[log.edge_pair] * ahead
        visits += occupancy
        filled += float(occupancy @ (chain.lost * values.fill[t]))
    uncovered, endless = float(visits @ chain.lost), float(visits @ chain.endless)
    if uncovered > 1 - _NOTHING:
        return Direct(Estimate(), 1.0, min(endless, 1.0), 0.0, 0.0)

    first = values.v[0][starts]
    by_step = weight[log.pair] * steps.reward + offset[log.edge]
    by_stretch = np.add.reduceat(by_step, steps.offsets[:-1]) * model.stretches
    by_stretch[model.openers] += (first - first.mean()) / len(first)
    influence = totals(steps.cluster, by_stretch, log.n_clusters)
    clusters = int(np.count_nonzero(np.bincount(steps.cluster[model.stretches])))
    pseudo = float(weight**2 @ model.logged if values.logged else weight @ weight)
    sampled = clustered(float(first.mean()), influence, clusters, pseudo * values.noise())

    below, above = filled - uncovered * returns[0], uncovered * returns[1] - filled
    if endless > _NOTHING:
        paid = chain.loop_rewards[visits > _NOTHING / log.size]
        below = math.inf if (paid < 0).any() else below + endless * max(returns[0], 0)
        above = math.inf if (paid > 0).any() else above - endless * min(returns[1], 0)
    return Direct(sampled, uncovered, endless, below, above)


def return_range(baseline: Values) -> tuple[float, float]:
    """The least and greatest return that followed any logged step. They always differ."""
    log = baseline.chain.model.log
    tail = np.zeros(len(log.reached)) if log.horizon else baseline.v[0][log.reached]
    low, high = _extremes(log.steps.reward, log.steps.offsets, tail, log.gamma, log.horizon or 0)
    if log.horizon:  # fewer steps may be left, or more than any stretch shows
        low, high = min(low, float(baseline.v.min())), max(high, float(baseline.v.max()))
    margin = 0.0 if high - low > 1e-9 * abs(high) else abs(high) or 1.0
    return low - margin, high + margin


@kernel
def _extremes(
    reward: Floats, offsets: Indices, tail: Floats, gamma: float, horizon: int
) -> tuple[float, float]:
    low, high, beyond = np.inf, -np.inf, gamma**horizon
    for stretch in range(len(tail)):
        total, stop = tail[stretch], offsets[stretch + 1]
        for step in range(stop - 1, offsets[stretch] - 1, -1):
            total = reward[step] + gamma * total
            if horizon and step + horizon < stop:
                total -= beyond * reward[step + horizon]
            low, high = min(low, total), max(high, total)
    return low, high

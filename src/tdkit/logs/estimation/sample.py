"""A log's steps dealt into independent groups, and averages with their errors by group.

An estimate's error is, to first order, a sum of one term for each cluster of episodes, and the sum
of their squares is its variance. Merging clusters into groups keeps that true and bounds memory.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import diags_array

from tdkit.compiler import kernel
from tdkit.exact.table import Matrix
from tdkit.logs.estimation.edges import FOLDS, Edges, Floats, Groups, Keys, count_edges
from tdkit.logs.steps import Steps

FEWEST_GROUPS, MOST_GROUPS = 32, 2048
FEWEST_TO_VALIDATE = 2 * FOLDS
_ENOUGH_GROUPS = 256  # to fix a standard error within 5%; more only while they stay in the cache
_CACHED_CELLS, _MOST_CELLS = 2**18, 2**22  # keys x groups
_RARE_KURTOSIS = 10
_BLOCK = 250  # the fewest steps in a stretch of time that stands in for an episode


class Tally(NamedTuple):
    """Numbers, one for each step, counted and summed by key and group."""

    counts: Floats
    sums: Floats
    squares: float  # about each key's mean
    fourths: float  # the same for fourth powers

    @property
    def visits(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def means(self) -> Floats:
        """By key, and 0 for one that has no steps."""
        return np.asarray(self.sums.sum(axis=1) / np.maximum(self.visits, 1))


@dataclass(frozen=True, eq=False)
class Sample:
    steps: Steps
    groups: Groups
    n_groups: int

    @classmethod
    def of(cls, steps: Steps, n_keys: int) -> "Sample":
        """As many groups as a table of `n_keys` rows leaves room for."""
        room = max(_CACHED_CELLS // n_keys, min(_MOST_CELLS // n_keys, _ENOUGH_GROUPS))
        most = min(max(room, FEWEST_GROUPS), MOST_GROUPS)
        size, clusters = len(steps.state), int(steps.cluster[-1]) + 1
        if clusters < FEWEST_TO_VALIDATE and size >= _BLOCK * max(len(steps.cluster), 8):
            # A few very long episodes: far-apart stretches of time are nearly independent.
            blocks = min(size // _BLOCK, FEWEST_GROUPS)
            lengths = np.diff(np.arange(blocks + 1) * size // blocks)
            return cls(steps, np.repeat(np.arange(blocks, dtype=np.uint16), lengths), blocks)
        dealt = (np.random.default_rng(0).permutation(clusters) % most).astype(np.uint16)
        groups = np.repeat(dealt[steps.cluster], np.diff(steps.offsets))
        return cls(steps, groups, min(clusters, most))

    @cached_property
    def states(self) -> "Keyed":
        return Keyed(self, self.steps.state, self.steps.n_states)

    @cached_property
    def reward_scale(self) -> float:
        return float(max(self.steps.reward.max(), -self.steps.reward.min())) or 1.0


@dataclass(frozen=True, eq=False)
class Keyed:
    """A sample whose steps each count towards a key: their state, or their state and action."""

    sample: Sample
    keys: Keys
    size: int

    @cached_property
    def edges(self) -> Edges:
        return count_edges(self.sample.steps, self.keys, self.size, self.sample.groups)

    @cached_property
    def rewards(self) -> Tally:
        return self.tally(self.sample.steps.reward)

    @cached_property
    def moves(self) -> Matrix:
        """P, the share of each key's steps that led to each state."""
        return self._shares(self.edges.steps)

    @cached_property
    def onward(self) -> Matrix:
        """The part of P after which the log goes on."""
        return self._shares(self.edges.onward)

    @cached_property
    def trained(self) -> Floats:
        """Each key's steps outside each fold."""
        counts = self.rewards.counts
        inside = [counts[:, fold::FOLDS].sum(axis=1) for fold in range(FOLDS)]
        return np.asarray(self.rewards.visits[:, None] - np.transpose(inside))

    def tally(self, numbers: Floats) -> Tally:
        """Steps whose number is NaN are left out."""
        cells = np.zeros((self.size, self.sample.n_groups, 2))
        _tally(self.keys, self.sample.groups, numbers, cells)
        tally = Tally(cells[..., 0].copy(), cells[..., 1].copy(), 0.0, 0.0)
        squares, fourths = _moments(self.keys, numbers, tally.means)
        return tally._replace(squares=squares, fourths=fourths)

    def errors(self, tally: Tally) -> Floats:
        """The error of each key's mean, as a term for each group and then some for pseudo-visits.

        Each key gets one pseudo-visit, as variable as steps are on the whole. A few outcomes that
        happen to agree would otherwise claim to have no error. Where surprises are rare but large
        the pseudo-visit is larger, since a key that has met none may just have been lucky.
        """
        visits, n_groups, scale = tally.visits, self.sample.n_groups, self.sample.reward_scale
        squares = tally.squares + scale**2
        pooled = squares / (visits.sum() - np.count_nonzero(visits) + 1)
        spread = np.sqrt(max(pooled, (tally.fourths + scale**4) / squares / _RARE_KURTOSIS))
        terms = np.zeros((self.size, n_groups + max(FEWEST_GROUPS, n_groups // 8)))
        terms[:, :n_groups] = tally.sums - tally.counts * tally.means[:, None]
        keys, signs = np.arange(self.size), np.random.default_rng(0).choice([-1, 1], self.size)
        terms[keys, n_groups + keys % (terms.shape[1] - n_groups)] = signs * spread * (visits > 0)
        terms /= np.maximum(visits, 1)[:, None]
        return terms

    def _shares(self, counts: Matrix) -> Matrix:
        return (diags_array(1 / np.maximum(self.rewards.visits, 1)) @ counts[:, :-1]).tocsr()


@kernel
def _tally(keys: Keys, groups: Groups, numbers: Floats, cells: Floats) -> None:
    for t in range(len(keys)):
        if not np.isnan(numbers[t]):
            cells[np.uint32(keys[t]), groups[t], 0] += 1.0
            cells[np.uint32(keys[t]), groups[t], 1] += numbers[t]


@kernel
def _moments(keys: Keys, numbers: Floats, means: Floats) -> tuple[float, float]:
    squares = fourths = 0.0
    for t in range(len(keys)):
        square = (numbers[t] - means[np.uint32(keys[t])]) ** 2
        if not np.isnan(square):
            squares, fourths = squares + square, fourths + square * square
    return squares, fourths

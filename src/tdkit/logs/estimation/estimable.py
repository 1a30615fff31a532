"""Which states a log can put a value on, and which of its steps can be learned from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from tdkit.errors import InputError
from tdkit.exact.graphs import steps_from
from tdkit.exact.table import Matrix
from tdkit.logs.estimation.sample import FEWEST_TO_VALIDATE, Sample
from tdkit.logs.steps import ENDED, Steps

# A loop with no end and this many steps is how the process behaves, and not an accident of a cut.
_ENDLESS_STEPS = 20

Mask = NDArray[np.bool_]


class NoEnd(InputError):
    """At gamma 1, some states have no value because no end can be reached from them."""

    def __init__(self, states: NDArray[np.intp]) -> None:
        super().__init__("at gamma 1 the values have no bound, because no end can be reached")
        self.states = states


def leading_to(moves: Matrix, targets: Mask) -> Mask:
    """The states from which a termination, or one of `targets`, can be reached."""
    ends = moves[:, [-1]].toarray().ravel() > 0
    return np.asarray(steps_from(moves[:, :-1].T.tocsr(), targets | ends) < np.inf)


def estimable(moves: Matrix, discounted: bool) -> Mask:
    """The states whose future the log can follow: to an end or, if `discounted`, round a loop."""
    graph = moves[:, :-1]
    visits: Any = moves.sum(axis=1)
    labels = csgraph.connected_components(graph, connection="strong")[1]
    looping = (np.bincount(labels)[labels] > 1) | (graph.diagonal() > 0)
    known = leading_to(moves, looping & discounted)
    endless = looping & ~known & (np.bincount(labels, visits)[labels] >= _ENDLESS_STEPS)
    if not discounted and (endless.any() or not known.any()):
        raise NoEnd(np.flatnonzero(endless if endless.any() else visits))
    return known


def trimmed(steps: Steps, known: Mask) -> Steps:
    """The log without the steps that lead to states of unknown worth.

    No known state follows an unknown one, so this only moves the cut of a stretch earlier.
    """
    lost = np.flatnonzero((steps.reached != ENDED) & ~known[steps.reached])
    if not len(lost):
        return steps
    kept = np.diff(steps.offsets)
    kept[lost] = np.add.reduceat(known[steps.state], steps.offsets[:-1], dtype=np.int64)[lost] - 1
    return steps.shortened(np.maximum(kept, 0))


def evened(steps: Steps) -> Steps:
    """The log without its excess ends, but for those of states that could reach no other end."""
    if steps.excess is None or not steps.excess.any() or steps.cluster[-1] + 1 < FEWEST_TO_VALIDATE:
        return steps
    lengths = np.diff(steps.offsets)
    even = steps.shortened(lengths - steps.excess)
    moves = Sample.of(even, steps.n_states).states.edges.steps
    ending = leading_to(moves, np.zeros(steps.n_states, np.bool_))
    spare = steps.excess & ending[steps.state[steps.offsets[1:] - 1]]
    return steps.shortened(lengths - spare) if spare.any() else steps

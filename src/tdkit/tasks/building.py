"""The one way from a list of outcomes, in any order, to a model."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.tasks.invariants import outside, require_size
from tdkit.tasks.labels import States
from tdkit.tasks.mdp import MDP, Start


class Outcomes(NamedTuple):
    """An entry in each array for each outcome. Only `state` and `action` are known to be sound."""

    state: NDArray[Any]
    action: NDArray[Any]
    probability: NDArray[Any]
    next_state: NDArray[Any]
    reward: NDArray[Any]
    terminated: NDArray[Any]
    noise: NDArray[Any] | None = None

    def select(self, which: NDArray[Any]) -> "Outcomes":
        """The outcomes picked out by a mask or by their positions."""
        return Outcomes._make(None if column is None else column[which] for column in self)


def build(
    outcomes: Outcomes,
    n_states: int,
    n_actions: int,
    *,
    terminal: NDArray[np.bool_] | None = None,
    start: Start = None,
    state_labels: Sequence[Hashable] | None = None,
    **settings: Any,
) -> MDP:
    """Make a model. States marked `terminal` lose their actions, and end episodes on entry."""
    require_size(n_states, n_actions)
    if terminal is not None and terminal.any():
        outcomes = _ending_at(terminal, outcomes)
    outcomes = _without_impossible(outcomes, n_actions)
    pair = _pairs(outcomes, n_actions)
    if (pair[1:] < pair[:-1]).any():
        outcomes = outcomes.select(np.argsort(pair, kind="stable"))
    offsets = np.zeros(n_states * n_actions + 1, np.int64)
    np.cumsum(np.bincount(pair, minlength=n_states * n_actions), out=offsets[1:])
    if start is None:
        chances = np.zeros(n_states)
        chances[outcomes.state[:1].astype(np.intp)] = 1  # the first state that has an action
    else:
        chances = States(n_states, state_labels).distribution(start)
    noisy = outcomes.noise is not None and outcomes.noise.any()
    return MDP(
        n_states,
        n_actions,
        offsets,
        outcomes.probability,
        outcomes.next_state,
        outcomes.reward,
        outcomes.terminated,
        chances,
        noise=outcomes.noise if noisy else None,
        state_labels=state_labels,
        **settings,
    )


def adjusted(mdp: MDP, *, start: Start, limit: int | None, gamma: float) -> MDP:
    """The same model with other settings. A start or a limit of None stays as it is."""
    states = States(mdp.n_states, mdp.state_labels)
    return dataclasses.replace(
        mdp,
        start=mdp.start if start is None else states.distribution(start),
        limit=mdp.limit if limit is None else limit,
        gamma=gamma,
    )


def _pairs(outcomes: Outcomes, n_actions: int) -> NDArray[np.int64]:
    return outcomes.state.astype(np.int64) * n_actions + outcomes.action.astype(np.int64)


def _ending_at(terminal: NDArray[np.bool_], outcomes: Outcomes) -> Outcomes:
    outcomes = outcomes.select(~terminal[outcomes.state.astype(np.intp)])
    # A bad next state or flag is left as it is, for the model to refuse by name.
    entered = np.where(outside(outcomes.next_state, len(terminal)), 0, outcomes.next_state)
    ends = terminal[entered.astype(np.intp)] & (outcomes.terminated == 0)
    return outcomes._replace(terminated=outcomes.terminated + ends)


def _without_impossible(outcomes: Outcomes, n_actions: int) -> Outcomes:
    possible = outcomes.probability != 0
    if possible.all():
        return outcomes
    # Where all of a pair's outcomes are impossible they stay, to be refused: dropping them would
    # turn a mistake into an illegal action.
    pair = _pairs(outcomes, n_actions)
    return outcomes.select(possible | ~np.isin(pair, pair[possible]))

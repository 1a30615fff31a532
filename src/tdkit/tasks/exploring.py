"""Models found by following a function's outcomes from the start."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.building import build
from tdkit.tasks.labels import brief
from tdkit.tasks.mdp import MDP
from tdkit.tasks.outcomes import Malformed, Packer, malformed

_OUTCOMES_PER_STATE = 20  # the mean that exploring allows for, which bounds its time and memory
_FEWEST_ALLOWED = 1_000_000


class _Explorer:
    """Numbers states and actions as it meets them, breadth first."""

    def __init__(self, max_states: int) -> None:
        self.max_states, self.max_actions = max_states, max(max_states, _FEWEST_ALLOWED)
        self.max_outcomes = self.room = max(max_states * _OUTCOMES_PER_STATE, _FEWEST_ALLOWED)
        self.states: dict[Hashable, int] = {}
        self.actions: dict[Hashable, int] = {}
        self.live: list[Hashable] = []  # states entered without ending, so they need actions
        self.queued: set[int] = set()
        self.packer = Packer()

    def enter(self, state: Hashable, terminated: object) -> int:
        index = _number("state", self.states, state)
        if index >= self.max_states:
            raise self.too_large(f"{self.max_states:,} states", state)
        if not terminated and index not in self.queued:
            self.queued.add(index)
            self.live.append(state)
        return index

    def expand(self, state: Hashable, actions: Iterable[Hashable], outcomes: Any) -> None:
        index, taken = self.states[state], set()
        for action in actions:
            choice = _number("action", self.actions, action)
            if choice >= self.max_actions:
                raise self.too_large(f"{self.max_actions:,} different actions", state)
            if choice in taken:
                raise InputError(f"state {brief(state)} lists action {brief(action)} twice")
            taken.add(choice)
            self.spend(state)
            listed = outcomes(state, action)
            if not isinstance(listed, list | Iterable):
                raise malformed(state, action, listed)
            for outcome in listed:
                self.spend(state)
                try:
                    self.packer.add(index, choice, self.numbered(outcome, index))
                except Malformed:
                    raise malformed(state, action, outcome) from None

    def numbered(self, outcome: Any, here: int) -> tuple[Any, ...]:
        try:
            probability, next_state, reward, *rest = outcome
            possible, terminated = bool(probability), bool(rest and rest[0])
        except (TypeError, ValueError):
            raise Malformed from None
        return probability, self.enter(next_state, terminated) if possible else here, reward, *rest

    def spend(self, state: Hashable) -> None:
        self.room -= 1
        if self.room < 0:
            raise self.too_large(f"{self.max_outcomes:,} actions and outcomes", state)

    @staticmethod
    def too_large(amount: str, state: Hashable) -> InputError:
        return InputError(
            f"the model has over {amount}, and had got to state {brief(state)}. "
            "If part of the state grows without bound, cap it; otherwise raise max_states."
        )


def _number(kind: str, numbers: dict[Hashable, int], label: Hashable) -> int:
    try:
        return numbers.setdefault(label, len(numbers))
    except TypeError:
        raise InputError(
            f"{kind} {brief(label)} is not hashable: use numbers, strings and tuples"
        ) from None


def _chooser(actions: Any, most: int) -> Callable[[Hashable], Iterable[Hashable]]:
    def listed(found: Any, name: str) -> Iterable[Hashable]:
        if isinstance(found, str) or not isinstance(found, list | Iterable):
            raise InputError(f"{name} must be a list of actions, not {brief(found)}")
        # A set's order changes between processes, and the numbering would change with it.
        return sorted(found, key=repr) if isinstance(found, set | frozenset) else found

    if callable(actions) and not isinstance(actions, Iterable):
        return lambda state: listed(actions(state), "what actions(state) returns")
    fixed = listed(actions, "actions")
    fixed = list(islice(fixed, most + 1)) if isinstance(fixed, Iterator) else fixed
    return lambda state: fixed


def from_function(start: Any, actions: Any, outcomes: Any, max_states: int, **settings: Any) -> MDP:
    """The model that `outcomes(state, action)` unfolds from `start`."""
    if not callable(outcomes):
        raise InputError(f"outcomes must be a function of state and action, not {brief(outcomes)}")
    explorer = _Explorer(checks.count("max_states", max_states))
    choose = _chooser(actions, explorer.max_actions)
    for state in start if isinstance(start, Mapping) else [start]:
        explorer.enter(state, terminated=False)
    if not explorer.states:
        raise InputError("start must hold at least one state")
    for state in explorer.live:
        explorer.expand(state, choose(state), outcomes)
    found = explorer.packer.outcomes()
    if not len(found.state):
        raise InputError(f"no action has an outcome at the start, {brief(start)}")
    return build(
        found,
        len(explorer.states),
        len(explorer.actions),
        terminal=np.bincount(found.state.astype(np.intp), minlength=len(explorer.states)) == 0,
        start=start if isinstance(start, Mapping) else {start: 1.0},
        state_labels=tuple(explorer.states),
        action_labels=tuple(explorer.actions),
        **settings,
    )

"""Models from outcomes written as Python tuples, either listed or given by a function."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.building import Outcomes, build
from tdkit.tasks.invariants import MOST_PAIRS, require_size
from tdkit.tasks.labels import brief
from tdkit.tasks.mdp import MDP

OUTCOMES_PER_STATE = 20  # the mean that exploring allows for, which bounds its time and memory
_FEWEST_ALLOWED = 1_000_000
_FORM = "(probability, next_state, reward, terminated)"
_DEFAULTS = {3: (False, 0.0), 4: (0.0,), 5: ()}  # for `terminated` and `noise`, by tuple length


class _Collector:
    """Packs outcome tuples as they come, so that millions take little memory."""

    def __init__(self) -> None:
        self.packed = array("d")

    def add(self, state: int, action: int, outcome: Any) -> None:
        try:
            self.packed.fromlist([state, action, *outcome, *_DEFAULTS[len(outcome)]])
        except (TypeError, KeyError, OverflowError):
            raise _Malformed from None

    def outcomes(self) -> Outcomes:
        return Outcomes(*np.frombuffer(self.packed).reshape(-1, len(Outcomes._fields)).T)


class _Malformed(Exception):
    """An outcome is not a tuple of numbers. The caller knows where it came from."""


def _malformed(state: object, action: object, found: object) -> InputError:
    where = f"state {brief(state)}, action {brief(action)}"
    return InputError(f"{where}: outcomes must be a list of {_FORM}, but found {brief(found)}")


def _entries(name: str, key: str, table: Any) -> Iterable[tuple[int, Any]]:
    if isinstance(table, dict | Mapping):
        if all(type(index) is int and 0 <= index < MOST_PAIRS for index in table):
            return table.items()
        what = f"{key} in {name} (for labels, use from_function or from_table)"
        return [(checks.count(what, index, 0, MOST_PAIRS), row) for index, row in table.items()]
    if isinstance(table, list | tuple | np.ndarray):
        return enumerate(table)
    if table is None:
        return ()
    raise InputError(f"{name} must be a list or a dict, not {brief(table)}")


def from_outcomes(P: Any, **settings: Any) -> MDP:
    """The model that `P[state][action]` lists."""
    collector, states, n_actions = _Collector(), [], 1
    for state, row in _entries("P", "a state", P):
        states.append(state)
        for action, listed in _entries(f"P[{state}]", "an action", row):
            if action >= n_actions:
                n_actions = action + 1
            outcome = listed
            try:
                for outcome in () if listed is None else listed:
                    collector.add(state, action, outcome)
            except (_Malformed, TypeError):
                raise _malformed(state, action, outcome) from None
    n_states = max(states, default=0) + 1
    require_size(n_states, n_actions)
    outcomes = collector.outcomes()
    terminal = np.zeros(n_states, np.bool_)
    terminal[states] = True
    terminal[outcomes.state.astype(np.intp)] = False
    return build(outcomes, n_states, n_actions, terminal=terminal, **settings)


class _Explorer:
    """Numbers states and actions as it meets them, breadth first."""

    def __init__(self, max_states: int) -> None:
        self.max_states = max_states
        self.max_outcomes = self.room = max(max_states * OUTCOMES_PER_STATE, _FEWEST_ALLOWED)
        self.states: dict[Hashable, int] = {}
        self.actions: dict[Hashable, int] = {}
        self.live: list[Hashable] = []  # states entered without ending, so they need actions
        self.queued: set[int] = set()
        self.collector = _Collector()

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
            if choice in taken:
                raise InputError(f"state {brief(state)} lists action {brief(action)} twice")
            taken.add(choice)
            self.spend(state)
            listed = outcomes(state, action)
            if not isinstance(listed, list | Iterable):
                raise _malformed(state, action, listed)
            for outcome in listed:
                self.spend(state)
                try:
                    self.collector.add(index, choice, self.numbered(outcome, index))
                except _Malformed:
                    raise _malformed(state, action, outcome) from None

    def numbered(self, outcome: Any, here: int) -> tuple[Any, ...]:
        try:
            probability, next_state, reward, *rest = outcome
            possible, terminated = bool(probability), bool(rest and rest[0])
        except (TypeError, ValueError):
            raise _Malformed from None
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


def _chooser(actions: Any) -> Callable[[Hashable], Iterable[Hashable]]:
    def listed(found: Any, name: str) -> Iterable[Hashable]:
        if isinstance(found, str) or not isinstance(found, list | Iterable):
            raise InputError(f"{name} must be a list of actions, not {brief(found)}")
        # A set's order changes between processes, and the numbering would change with it.
        return sorted(found, key=repr) if isinstance(found, set | frozenset) else found

    if callable(actions) and not isinstance(actions, Iterable):
        return lambda state: listed(actions(state), "what actions(state) returns")
    fixed = listed(actions, "actions")
    fixed = list(fixed) if isinstance(fixed, Iterator) else fixed
    return lambda state: fixed


def from_function(start: Any, actions: Any, outcomes: Any, max_states: int, **settings: Any) -> MDP:
    """The model that `outcomes(state, action)` unfolds from `start`."""
    if not callable(outcomes):
        raise InputError(f"outcomes must be a function of state and action, not {brief(outcomes)}")
    explorer, choose = _Explorer(checks.count("max_states", max_states)), _chooser(actions)
    for state in start if isinstance(start, Mapping) else [start]:
        explorer.enter(state, terminated=False)
    if not explorer.states:
        raise InputError("start must hold at least one state")
    for state in explorer.live:
        explorer.expand(state, choose(state), outcomes)
    found = explorer.collector.outcomes()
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

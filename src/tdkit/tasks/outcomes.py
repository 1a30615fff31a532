"""Models from outcomes listed as Python tuples."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.building import Outcomes, build
from tdkit.tasks.invariants import MOST_PAIRS, require_size
from tdkit.tasks.labels import brief
from tdkit.tasks.mdp import MDP

_FORM = "(probability, next_state, reward, terminated)"
_DEFAULTS = {3: (False, 0.0), 4: (0.0,), 5: ()}  # for `terminated` and `noise`, by tuple length


class Packer:
    """Packs outcome tuples as they come, so that millions take little memory."""

    def __init__(self) -> None:
        self.packed = array("d")

    def add(self, state: int, action: int, outcome: Any) -> None:
        try:
            self.packed.fromlist([state, action, *outcome, *_DEFAULTS[len(outcome)]])
        except (TypeError, KeyError, OverflowError):
            raise Malformed from None

    def outcomes(self) -> Outcomes:
        return Outcomes(*np.frombuffer(self.packed).reshape(-1, len(Outcomes._fields)).T)


class Malformed(Exception):
    """An outcome is not a tuple of numbers. The caller knows where it came from."""


def malformed(state: object, action: object, found: object) -> InputError:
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
    packer, states, n_actions = Packer(), [], 1
    for state, row in _entries("P", "a state", P):
        states.append(state)
        for action, listed in _entries(f"P[{state}]", "an action", row):
            if action >= n_actions:
                n_actions = action + 1
            outcome = listed
            try:
                for outcome in () if listed is None else listed:
                    packer.add(state, action, outcome)
            except (Malformed, TypeError):
                raise malformed(state, action, outcome) from None
    n_states = max(states, default=0) + 1
    require_size(n_states, n_actions)
    outcomes = packer.outcomes()
    terminal = np.zeros(n_states, np.bool_)
    terminal[states] = True
    terminal[outcomes.state.astype(np.intp)] = False
    return build(outcomes, n_states, n_actions, terminal=terminal, **settings)

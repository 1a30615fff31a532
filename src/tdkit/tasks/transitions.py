"""Models from tables with a row for each outcome."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.io.tables import VIEW, Table, open_table
from tdkit.tasks.building import Outcomes, build
from tdkit.tasks.labels import brief
from tdkit.tasks.mdp import MDP, Start

COLUMNS = ("state", "action", "next_state", "probability", "reward")
# Ignoring one of these would silently make a task endless.
_MISNAMED_ENDS = (
    *("done", "dones", "is_done", "end", "ends", "ended", "is_end", "finished", "game_over"),
    *("terminal", "terminals", "is_terminal", "terminate", "terminates", "is_terminated"),
)
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NUMBER = "it must be a number like 1234.5, with no unit or thousands mark"


def from_table(source: Any, *, start: Start, **settings: Any) -> MDP:
    """The model that a transition table lists."""
    with open_table(source, COLUMNS) as table:
        flagged = table.has("terminated")
        found = _read(table, flagged)
    rows = len(found["state"])
    states, state_labels = _numbered(np.concatenate([found["state"], found["next_state"]]))
    actions, action_labels = _numbered(found["action"])
    outcomes = Outcomes(
        states[:rows],
        actions,
        found["probability"],
        states[rows:],
        found["reward"],
        found["terminated"],
        found["noise"],
    )
    terminal = np.bincount(outcomes.state, minlength=len(state_labels)) == 0
    try:
        if not flagged:
            _refuse_misspelt(state_labels, terminal)
        return build(
            outcomes,
            len(state_labels),
            len(action_labels),
            terminal=None if flagged else terminal,
            start=_as_labelled(start, state_labels),
            state_labels=state_labels,
            action_labels=action_labels,
            name=os.path.basename(source) if isinstance(source, str | os.PathLike) else "MDP",
            **settings,
        )
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None


def _read(table: Table, flagged: bool) -> dict[str, NDArray[Any]]:
    for name in () if flagged else filter(table.has, _MISNAMED_ENDS):
        raise InputError(
            f"{table.name} has a column {name!r}: rename it 'terminated' if it marks the "
            "outcomes that end an episode, or else remove it"
        )
    state, action, next_state = map(table.key, COLUMNS[:3])
    noisy = table.has("noise")
    probability, reward, *noise = table.numbers(*COLUMNS[3:], *(["noise"] if noisy else []))
    terminated = table.flag("terminated") if flagged else "false"
    kind = _common_type(table, state, next_state)
    state, next_state = f"{state}::{kind}", f"{next_state}::{kind}"
    reads = {
        "state": (state, "every row needs one"),
        "action": (action, "every row needs one"),
        "terminated": (terminated, "it must be true, false, 1 or 0"),
        "next_state": (
            f"coalesce({next_state}, CASE WHEN {terminated} THEN {state} END)",
            "only a terminated outcome may go without",
        ),
        "probability": (
            f"coalesce({probability}, {_ratio(table.column('probability'))})",
            "it must be a number like 0.25, 1/4 or 25%",
        ),
        "reward": (reward, _NUMBER),
        "noise": (noise[0] if noisy else "0.0::DOUBLE", _NUMBER),
    }
    listed = ", ".join(f'{sql} AS "{name}"' for name, (sql, _) in reads.items())
    found: dict[str, Any] = table.relation.project(listed).fetchnumpy()
    for name, (sql, expected) in reads.items():
        if np.ma.is_masked(found[name]) or pd.isna(found[name]).any():
            nan = f" OR isnan({sql})" if found[name].dtype.kind == "f" else ""
            table.refuse(f"{sql} IS NULL{nan}", name, expected)
    if not len(found["state"]):
        raise InputError(f"{table.name} has a header but no rows")
    return {name: np.asarray(values) for name, values in found.items()}


def _common_type(table: Table, state: str, next_state: str) -> str:
    """The type under which the same state compares equal in both columns."""
    both = f"SELECT {state} FROM {VIEW} UNION ALL SELECT {next_state} FROM {VIEW}"
    kind = table.connection.sql(both).types[0]
    return "VARCHAR" if kind.id == "enum" else str(kind)


def _ratio(cell: str) -> str:
    """SQL that reads 1/4 and 25%."""
    text = f"replace({cell}::VARCHAR, '%', '/100')"
    above, below = (f"TRY_CAST(split_part({text}, '/', {side}) AS DOUBLE)" for side in (1, 2))
    return f"CASE WHEN len(string_split({text}, '/')) = 2 THEN {above} / nullif({below}, 0) END"


def _numbered(keys: NDArray[Any]) -> tuple[NDArray[np.intp], tuple[Hashable, ...]]:
    """Number keys: whole numbers in rising order, and others as they first appear."""
    if isinstance(keys[0], np.ndarray):
        keys = pd.Series([tuple(key.tolist()) for key in keys]).to_numpy()
    elif isinstance(keys[0], dict):
        keys = pd.Series([tuple(key.values()) for key in keys]).to_numpy()
    codes, unique = pd.factorize(keys)
    labels = unique.tolist()
    if not all(_is_whole(label) for label in labels):
        return codes, tuple(labels)
    ordered, ranks = np.unique([int(label) for label in labels], return_inverse=True)
    return ranks[codes], tuple(ordered.tolist())


def _is_whole(label: object) -> bool:
    if isinstance(label, str):
        return _PLAIN_INTEGER.fullmatch(label) is not None  # 010 stays text, since it is not 10
    return type(label) is int or (isinstance(label, float) and label.is_integer())


def _refuse_misspelt(labels: Sequence[Hashable], terminal: NDArray[np.bool_]) -> None:
    def loosely(state: int) -> str:
        return str(labels[state]).strip().casefold().removesuffix(".0")

    ends = {loosely(state): labels[state] for state in np.flatnonzero(terminal).tolist()}
    for state in np.flatnonzero(~terminal).tolist() if ends else ():
        if loosely(state) in ends:
            raise InputError(
                f"next state {brief(ends[loosely(state)])} has no rows, but {brief(labels[state])} "
                "has. Spell them alike, or add a terminated column if they differ on purpose."
            )


def _as_labelled(start: Start, labels: Sequence[Hashable]) -> Start:
    """Let a start of 3 and of "3" mean the same, as they look the same in a file."""
    if not isinstance(start, Mapping | str | int | np.integer):
        return start
    by_text = {str(label): label for label in labels}
    chances = start if isinstance(start, Mapping) else {start: 1.0}
    return {by_text.get(str(state), state): chance for state, chance in chances.items()}

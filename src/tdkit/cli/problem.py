"""From what was typed to a task, and to the arguments that go with it."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit import checks, tasks
from tdkit.cli.features import typed_features
from tdkit.cli.options import ARGUMENTS, flag
from tdkit.cli.spelling import number
from tdkit.errors import InputError
from tdkit.io.writing import guarded
from tdkit.tasks import MDP, Task
from tdkit.tasks.building import adjusted


def typed_task(name: str, start: str | None) -> Task:
    task = tasks.load(name)
    if start is None:
        return task
    if not isinstance(task, MDP):
        raise InputError(f"--start needs a table or a map; {task.name} chooses its own starts")
    return adjusted(task, start=_start(task, start), limit=None, gamma=task.gamma)


def typed_arguments(options: Mapping[str, Any], task: Task | None) -> dict[str, Any]:
    """The keyword arguments for the library, of the options that were given."""
    features = typed_features(options)
    return ({} if features is None else {"features": features}) | {
        name: _policy(flag(name), text, task) if metavar == "POLICY" else number(flag(name), text)
        for name, (metavar, _) in ARGUMENTS.items()
        if metavar in ("N", "X", "POLICY") and (text := options.get(name)) is not None
    }


def require_table(continuous: bool) -> None:
    """Refuse `--export`, before any work is done, where there are no states to list."""
    if continuous:
        raise InputError(
            "--export lists states, and continuous ones cannot be listed: --save keeps the "
            "policy, and --json gives its weights"
        )


def _start(mdp: MDP, text: str) -> Hashable:
    if mdp.state_labels is not None:
        return next((state for state in mdp.state_labels if str(state) == text), text)
    if mdp.grid and "," in text:
        row, column = (number("each part of --start", part) for part in text.split(",", 1))
        height, width = len(mdp.grid.cells), len(mdp.grid.cells[0])
        row = checks.count("the row of --start", row, 0, height - 1)
        return row * width + checks.count("the column of --start", column, 0, width - 1)
    return number("--start", text)


def _policy(option: str, text: str, task: Task | None) -> Any:
    if text == "uniform":
        return text
    if re.fullmatch(r"\d+(,\d+)*", text):
        return [int(action) for action in text.split(",")]
    if not isinstance(task, MDP):
        raise InputError(
            f"{option} must be uniform or actions such as 0,2,1, not {text!r}: a table of labels "
            "needs a task with a model"
        )
    return _policy_table(text, task)


def _policy_table(path: str, mdp: MDP) -> NDArray[np.float64]:
    """Probabilities, from rows of state, action and, if it is not always 1, probability."""
    from tdkit.io.tables import open_table

    with open_table(path, ["state", "action"]) as table:
        chance = table.numbers("probability")[0] if table.has("probability") else "1"
        state, action = table.column("state"), table.column("action")
        table.refuse(f"{action} IS NOT NULL AND {chance} IS NULL", "state", "it has no probability")
        taken = table.relation.filter(f"{action} IS NOT NULL")
        rows = taken.project(f"{state}::VARCHAR, {action}::VARCHAR, {chance}").fetchall()
    states = _by_text(mdp.state_labels or range(mdp.n_states))
    actions = _by_text(mdp.action_labels or range(mdp.n_actions))
    policy = np.zeros((mdp.n_states, mdp.n_actions))
    for state, action, probability in rows:
        for kind, text, known in ("state", state, states), ("action", action, actions):
            if text not in known:
                raise InputError(f"{path} has {kind} {text!r}, which {mdp.name} does not")
        policy[states[state], actions[action]] += probability
    if len(missed := np.flatnonzero(~policy.any(axis=1) & ~mdp.terminal)):
        raise InputError(f"{path} gives no action for {mdp.describe_state(missed[0])}")
    return policy


def _by_text(labels: Sequence[Hashable]) -> dict[str, int]:
    """Each label's index, by its text as it is and as a CSV file holds it."""
    return {form(str(label)): at for form in (guarded, str) for at, label in enumerate(labels)}

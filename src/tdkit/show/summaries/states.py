"""Values and a policy as a table: arrows on a small map, and otherwise the first few states."""

from tdkit.show.summary import Table
from tdkit.show.values import LANDMARKS, Values
from tdkit.show.wording import label, number
from tdkit.tasks import MDP, Grid

_ARROWS = {(0, -1): "←", (1, 0): "↓", (0, 1): "→", (-1, 0): "↑"}
_LONGEST_SIDE = 32  # of a map of arrows; one of numbers may be half as long
_WHOLE_TABLE, _FIRST_ROWS = 20, 10


def states_table(values: Values, policy_name: str) -> Table:
    subject = "Values" if values.policy is None else policy_name
    if values.model and (grid := values.grid):
        side = max(len(grid.cells), len(grid.cells[0]))
        if side <= _LONGEST_SIDE // (2 if values.policy is None else 1):
            return _map(values, values.model, grid, subject)
    return _listing(values, subject)


def _map(values: Values, model: MDP, grid: Grid, subject: str) -> Table:
    letters, shown = "".join(grid.cells), set(values.shown.tolist())
    key = {letter: name for letter, name in LANDMARKS.items() if letter in letters}

    def cell(state: int) -> str:
        if letters[state] in LANDMARKS:
            return letters[state]
        if state not in shown:
            key["."] = "cannot be reached"
            return "."
        if values.policy is None:
            return number(values.v[state], 3)
        if model.start[state]:
            key["S"] = "start"
        return "S" * bool(model.start[state]) + _ARROWS[grid.moves[values.policy[state]]]

    width = len(grid.cells[0])
    rows = [[cell(at + column) for column in range(width)] for at in range(0, len(letters), width)]
    legend = ", ".join(f"{letter} {name}" for letter, name in key.items())
    return Table(f"{subject} ({legend})" if key else subject, (), rows, words=())


def _listing(values: Values, subject: str) -> Table:
    states = values.shown
    if len(states) > _WHOLE_TABLE:
        states = states[:_FIRST_ROWS]
        subject += f" in {len(states)} of {len(values.v):,} states (.table and --export give all)"
    header = ["state", "value"]
    rows = [[label(values.state(state)), number(values.v[state])] for state in states.tolist()]
    if values.policy is not None:
        header.append("action")
        for row, state in zip(rows, states.tolist(), strict=True):
            row.append(label(values.action(state)))
    return Table(subject, header, rows, words=(0, 2))

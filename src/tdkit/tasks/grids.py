"""Models from maps."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.building import Outcomes, build
from tdkit.tasks.invariants import require_size, start_probabilities
from tdkit.tasks.labels import States, brief
from tdkit.tasks.mdp import MDP, Grid, Start

UP, RIGHT, DOWN, LEFT = (-1, 0), (0, 1), (1, 0), (0, -1)
LAKE_MOVES = (LEFT, DOWN, RIGHT, UP)
CLIFF_MOVES = (UP, RIGHT, DOWN, LEFT)

MOST_RETURNS = 20_000_000  # ways to fall off a cliff x starts

_STRANGE = re.compile(r"[^SFGHCsfghc#.]")
_KEY = "S (start), F or . (free), G (goal), H (hole), # (wall) and C (cliff)"


class Rewards(NamedTuple):
    """What a move pays, by the cell that it enters."""

    step: float
    goal: float
    hole: float = 0.0
    cliff: float = -100.0


def read_cells(text: str | Sequence[str]) -> tuple[str, ...]:
    """The rows of a map, without blank lines or margins."""
    lines = text.splitlines() if isinstance(text, str) else text
    if not isinstance(lines, list | tuple) or not all(isinstance(line, str) for line in lines):
        raise InputError(f"a map must be text or a list of rows, not {brief(text)}")
    rows: list[str] = []
    for number, line in enumerate(lines, 1):
        row = line.strip()
        if strange := _STRANGE.search(row):
            raise InputError(
                f"line {number} of the map has {strange[0]!r} in cell {strange.start() + 1}; "
                f"the letters are {_KEY}"
            )
        if row and rows and len(row) != len(rows[0]):
            raise InputError(
                f"line {number} of the map has {len(row)} cells, but the first has {len(rows[0])}"
            )
        if row:
            rows.append(row.upper().replace(".", "F"))
    if not rows:
        raise InputError("the map is empty")
    return tuple(rows)


def grid_world(
    grid: Grid,
    rewards: Rewards,
    *,
    slip: float = 0.0,
    wind: Sequence[int] | None = None,
    start: Start = None,
    name: str = "map",
    **settings: Any,
) -> MDP:
    """The model of moving on `grid`. `wind` pushes upward, by the column that is being left."""
    slip = checks.number("slip", slip, 0, 1)
    height, width, n_actions = len(grid.cells), len(grid.cells[0]), len(grid.moves)
    require_size(height * width, n_actions)
    cells = np.frombuffer("".join(grid.cells).encode(), "S1")
    chances = _start(cells, start)

    # The moves go round the compass, so an action's neighbours are the two sideways slips.
    turns = {turn: p for turn, p in {-1: slip / 2, 0: 1 - slip, 1: slip / 2}.items() if p}
    standing = np.isin(cells, [b"S", b"F"])
    state, action, branch = (
        axis.ravel()
        for axis in np.meshgrid(
            np.flatnonzero(standing), range(n_actions), range(len(turns)), indexing="ij"
        )
    )
    d_row, d_column = np.array(grid.moves).T[:, (action + np.array([*turns])[branch]) % n_actions]
    row, column = np.divmod(state, width)
    if wind is not None:
        d_row -= np.array(wind)[column]
    entered = (row + d_row).clip(0, height - 1) * width + (column + d_column).clip(0, width - 1)
    entered = np.where(cells[entered] == b"#", state, entered)

    paid = {k: checks.number(f"{k}_reward", reward) for k, reward in rewards._asdict().items()}
    pays = np.select(
        [cells == b"G", cells == b"H", cells == b"C"],
        [paid["goal"], paid["hole"], paid["cliff"]],
        paid["step"],
    )
    ends = np.isin(cells, [b"G", b"H"])
    probability = np.array([*turns.values()])[branch]
    outcomes = Outcomes(state, action, probability, entered, pays[entered], ends[entered])
    outcomes = _back_to_start(outcomes, cells[entered] == b"C", chances)
    return build(outcomes, len(cells), n_actions, start=chances, grid=grid, name=name, **settings)


def _start(cells: NDArray[Any], start: Start) -> NDArray[Any]:
    if start is not None:
        return start_probabilities(States(len(cells), None).distribution(start), len(cells))
    marked = cells == b"S"
    if not marked.any():
        raise InputError("the map has no start: mark a cell with S")
    return np.asarray(marked / marked.sum())


def _back_to_start(outcomes: Outcomes, fell: NDArray[np.bool_], start: NDArray[Any]) -> Outcomes:
    """Turn each fall into one outcome for each start state."""
    if not fell.any():
        return outcomes
    starts, falls = np.flatnonzero(start), np.count_nonzero(fell)
    if falls * len(starts) > MOST_RETURNS:
        raise InputError(
            f"the map has {falls:,} ways to fall and {len(starts):,} starts to go back to, which "
            f"is more than {MOST_RETURNS:,} outcomes: mark fewer starts, or use H in place of C"
        )
    copies = np.repeat(np.arange(len(fell)), np.where(fell, len(starts), 1))
    outcomes, fell = outcomes.select(copies), fell[copies]
    outcomes.next_state[fell] = np.tile(starts, falls)
    outcomes.probability[fell] *= np.tile(start[starts], falls)
    return outcomes

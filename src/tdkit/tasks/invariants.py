"""What must hold of every model, however it was made. Compiled code relies on all of it."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.labels import describe, numbers

if TYPE_CHECKING:
    from tdkit.tasks.mdp import MDP

MOST_PAIRS = 100_000_000
# Wide enough for float32, and for thirds written to six places.
SUM_TOLERANCE = 2e-6
_ROUNDING = 1e-13


def enforce(mdp: "MDP") -> None:
    """Check a new model, and give its fields their exact types."""
    _settings(mdp)
    _layout(mdp)
    _outcomes(mdp)
    _start(mdp)


def require_size(n_states: int, n_actions: int, rows: str = "states") -> None:
    """Refuse a table of values that would be too large, before allocating for it."""
    if n_states * n_actions > MOST_PAIRS:
        raise InputError(
            f"{n_states:,} {rows} by {n_actions:,} actions is more than the {MOST_PAIRS:,} "
            "pairs that a model may have, or a table of values"
        )


def outside(indices: NDArray[Any], count: int) -> NDArray[np.bool_]:
    """Which entries are not whole numbers from 0 to `count - 1`."""
    inside = (indices >= 0) & (indices < count)
    if indices.dtype.kind == "f":
        inside &= indices == np.floor(indices)
    return ~inside


def refuse(bad: NDArray[np.bool_], message: Callable[[int], str]) -> None:
    """Raise the message of the first bad entry, if there is one."""
    if bad.any():
        raise InputError(message(int(bad.argmax())))


def _store(mdp: "MDP", field: str, value: object) -> None:
    object.__setattr__(mdp, field, value)


def _store_array(mdp: "MDP", field: str, values: NDArray[Any], dtype: DTypeLike) -> None:
    _store(mdp, field, np.require(values, dtype, ["C", "W", "A", "E"]))


def _vector(field: str, given: Any, length: int, each: str) -> NDArray[Any]:
    values = numbers(field, given)
    if values.shape != (length,):
        raise InputError(f"{field} must have {length:,} entries, {each}, not shape {values.shape}")
    return values


def _settings(mdp: "MDP") -> None:
    _store(mdp, "n_states", checks.count("n_states", mdp.n_states))
    _store(mdp, "n_actions", checks.count("n_actions", mdp.n_actions))
    require_size(mdp.n_states, mdp.n_actions)
    _store(mdp, "gamma", checks.number("gamma", mdp.gamma, 0, 1))
    _store(mdp, "initial", checks.number("initial", mdp.initial))
    if mdp.limit is not None:
        _store(mdp, "limit", checks.count("limit", mdp.limit))
    for field, count in ("state_labels", mdp.n_states), ("action_labels", mdp.n_actions):
        labels = getattr(mdp, field)
        if labels is not None and len(labels) != count:
            raise InputError(f"{field} must have {count:,} entries, not {len(labels):,}")
    if grid := mdp.grid:
        widths = {len(row) * len(grid.cells) for row in grid.cells}
        if widths != {mdp.n_states} or len(grid.moves) != mdp.n_actions:
            raise InputError("grid must have a cell for each state and a move for each action")


def _layout(mdp: "MDP") -> None:
    offsets = _vector(
        "offsets", mdp.offsets, mdp.n_states * mdp.n_actions + 1, "one more than the pairs"
    )
    total = numbers("probability", mdp.probability).size
    rising = (offsets[1:] >= offsets[:-1]).all()
    if offsets.dtype.kind not in "iu" or offsets[0] != 0 or offsets[-1] != total or not rising:
        raise InputError(f"offsets must be integers that rise from 0 to the {total:,} outcomes")
    if total == 0:
        raise InputError("the model has no outcomes: no state has a legal action")
    _store_array(mdp, "offsets", offsets, np.int64)


def _describe_pair(mdp: "MDP", pair: int) -> str:
    state, action = divmod(pair, mdp.n_actions)
    return f"{mdp.describe_state(state)}, {mdp.describe_action(action)}"


def _outcomes(mdp: "MDP") -> None:
    def source(outcome: int) -> str:
        return _describe_pair(mdp, int(np.searchsorted(mdp.offsets, outcome, "right")) - 1)

    def column(field: str, dtype: DTypeLike, rule: str, good: Callable[[Any], Any]) -> None:
        values = _vector(field, getattr(mdp, field), int(mdp.offsets[-1]), "one for each outcome")
        refuse(~good(values), lambda i: f"{source(i)}: {field} must be {rule}, not {values[i]:.9g}")
        _store_array(mdp, field, values, dtype)

    states = f"a state from 0 to {mdp.n_states - 1}"
    column("next_state", np.int32, states, lambda s: ~outside(s, mdp.n_states))
    column("probability", np.float64, "positive and finite", lambda p: (p > 0) & (p < np.inf))
    column("reward", np.float64, "finite", np.isfinite)
    column("terminated", np.bool_, "True or False", lambda t: ~outside(t, 2))
    if mdp.noise is not None:
        column("noise", np.float64, "finite and at least 0", lambda n: (n >= 0) & (n < np.inf))
    _sum_to_one(mdp)
    if mdp.terminal.any():
        refuse(
            mdp.terminal[mdp.next_state] & ~mdp.terminated,
            lambda i: (
                f"{source(i)} leads to {mdp.describe_state(mdp.next_state[i])}, which has no legal "
                "action, without ending the episode. Mark it as an end, or give it an action."
            ),
        )


def _sum_to_one(mdp: "MDP") -> None:
    pairs = np.flatnonzero(mdp.legal)
    sums = np.add.reduceat(mdp.probability, mdp.offsets[pairs])
    error = np.abs(sums - 1)
    refuse(
        error > SUM_TOLERANCE,
        lambda i: f"{_describe_pair(mdp, pairs[i])}: probabilities sum to {sums[i]:.7g}, not 1",
    )
    # A leak of 1e-7 a step would act as a discount, which exact answers at gamma 1 would show.
    if error.max() > _ROUNDING:
        _store(mdp, "probability", mdp.probability / np.repeat(sums, np.diff(mdp.offsets)[pairs]))


def _start(mdp: "MDP") -> None:
    _store(mdp, "start", start_probabilities(mdp.start, mdp.n_states, mdp.state_labels))
    refuse(
        (mdp.start > 0) & mdp.terminal,
        lambda s: f"an episode cannot start in {mdp.describe_state(s)}: it has no legal action",
    )


def start_probabilities(
    start: Any, n_states: int, labels: Sequence[Hashable] | None = None
) -> NDArray[np.float64]:
    """A checked copy of a distribution over states."""
    chances = _vector("start", start, n_states, "a probability for each state").astype(np.float64)
    refuse(
        ~(chances >= 0),
        lambda s: f"start gives {describe('state', labels, s)} probability {chances[s]:g}",
    )
    total = chances.sum()
    if abs(total - 1) > SUM_TOLERANCE:
        raise InputError(f"the start probabilities sum to {total:.7g}, not 1")
    return chances / total if abs(total - 1) > _ROUNDING else chances

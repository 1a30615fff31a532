"""Models from dense or sparse arrays of probabilities and rewards."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.tasks.building import Outcomes, build
from tdkit.tasks.invariants import outside, refuse, require_size
from tdkit.tasks.labels import numbers
from tdkit.tasks.mdp import MDP


def from_arrays(P: Any, R: Any, terminal: Any, noise: Any, **settings: Any) -> MDP:
    """The model with transition probabilities `P` and rewards `R`."""
    n_states, n_actions, pair, next_state, probability = _transitions(P)
    state, action = np.divmod(pair, n_actions)

    def each_outcome(name: str, values: Any) -> NDArray[Any]:
        if _is_sparse(values):
            if values.shape == (n_states * n_actions, n_states):
                return numbers(name, values.tocsr()[pair, next_state]).ravel()
            if values.shape == (n_states, n_actions):
                values = values.toarray()
        else:
            values = numbers(name, values)
        if values.shape in ((n_states, n_actions), (n_states * n_actions,)):
            return np.asarray(values.reshape(-1)[pair])
        if values.shape == (n_states, n_actions, n_states):
            return np.asarray(values[state, action, next_state])
        if values.shape == ():
            return np.full(len(pair), values)
        raise InputError(
            f"{name} must have shape {(n_states, n_actions)} or "
            f"{(n_states, n_actions, n_states)} to match P, not {values.shape}"
        )

    outcomes = Outcomes(
        state,
        action,
        probability,
        next_state,
        each_outcome("R", R),
        np.zeros(len(pair), np.bool_),
        None if noise is None else each_outcome("noise", noise),
    )
    return build(outcomes, n_states, n_actions, terminal=_mask(terminal, n_states), **settings)


def _is_sparse(values: object) -> bool:
    return hasattr(values, "tocoo")  # asking SciPy would mean importing it


def _transitions(P: Any) -> tuple[int, int, NDArray[Any], NDArray[Any], NDArray[Any]]:
    if not _is_sparse(P):
        P = numbers("P", P)
        if P.ndim != 3 or P.shape[0] != P.shape[2] or P.size == 0:
            raise InputError(f"P must have shape (states, actions, states), not {P.shape}")
        rows = P.reshape(-1, len(P))
        pair, next_state = np.nonzero(rows)
        return len(P), P.shape[1], pair, next_state, rows[pair, next_state]
    if P.ndim != 2 or 0 in P.shape or P.shape[0] % P.shape[1]:
        raise InputError(f"a sparse P must have shape (states * actions, states), not {P.shape}")
    n_states, n_actions = P.shape[1], P.shape[0] // P.shape[1]
    require_size(n_states, n_actions)
    entries = P.tocoo()
    kept = numbers("P", entries.data) != 0  # a stored zero means the same as an absent one
    return n_states, n_actions, entries.row[kept], entries.col[kept], entries.data[kept]


def _mask(terminal: Any, n_states: int) -> NDArray[np.bool_]:
    listed = numbers("terminal", list(terminal) if isinstance(terminal, set) else terminal).ravel()
    if listed.dtype == np.bool_:
        if len(listed) != n_states:
            raise InputError(f"terminal has {len(listed):,} flags for {n_states:,} states")
        return listed
    refuse(
        outside(listed, n_states),
        lambda i: f"terminal must list states from 0 to {n_states - 1}, not {listed[i]}",
    )
    mask = np.zeros(n_states, np.bool_)
    mask[listed.astype(np.intp)] = True
    return mask

"""The forms in which a policy can be given."""

import numpy as np
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.tasks.invariants import SUM_TOLERANCE, outside, refuse
from tdkit.tasks.labels import numbers


def policy_probabilities(
    legal: NDArray[np.bool_], policy: object, name: str = "policy"
) -> NDArray[np.float64]:
    """The chance of each action in each state, from actions, probabilities or "uniform".

    Whatever is given for a state with no legal action is ignored, and its row is zero.

    >>> policy_probabilities(np.array([[True, True], [False, False]]), "uniform")
    array([[0.5, 0.5],
           [0. , 0. ]])
    """
    acting = legal.any(axis=1, keepdims=True)
    forms = (
        f'"uniform", an action for each of {len(legal):,} states, or probabilities of shape '
        f"{legal.shape}"
    )
    if isinstance(policy, str):
        if policy != "uniform":
            raise InputError(f"{name} must be {forms}, not {policy!r}")
        weights = legal.astype(np.float64)
    else:
        given = numbers(name, policy)
        if given.shape == legal.shape[:1]:
            weights = _one_hot(np.where(acting.ravel(), given, 0), legal.shape[1], name) * acting
        elif given.shape == legal.shape:
            weights = np.ascontiguousarray(np.where(acting, given, 0), np.float64)
        else:
            raise InputError(f"{name} must be {forms}, not shape {given.shape}")
        _check(weights, legal, name)
    return np.asarray(weights / np.where(acting, weights.sum(axis=1, keepdims=True), 1))


def _one_hot(actions: NDArray[np.number], n_actions: int, name: str) -> NDArray[np.float64]:
    refuse(
        outside(actions, n_actions),
        lambda s: (
            f"{name} takes action {actions[s]} in state {s}, "
            f"but actions run from 0 to {n_actions - 1}"
        ),
    )
    weights = np.zeros((len(actions), n_actions))
    weights[np.arange(len(actions)), actions.astype(np.intp)] = 1
    return weights


def _check(weights: NDArray[np.float64], legal: NDArray[np.bool_], name: str) -> None:
    def pair(flat: int) -> str:
        state, action = divmod(flat, legal.shape[1])
        return f"action {action} in state {state}"

    refuse(~(weights >= 0), lambda i: f"{name} gives {pair(i)} probability {weights.flat[i]:g}")
    refuse((weights > 0) & ~legal, lambda i: f"{name} takes {pair(i)}, where it is illegal")
    sums = weights.sum(axis=1)
    refuse(
        legal.any(axis=1) & (np.abs(sums - 1) > SUM_TOLERANCE),
        lambda s: f"{name}'s probabilities in state {s} sum to {sums[s]:.7g}, not 1",
    )

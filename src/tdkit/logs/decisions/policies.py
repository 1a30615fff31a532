"""The forms in which a policy can be given, each reduced to a chance for every logged pair."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.exact.backups import Floats
from tdkit.io.tables import open_table
from tdkit.logs.decisions.model import Experience, totals
from tdkit.logs.steps import Steps
from tdkit.tasks.labels import numbers

_SUM_TOLERANCE = 1e-3  # probabilities in files are often rounded
_PROBABILITY_COLUMNS = ("probability", "action_prob", "prob")

Codes = NDArray[np.integer]
Rows = tuple[Codes, Codes, Floats]  # state, action (each -1 if never logged) and probability


class Fitted(Protocol):
    """What decisions need of a `Fit`."""

    @property
    def steps(self) -> Steps: ...
    @property
    def gamma(self) -> float: ...
    @property
    def horizon(self) -> int | None: ...
    @property
    def name(self) -> str: ...
    @property
    def state_keys(self) -> pd.DataFrame: ...
    @property
    def action_keys(self) -> pd.DataFrame: ...
    def state_indices(self, frame: pd.DataFrame, /) -> Codes: ...
    def action_indices(self, frame: pd.DataFrame, /) -> Codes: ...


def chances(fit: Fitted, log: Experience, policy: object) -> tuple[Floats, int] | None:
    """pi(a | s) for each logged pair, and the number of logged states that the policy omits.

    None stands for the logging policy, as does a table with no rows, which changes nothing.
    """
    n_actions = fit.steps.n_actions
    if isinstance(policy, str) and policy == "logged":
        return None
    if isinstance(policy, str) and policy == "uniform":
        return np.full(len(log.pair_state), 1 / n_actions), 0
    acting = np.unique(log.pair_state)
    state, action, probability = _rows(fit, acting, policy)
    if not len(state):
        return None
    known = state >= 0
    state, action, probability = state[known], action[known], probability[known]
    if not len(state):
        example = _labels(fit.state_keys)[acting[0]]
        raise InputError(f"policy names none of the log's states, such as {example!r}")
    named = np.bincount(state, minlength=log.size) > 0
    sums = totals(state, probability, log.size)
    _check(fit, state, probability, np.where(named, sums, 1))
    codes = pd.Index(log.pair_state * n_actions + log.pair_action)
    pair = codes.get_indexer(pd.Index(state.astype(np.int64) * n_actions + action))
    logged = (pair >= 0) & (action >= 0)
    chance = totals(pair[logged], (probability / sums[state])[logged], len(codes))
    return chance, int((~named[acting]).sum())


def _check(fit: Fitted, state: Codes, probability: Floats, sums: Floats) -> None:
    if len(bad := np.flatnonzero(~(probability >= 0))):
        label = _labels(fit.state_keys)[state[bad[0]]]
        raise InputError(
            f"policy gives a probability of {probability[bad[0]]:g} in state {label!r}"
        )
    if len(bad := np.flatnonzero(np.abs(sums - 1) > _SUM_TOLERANCE)):
        raise InputError(
            f"policy's probabilities in state {_labels(fit.state_keys)[bad[0]]!r} sum to "
            f"{sums[bad[0]]:.7g}, not 1: give one action a state, or probabilities that sum to 1"
        )


def _rows(fit: Fitted, acting: Codes, policy: Any) -> Rows:
    if isinstance(policy, pd.Series):
        policy = policy.to_dict()
    if isinstance(policy, Mapping):
        state = fit.state_indices(_frame("state", policy, fit.state_keys))
        return _from_choices(fit, state, policy.values())
    if hasattr(policy, "columns") or _names_a_file(fit, policy):
        return _from_table(fit, policy)
    if callable(policy):
        return _from_function(fit, acting, policy)
    if isinstance(policy, list | np.ndarray):
        return _from_array(fit, acting, numbers("policy", policy))
    if not (np.isscalar(policy) or isinstance(policy, tuple)):
        raise InputError(
            'policy must be a table, a file, a dict, a function, an array, one action, "uniform" '
            f'or "logged", not a {type(policy).__name__}'
        )
    action = fit.action_indices(_frame("action", [policy], fit.action_keys))
    if action[0] < 0 and (hint := checks.suggestion(policy, ["uniform", "logged"])):
        raise InputError(f"policy {policy!r} is not an action in the log.{hint}")
    return acting, np.repeat(action, len(acting)), np.ones(len(acting))


def _names_a_file(fit: Fitted, policy: object) -> bool:
    if not isinstance(policy, str):
        return isinstance(policy, os.PathLike)
    is_action = policy in map(str, _labels(fit.action_keys))
    return not is_action and (os.path.splitext(policy)[1][1:2].isalpha() or os.path.isfile(policy))


def _from_table(fit: Fitted, source: object) -> Rows:
    names = [str(name) for name in (*fit.state_keys.columns, *fit.action_keys.columns)]
    with open_table(source, names) as table:
        for name in names:
            table.refuse(f"{table.key(name)} IS NULL", name, "a policy needs every key")
        given = [name for name in _PROBABILITY_COLUMNS if table.has(name) and name not in names]
        chance = table.numbers(given[0])[0] if given else "1::DOUBLE"
        if given:
            table.refuse(f"{chance} IS NULL", given[0], "it must be a number")
        rows = table.relation.project(", ".join([*map(table.key, names), chance])).df()
    keys = rows.iloc[:, :-1].set_axis(names, axis=1)
    state = fit.state_indices(keys.iloc[:, : fit.state_keys.shape[1]])
    action = fit.action_indices(keys.iloc[:, fit.state_keys.shape[1] :])
    return state, action, rows.iloc[:, -1].to_numpy(np.float64)


def _from_function(fit: Fitted, acting: Codes, policy: Callable[[Any], object]) -> Rows:
    return _from_choices(fit, acting, map(policy, _labels(fit.state_keys.iloc[acting])))


def _from_choices(fit: Fitted, states: Codes, choices: Iterable[Any]) -> Rows:
    """Each choice is an action, or a dict of probabilities by action."""
    rows = [
        (state, action, probability)
        for state, choice in zip(states, choices, strict=True)
        for action, probability in (
            choice.items() if isinstance(choice, Mapping) else [(choice, 1)]
        )
    ]
    if not rows:
        raise InputError("policy is empty")
    state, action, probability = zip(*rows, strict=True)
    indices = fit.action_indices(_frame("action", action, fit.action_keys))
    return np.array(state), indices, numbers("policy", list(probability)).astype(np.float64)


def _from_array(fit: Fitted, acting: Codes, given: NDArray[Any]) -> Rows:
    index = _whole_numbers("state", fit.state_keys)[acting]
    actions = _whole_numbers("action", fit.action_keys)
    if given.ndim not in (1, 2) or index.max() >= len(given):
        raise InputError(
            f"policy must have an action or a row of probabilities for each state up to "
            f"{index.max():,}, not shape {given.shape}"
        )
    chosen = given[index]
    if given.ndim == 1:
        if len(bad := np.flatnonzero(chosen != np.floor(chosen))):
            raise InputError(f"policy takes action {chosen[bad[0]]} in state {index[bad[0]]}")
        return acting, pd.Index(actions).get_indexer(pd.Index(chosen)), np.ones(len(acting))
    if actions.max() >= given.shape[1]:
        raise InputError(f"policy of shape {given.shape} has no column for action {actions.max()}")
    columns = pd.Index(actions).get_indexer(pd.RangeIndex(given.shape[1]))
    probability = chosen.astype(np.float64).ravel()
    return np.repeat(acting, len(columns)), np.tile(columns, len(acting)), probability


def _whole_numbers(kind: str, keys: pd.DataFrame) -> Codes:
    values = pd.to_numeric(keys.iloc[:, 0], errors="coerce").to_numpy(np.float64)
    whole = (values >= 0) & (values == np.floor(values))
    if keys.shape[1] > 1 or not whole.all() or len(np.unique(values)) < len(values):
        raise InputError(
            f"policy can be an array only where each {kind} is one whole number: give a table, "
            "a dict or a function"
        )
    return values.astype(np.int64)


def _labels(keys: pd.DataFrame) -> list[Any]:
    """Each row as the user writes it: a value, or a tuple where there are several columns."""
    rows = keys.itertuples(index=False, name=None)
    return [row[0] if len(row) == 1 else row for row in rows]


def _frame(kind: str, labels: Iterable[object], keys: pd.DataFrame) -> pd.DataFrame:
    rows = [label if isinstance(label, tuple) else (label,) for label in labels]
    for row in rows:
        usable = all(isinstance(cell, Hashable) and cell is not None for cell in row)
        if len(row) != keys.shape[1] or not usable:
            shown = row[0] if len(row) == 1 else row
            raise InputError(f"policy gives the {kind} {shown!r}, not one of {list(keys.columns)}")
    return pd.DataFrame(rows, columns=keys.columns)

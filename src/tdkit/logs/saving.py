"""Saving a fit, and opening it again."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit import checks
from tdkit.io.archives import Archive, write_archive
from tdkit.io.files import PathLike
from tdkit.logs.audit import Audit
from tdkit.logs.estimation import Estimation, Validation
from tdkit.logs.fits import Fit, Lam, checked_horizon
from tdkit.logs.reduction import Reduced
from tdkit.logs.roles import Roles
from tdkit.logs.steps import ENDED, Steps

Arrays = dict[str, NDArray[Any]]

_STEP_TYPES = {
    **dict.fromkeys(["state", "action", "reached", "cluster"], np.int32),
    **dict.fromkeys(["reward", "action_prob"], np.float64),
    **{"offsets": np.int64, "opens": np.bool_, "excess": np.bool_},
}


@dataclass(frozen=True, eq=False)
class Recorded:
    """What an `Estimation` found, kept so that no later version can change a saved answer."""

    lam: float
    shrinkage: float
    validation: Validation | None
    states: Arrays
    shorter: NDArray[np.float64]
    pairs: tuple[NDArray[Any], NDArray[Any], Arrays]


def save_fit(
    reduced: Reduced,
    gamma: float,
    horizon: int | None,
    asked_lam: Lam,
    found: Estimation | Recorded,
    path: PathLike,
) -> None:
    steps = reduced.steps
    arrays: Arrays = {"shorter": found.shorter}
    arrays |= _inside("states", found.states)
    arrays |= _inside("steps", {name: getattr(steps, name) for name in _STEP_TYPES})
    if steps.n_actions:
        arrays["pair_states"], arrays["pair_actions"], estimates = found.pairs
        arrays |= _inside("pairs", estimates)
    header = {
        "kind": "fit",
        "name": reduced.name,
        "gamma": gamma,
        "horizon": horizon,
        "asked_lam": asked_lam,
        "lam": float(found.lam),
        "shrinkage": float(found.shrinkage),
        "validation": found.validation and asdict(found.validation),
        "estimates": list(found.states),
        "audit": asdict(reduced.audit),
        "roles": asdict(reduced.roles),
        "edges": reduced.edges,
        "state_keys": _record_keys(reduced.state_keys, "state_keys", arrays),
        "action_keys": _record_keys(reduced.action_keys, "action_keys", arrays),
    }
    write_archive(path, Archive(header, arrays))


def _inside(folder: str, arrays: dict[str, Any]) -> Arrays:
    return {f"{folder}/{name}": array for name, array in arrays.items() if array is not None}


def _record_keys(keys: pd.DataFrame, folder: str, arrays: Arrays) -> list[Any]:
    """Each column's name and its text. A column of another type goes into `arrays`."""
    recorded = []
    for position, (name, column) in enumerate(keys.items()):
        text = column.tolist() if column.dtype.kind == "O" else None
        if text is None:
            arrays[f"{folder}/{position}"] = column.to_numpy()
        recorded.append([name, text])
    return recorded


def _recall_keys(archive: Archive, folder: str) -> pd.DataFrame:
    columns = {
        name: archive.arrays[f"{folder}/{position}"] if text is None else pd.Index(text, dtype=str)
        for position, (name, text) in enumerate(archive.header[folder])
    }
    return pd.DataFrame(columns)


def recall_fit(archive: Archive) -> Fit:
    header, arrays = archive.header, archive.arrays
    state_keys, action_keys = (_recall_keys(archive, f"{of}_keys") for of in ("state", "action"))
    steps = _recall_steps(archive.under("steps/"), len(state_keys), len(action_keys))
    nothing = np.empty(0, np.int32)
    pairs: tuple[NDArray[Any], NDArray[Any], Arrays] = nothing, nothing, {}
    if steps.n_actions:
        count = len(arrays["pair_states"])
        _require("pair_states", arrays["pair_states"], count, 0, steps.n_states)
        _require("pair_actions", arrays["pair_actions"], count, 0, steps.n_actions)
        pairs = arrays["pair_states"], arrays["pair_actions"], _estimates(archive, "pairs", count)
    _require("shorter", arrays["shorter"], steps.n_states)
    tested = header["validation"]
    found = Recorded(
        float(header["lam"]),
        float(header["shrinkage"]),
        None if tested is None else Validation(**{k: float(v) for k, v in tested.items()}),
        _estimates(archive, "states", steps.n_states),
        arrays["shorter"],
        pairs,
    )
    given = {k: tuple(v) if isinstance(v, list) else v for k, v in header["roles"].items()}
    roles = Roles(**given)  # type: ignore[arg-type]
    audit = Audit(**{k: checks.count(k, v, 0) for k, v in header["audit"].items()})
    reduced = Reduced(header["name"], roles, header["edges"], steps, state_keys, action_keys, audit)
    gamma = checks.number("gamma", header["gamma"], 0, 1)
    horizon = checked_horizon(header["horizon"])
    lam: Lam = (
        "auto" if header["asked_lam"] == "auto" else checks.number("lam", header["lam"], 0, 1)
    )
    return Fit(reduced, gamma, horizon, lam, found)


def _estimates(archive: Archive, folder: str, count: int) -> Arrays:
    estimates = {name: archive.arrays[f"{folder}/{name}"] for name in archive.header["estimates"]}
    for name, array in estimates.items():
        _require(name, array, count)
    return estimates


def _recall_steps(saved: Arrays, n_states: int, n_actions: int) -> Steps:
    """Steps that are safe to hand to compiled code, which checks no index."""
    arrays: dict[str, Any] = dict.fromkeys(field.name for field in fields(Steps))
    for name, array in saved.items():
        arrays[name] = array.astype(_STEP_TYPES[name], casting="equiv")
    arrays.update(n_states=n_states, n_actions=n_actions)
    steps = Steps(**arrays)
    count, stretches = len(steps.state), len(steps.reached)
    _require("state", steps.state, count, 0, n_states)
    _require("reward", steps.reward, count, -np.finfo(float).max, np.inf)
    _require("reached", steps.reached, stretches, ENDED, n_states)
    _require("opens", steps.opens, stretches)
    _require("offsets", np.diff(steps.offsets), stretches, 1, count + 1)
    _require("cluster", np.diff(steps.cluster), stretches - 1, 0, 2)
    if steps.excess is not None:
        _require("excess", steps.excess, stretches)
    if n_actions or steps.action is not None:
        _require("action", np.asarray(steps.action), count, 0, n_actions)
    if steps.action_prob is not None:
        _require("action_prob", steps.action_prob, count, np.nextafter(0, 1), np.nextafter(1, 2))
    if (steps.offsets[0], steps.offsets[-1], steps.cluster[0]) != (0, count, 0):
        raise ValueError("its episodes do not cover its steps")
    return steps


def _require(name: str, array: NDArray[Any], count: int, *bounds: Any) -> None:
    """`count` entries, each at least the first of the `bounds` and below the second."""
    if array.shape != (count,) or array.dtype.kind not in "biuf":
        raise ValueError(f"{name} has the wrong shape or type")
    if bounds and not np.all((bounds[0] <= array) & (array < bounds[1])):
        raise ValueError(f"{name} is out of range")

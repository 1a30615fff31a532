"""Tasks and spaces as plain JSON and arrays, for saved files."""

import dataclasses
import functools
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit.tasks.built_in import BUILT_IN
from tdkit.tasks.environment import Environment
from tdkit.tasks.grids import LAKE_MOVES
from tdkit.tasks.labels import recall_label, record_label
from tdkit.tasks.loading import Task, load
from tdkit.tasks.mdp import MDP, Grid
from tdkit.tasks.simulator import Simulator

Arrays = dict[str, NDArray[Any]]

_OUTCOMES = "offsets", "probability", "next_state", "reward", "terminated", "start", "noise"


def record_space(space: Any) -> Any:
    """JSON for a Gymnasium space, a count or None."""
    if space is None or np.isscalar(space):
        return space and int(space)  # type: ignore[arg-type]
    from gymnasium import spaces

    match space:
        case spaces.Discrete():
            return {"n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            sizes, starts = space.nvec.tolist(), space.start.tolist()
            return {"nvec": sizes, "start": starts, "dtype": str(space.dtype)}
        case spaces.Box():
            return {
                "low": space.low.tolist(),
                "high": space.high.tolist(),
                "dtype": str(space.dtype),
            }
        case spaces.MultiBinary():
            return {"bits": list(space.shape)}
        case spaces.Tuple():
            return {"tuple": [record_space(inner) for inner in space.spaces]}
    return {"dict": [[record_label(key), record_space(inner)] for key, inner in space.items()]}


def recall_space(record: Any) -> Any:
    if record is None or isinstance(record, Integral):
        return record
    from gymnasium import spaces

    match record:
        case {"n": size, "start": start}:
            return spaces.Discrete(size, start=start)
        case {"nvec": sizes, "start": starts, "dtype": dtype}:
            return spaces.MultiDiscrete(sizes, dtype, start=starts)
        case {"low": low, "high": high, "dtype": dtype}:
            return spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=dtype)
        case {"bits": shape}:
            return spaces.MultiBinary(shape)
        case {"tuple": inner}:
            return spaces.Tuple(map(recall_space, inner))
    members: Any = [(recall_label(key), recall_space(inner)) for key, inner in record["dict"]]
    return spaces.Dict(members)


def record_task(task: Task) -> tuple[dict[str, Any], Arrays]:
    """A model is kept whole. Of code, only the shape is kept, and a Gymnasium id if it has one."""
    record = {"name": task.name, "gamma": task.gamma, "limit": task.limit}
    if isinstance(task, Simulator):
        shape = {"kind": "simulator", "states": task.states, "actions": task.actions}
        if isinstance(task.states, int):
            return record | shape, {"legal": task.mask}
        built_in = task.name in BUILT_IN and task.step is getattr(load(task.name), "step", None)
        return record | shape | {"states": list(map(list, task.states)), "built_in": built_in}, {}
    if isinstance(task, Environment):
        spaces = [record_space(task.observation_space), record_space(task.action_space)]
        return record | {"kind": "environment", "spaces": spaces, "id": _id(task)}, {}
    record |= {
        "kind": "mdp",
        "n_states": task.n_states,
        "n_actions": task.n_actions,
        "initial": task.initial,
        "state_labels": _each(record_label, task.state_labels),
        "action_labels": _each(record_label, task.action_labels),
        "grid": task.grid and dataclasses.asdict(task.grid),
    }
    arrays = {name: getattr(task, name) for name in _OUTCOMES}
    return record, {name: array for name, array in arrays.items() if array is not None}


def recall_task(record: dict[str, Any], arrays: Arrays) -> tuple[Task, bool]:
    """The task, and whether it can be run. If not, it only stands in for its shape."""
    settings = dict(record)
    kind = settings.pop("kind")
    if kind == "simulator":
        if settings.pop("built_in", False):
            return BUILT_IN[settings["name"]].build(), True
        legal = arrays["legal"].item if arrays else None
        return Simulator(_absent, _absent, legal=legal, **settings), False
    if kind == "environment":
        import gymnasium as gym

        name, (observations, actions) = (
            settings.pop("id"),
            map(recall_space, settings.pop("spaces")),
        )
        stand_in = Environment(
            settings.pop("name"), "it has no model", observations, actions, _absent, **settings
        )
        # Only a registered id is trusted: others can name a module, and importing it runs code.
        if name in gym.registry and same_task(stand_in, task := load(name)):
            return task, True
        return stand_in, False
    for name in "state_labels", "action_labels":
        settings[name] = _each(recall_label, settings[name])
    if grid := settings["grid"]:
        moves = tuple(map(tuple, grid["moves"]))
        if not set(moves) <= set(LAKE_MOVES):
            raise ValueError("its map has a move that is not up, down, left or right")
        settings["grid"] = Grid(tuple(grid["cells"]), moves)
    settings.update(arrays)
    return MDP(**settings), True


def same_task(one: Task, other: Task) -> bool:
    """Whether two tasks agree in all that can be compared: a model's outcomes, or else shapes."""
    (record, arrays), (other_record, other_arrays) = record_task(one), record_task(other)
    shape = "kind", "spaces", "states", "actions", "n_actions"
    return all(record.get(name) == other_record.get(name) for name in shape) and all(
        np.array_equal(arrays.get(name, ()), other_arrays.get(name, ()))
        for name in arrays | other_arrays
    )


def _id(task: Environment) -> str | None:
    import gymnasium as gym

    made = task.factory
    by_id = isinstance(made, functools.partial) and made.func is gym.make and not made.keywords
    return made.args[0] if by_id and isinstance(made.args[0], str) else None  # type: ignore[attr-defined]


def _each(convert: Any, labels: Sequence[Any] | None) -> tuple[Any, ...] | None:
    return None if labels is None else tuple(map(convert, labels))


def _absent(*arguments: object) -> Any:
    raise AssertionError("a stand-in for a task is never run")

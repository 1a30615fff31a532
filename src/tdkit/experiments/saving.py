"""Saving runs and agents, and opening them again."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdkit import checks, tasks
from tdkit.engine.guided import Guided
from tdkit.engine.soundness import is_sound
from tdkit.engine.storage import variables
from tdkit.errors import InputError
from tdkit.experiments.agent import Agent
from tdkit.experiments.drivers import Driver
from tdkit.experiments.learning import Learning
from tdkit.experiments.run import Run
from tdkit.experiments.setup import Setup
from tdkit.experiments.stepped import SteppedDriver
from tdkit.experiments.training import driver_for
from tdkit.io.archives import Archive, Refusal, write_archive
from tdkit.io.files import PathLike
from tdkit.methods.features import FEATURE_SETS, FeatureSet
from tdkit.methods.records import recall_method, record_method
from tdkit.tasks import records
from tdkit.tasks.labels import brief, recall_label, record_label
from tdkit.tasks.rows import GrowingRows, Rows


def recall(archive: Archive, given: tasks.Task | None, function: Any = None) -> Run | Agent:
    """The run or agent in an archive. `given` is the task of a run that could not hold its own.

    `function` is the user's feature function for continuous states, which no file can hold.
    """
    if archive.header["kind"] == "run":
        return _recall_run(archive, given, function)
    if given is not None:
        raise Refusal("it holds an agent, which has no task")
    return _recall_agent(archive, function)


def save_run(driver: Driver, path: PathLike) -> None:
    setup = driver.setup
    task, arrays = records.record_task(setup.task)
    rows = driver.rows if isinstance(driver, SteppedDriver) else None
    archive = _record(
        driver.learning, rows, kind="run", task=task, seed=setup.seed, limit=setup.limit
    )
    archive.arrays.update({f"task/{name}": array for name, array in arrays.items()})
    write_archive(path, archive)


def save_agent(
    learning: Learning[Guided],
    rows: Rows | None,
    spaces: tuple[Any, Any],
    seed: int,
    path: PathLike,
) -> None:
    recorded = [records.record_space(space) for space in spaces]
    write_archive(path, _record(learning, rows, kind="agent", spaces=recorded, seed=seed))


def _record(learning: Learning[Any], rows: Rows | None, **header: Any) -> Archive:
    layout = learning.layout
    header |= {
        "method": record_method(learning.method),
        "gamma": layout.gamma,
        "off_policy": layout.off_policy,
        "rows": layout.n_states,
        "room": layout.room,
        "states": _record_keys(rows) if isinstance(rows, GrowingRows) else None,
    }
    initial = np.asarray(layout.initial)
    if initial.ndim and initial.shape[1] == 1 and (layout.basis or not learning.method.learns_q):
        initial = initial.ravel()
    given: dict[str, Any] = {
        "initial": initial,
        "policy": layout.policy,
        "behaviour": layout.behaviour,
    }
    features = layout.basis and layout.basis.given
    if isinstance(features, FeatureSet):
        header["features"] = [type(features).__name__, vars(features)]
    elif callable(features):
        header["features"] = "function"
    else:
        given["features"] = features
    arrays = {f"given/{name}": array for name, array in given.items() if array is not None}
    state = _columns(learning.tree)
    return Archive(header, arrays | {f"state/{name}": array for name, array in state.items()})


def _record_keys(rows: GrowingRows) -> list[Any]:
    recorded = [record_label(key) for key in rows.keys]
    # A state of the user's own class is found again by its text, which must then identify it.
    recalled = [recall_label(record) for record in recorded]
    changed = [new for new, key in zip(recalled, rows.keys, strict=True) if new != key]
    if len(set(changed)) < len(changed) or any(" at 0x" in repr(key) for key in changed):
        raise InputError(
            f"states like {brief(changed[0])} cannot be saved, as their repr does not identify "
            "them: use numbers, text, tuples, enums or frozen dataclasses"
        )
    return recorded


def _columns(tree: Any) -> dict[str, NDArray[Any]]:
    """A tree's state, with records split into views of their fields, so no padding is saved."""
    columns = {}
    for path, array in variables(tree).items():
        fields = {f"{path}.{name}": array[name] for name in array.dtype.names or ()}
        columns.update(fields or {path: array})
    return columns


def _arguments(archive: Archive, function: Any) -> dict[str, Any]:
    header, given = archive.header, archive.under("given/")
    behaviour = given.get("behaviour", "uniform") if header["off_policy"] else None
    features: Any = given.pop("features", None)
    if header.get("features") == "function":
        if not callable(features := function):
            raise Refusal(
                "its features are a function, and a saved file holds no code: "
                "give it again, as td.load(path, features=...)"
            )
    elif function is not None:
        raise Refusal("it holds its own features, so none can be given")
    elif "features" in header:
        features = FEATURE_SETS[header["features"][0]](**header["features"][1])
    return given | {
        "features": features,
        "gamma": header["gamma"],
        "seed": header["seed"],
        "behaviour": behaviour,
    }


def _recall_run(archive: Archive, given: tasks.Task | None, function: Any) -> Run:
    header, arrays = archive.header, archive.under("task/")
    task, runnable = records.recall_task(header["task"], arrays)
    if given is not None:
        if not records.same_task(task, given):
            raise Refusal(f"it was learned on {task.name}, and the task given is a different one")
        task, runnable = given, True
    method = recall_method(header["method"])
    arguments = _arguments(archive, function)
    if method.predicts:
        arguments.setdefault("policy", "uniform")  # or the task's own would stand in
    setup = Setup.checked(task, method, limit=header["limit"], **arguments)
    driver = driver_for(dataclasses.replace(setup, runnable=runnable))
    rows = driver.rows if isinstance(driver, SteppedDriver) else None
    _restore(archive, driver.learning, rows)
    if setup.layout.legal is not None:
        legal = setup.layout.legal
        kept = driver.learning.learner.legal.mask() & legal.any(axis=1, keepdims=True)
        if not np.array_equal(kept, legal):
            raise ValueError("its legal actions are not those of the task")
    return Run(driver)


def _recall_agent(archive: Archive, function: Any) -> Agent:
    spaces = map(records.recall_space, archive.header["spaces"])
    agent = Agent(recall_method(archive.header["method"]), *spaces, **_arguments(archive, function))
    _restore(archive, agent._learning, agent._rows)
    agent._attach()
    return agent


def _restore(archive: Archive, learning: Learning[Any], rows: Rows | None) -> None:
    """Fill a new learner, and its rows if they grow, with what was saved."""
    header, state = archive.header, archive.under("state/")
    # No size can be far past the longest array in the file, which bounds what is allocated.
    longest = 2 * max(learning.layout.room, *map(len, state.values()))
    sizes = {"room": checks.count("room", header["room"], 2, longest)}
    if isinstance(rows, GrowingRows):
        rows.recall([recall_label(key) for key in header["states"]])
        sizes["n_states"] = checks.count("rows", header["rows"], max(len(rows), 1), longest)
    learning.resize(**sizes, keep=False)
    columns = _columns(learning.tree)
    if columns.keys() != state.keys():
        raise ValueError(f"it does not hold {min(columns.keys() ^ state.keys())} as it should")
    for name, column in columns.items():
        if column.shape != state[name].shape:
            raise ValueError(f"{name} has the wrong shape")
        np.copyto(column, state[name], casting="equiv")
    if not is_sound(learning.tree, learning.learner):
        raise ValueError("its parts contradict each other")

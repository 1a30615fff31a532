"""From anything that can stand for a task to a model or an environment."""

import dataclasses
import inspect
import os
import re
from pathlib import Path
from typing import Any

from tdkit.errors import InputError
from tdkit.tasks.built_in import BUILT_IN
from tdkit.tasks.environment import Environment
from tdkit.tasks.importing import IMPORT, imported
from tdkit.tasks.mdp import MDP
from tdkit.tasks.simulator import Simulator

Task = MDP | Environment | Simulator

# Gymnasium ids may hold slashes and dots too, but do not end in a suffix.
_PATH = re.compile(r"^[./~]|[*?\\]|\.[A-Za-z]+$")
_TABLE_FILE = re.compile(r"\.([ct]sv|(nd)?jsonl?|parquet|pq|gz|xlsx?|ods)$", re.IGNORECASE)


def load(task: object) -> Task:
    """The task that a name, path, model, environment or factory stands for.

    >>> load("FrozenLake-v1")
    <FrozenLake-v1: 16 states, 4 actions, starts in state 0, gamma 0.99, limit 100>
    """
    if isinstance(task, Task):
        return task
    if isinstance(task, str):
        return _named(task)
    if isinstance(task, os.PathLike):
        return _file(os.fspath(task))
    if hasattr(task, "columns") and not hasattr(task, "step"):
        return MDP.from_table(task)
    if callable(task) and (isinstance(task, type) or not hasattr(task, "step")):
        return _made_by(task)
    from tdkit.tasks import bridge

    return bridge.from_instance(task)


def as_model(task: object) -> MDP:
    """The task's true model, for exact answers.

    >>> as_model("Blackjack-v1")
    Traceback (most recent call last):
    tdkit.errors.InputError: Blackjack-v1 has no exact model, because it has no table of transitions
    """
    loaded = load(task)
    if not isinstance(loaded, MDP):
        raise InputError(f"{loaded.name} has no exact model, because {loaded.reason}")
    return loaded


def _named(name: str) -> Task:
    if name in BUILT_IN:
        return BUILT_IN[name].build()
    if os.path.isfile(name):
        return _file(name)
    if IMPORT.fullmatch(name):
        return _imported(name)
    if _PATH.search(name):
        return _file(name)
    from tdkit.tasks import bridge

    return bridge.from_id(name)


def _made_by(factory: Any) -> Task:
    try:
        inspect.signature(factory).bind()
    except (TypeError, ValueError) as error:
        raise InputError(f"a task's factory must need no arguments: {error}") from error
    made = factory()
    if isinstance(made, Task):
        return made
    from tdkit.tasks import bridge

    return bridge.from_factory(factory, made)


def _imported(name: str) -> Task:
    if isinstance(task := imported(name), str):
        raise InputError(f"{name} must be an MDP, an environment or a factory, not text")
    return load(task)


def _file(name: str) -> MDP:
    path = Path(name).expanduser()
    if _TABLE_FILE.search(name) or not os.path.isfile(path):
        return MDP.from_table(name)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"cannot read {name}: it is not UTF-8 text") from error
    if "probability" in text.lower():
        return MDP.from_table(name)
    try:
        return dataclasses.replace(MDP.from_grid(text), name=path.name)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None

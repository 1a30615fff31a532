"""Fingerprints of all that decides a run's numbers, a user's own code included."""

import dataclasses
import hashlib
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from tdkit.compiler.cache import source_stamp
from tdkit.compiler.foreign import names_in
from tdkit.methods import Method
from tdkit.tasks import MDP, Environment, Task
from tdkit.tasks.records import record_task

_LIBRARIES = {"tdkit", "numpy", "numba", "scipy"}  # known by their versions
_SCALARS = str, bytes, int, float, complex, range, type(None), type(...)
_UFUNCS = {member for member in vars(np).values() if isinstance(member, np.ufunc)}
_ONLY_SHOWN = {"name", "state_labels", "action_labels", "grid"}
_CODE = "co_code", "co_consts", "co_names", "co_argcount", "co_exceptiontable"


class Unidentified(Exception):
    """Something could differ next time without any sign of it."""


def fingerprint(*things: object) -> str:
    digest = hashlib.sha256(source_stamp() + np.__version__.encode())
    for piece in _pieces(things, [], ()):
        digest.update(b"%d:" % len(piece))
        digest.update(piece)
    return digest.hexdigest()[:32]


def task_essence(task: Task) -> object:
    """What to fingerprint of a task."""
    if not isinstance(task, Environment):
        # What `legal` says is in the layout, and it is plain Python that may use anything.
        skipped = _ONLY_SHOWN if isinstance(task, MDP) else {"name", "legal"}
        names = [field.name for field in dataclasses.fields(task) if field.name not in skipped]
        return {name: getattr(task, name) for name in names}
    import gymnasium as gym

    spec = registration(task)
    if (
        spec is None
        or spec.additional_wrappers
        or not str(spec.entry_point).startswith("gymnasium.")
    ):
        raise Unidentified(f"{task.name} runs Python code that could change unseen")
    return gym.__version__, spec.entry_point, spec.kwargs, spec.max_episode_steps


def registration(task: Task) -> Any:
    """Gymnasium's entry for an environment that was given by its id, or else None."""
    if not isinstance(task, Environment):
        return None
    import gymnasium as gym

    return gym.registry.get(record_task(task)[0]["id"])


def written_members(cls: type) -> dict[str, Any]:
    """What the body of a class defines, less what Python and dataclasses add."""
    added = "__", "_abc_"
    return {name: value for name, value in vars(cls).items() if not name.startswith(added)}


def _pieces(thing: Any, within: list[int], names: tuple[str, ...]) -> Iterator[bytes]:
    """`within` holds what is being described, and `names` all that the code around it mentions."""
    if isinstance(thing, np.ndarray | np.generic) and not thing.dtype.hasobject:
        yield f"{thing.dtype.descr}{thing.shape}".encode()
        yield hashlib.sha256(np.ascontiguousarray(thing).reshape(-1).view(np.uint8).data).digest()
    elif isinstance(thing, _SCALARS):
        yield repr(thing).encode()
    elif id(thing) in within:
        yield b"again %d" % within.index(id(thing))
    else:
        if isinstance(thing, types.FunctionType):
            names = tuple(dict.fromkeys(names_in(thing.__code__)))
        parts = _parts(thing, names)
        yield f"{type(thing).__name__} of {len(parts)}".encode()
        for inner in parts:
            yield from _pieces(inner, [*within, id(thing)], names)


def _parts(thing: Any, names: tuple[str, ...]) -> list[Any]:
    if isinstance(thing, tuple | list):
        return [*getattr(thing, "_fields", ()), *thing]
    if isinstance(thing, dict):
        return list(thing.items())
    if isinstance(thing, frozenset):
        return sorted(thing, key=repr)
    if isinstance(thing, types.CodeType):
        return [getattr(thing, name) for name in _CODE]
    if isinstance(thing, Method):
        return [type(thing), thing.settings()]
    if dataclasses.is_dataclass(thing) and not isinstance(thing, type):
        return [type(thing), *(getattr(thing, field.name) for field in dataclasses.fields(thing))]
    if isinstance(thing, types.ModuleType):
        members = {name: vars(thing)[name] for name in names if name in vars(thing)}
        return _library(thing.__name__) or [members]
    if hasattr(thing, "py_func"):  # under numba.njit
        return [thing.py_func, repr(thing.targetoptions), repr(thing.locals), _fixed_types(thing)]
    if isinstance(thing, np.ufunc) and thing in _UFUNCS:
        return [thing.__name__]
    named = callable(thing) and hasattr(thing, "__qualname__")
    if named and (library := _library(getattr(thing, "__module__", None) or "")):
        return [*library, thing.__qualname__]
    if isinstance(thing, types.FunctionType):
        used = {name: thing.__globals__[name] for name in names if name in thing.__globals__}
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, used, cells, thing.__defaults__, thing.__kwdefaults__]
    if isinstance(thing, type):
        return [thing.__bases__, written_members(thing)]
    raise Unidentified(f"it uses a {type(thing).__name__}, which could change unseen")


def _fixed_types(dispatcher: Any) -> str:
    return "" if dispatcher._can_compile else repr(dispatcher.nopython_signatures)


def _library(module: str) -> list[Any]:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return [module, sys.version]
    if package in _LIBRARIES:
        return [module, vars(sys.modules[package]).get("__version__") if package != "tdkit" else ""]
    return []

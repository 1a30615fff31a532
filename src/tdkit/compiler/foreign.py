"""Compiling users' functions, with a short message when one does not fit."""

import functools
import hashlib
import inspect
import itertools
import re
from collections import namedtuple
from collections.abc import Callable, Hashable, Iterator, Sequence
from types import CodeType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from tdkit.compiler.cache import UNCACHED
from tdkit.errors import InputError

_serial = itertools.count()
_GLOBAL_GENERATOR = re.compile(r"numba_get_(np|py)_random_state")


def foreign_tuple(fields: Sequence[str]) -> Any:
    """A new NamedTuple class, for parts that call a user's code. Its kernels stay off the disk.

    Numba tells NamedTuples apart by name, so every class gets a name of its own.
    """
    return namedtuple(f"{UNCACHED}{next(_serial)}", fields)


def while_unchanged(build: Callable[..., Any]) -> Callable[..., Any]:
    """Remember what was built from users' functions, until a global that they read changes.

    Numba freezes globals as it compiles, so older code would go on using their older values.
    """
    remembered = functools.lru_cache(256)(lambda arguments, read: build(*arguments))

    @functools.wraps(build)
    def recall(*arguments: Any) -> Any:
        return remembered(arguments, tuple(map(_globals_read, arguments)))

    return recall


def _globals_read(function: Any) -> tuple[Any, ...]:
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        return ()
    names = list(names_in(function.__code__))
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += [function.__globals__.get(name) for name in names]
    for value in values:  # it grows, so that config.physics.GRAVITY is reached too
        if inspect.ismodule(value):
            members = [vars(value).get(name) for name in names]
            values += [m for m in members if not (inspect.ismodule(m) and id(m) in map(id, values))]
    return tuple(map(_frozen, values))


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code mentions, in its inner functions too."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return tuple(map(_frozen, value))
    return (type(value), value) if isinstance(value, Hashable) else id(value)


def compile_foreign(
    name: str, function: Any, signature: tuple[Any, ...], *, allocates: bool
) -> tuple[Any, Any]:
    """Compile `function` for arguments of these types. Give it, and the type that it returns."""
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        raise InputError(f"{name} must be a plain function, not {function!r}")
    takes = inspect.signature(function).parameters
    if len(takes) != len(signature):
        raise InputError(f"{name} must take {len(signature)} arguments, not {len(takes)}")
    compiled = numba.njit(function, error_model="numpy", forceinline=True, _nrt=allocates)
    try:
        compiled.compile(signature)
    except (NumbaError, UnsupportedBytecodeError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} cannot be compiled: {_gist(error, function)}") from None
    result = compiled.overloads[signature]
    if _GLOBAL_GENERATOR.search(result.library.get_llvm_str()):
        raise InputError(
            f"{name} draws from a global random generator, which no seed would fix: "
            "draw from the generator that it is given"
        )
    return compiled, result.signature.return_type


def _gist(error: Exception, function: Any) -> str:
    """The cause from one of Numba's long reports, and the user's line that it points to."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in report.splitlines()]
    cause = next(line for line in lines if line and not line.startswith("Failed in"))
    if found := re.search(r"Untyped global name '(\w+)'", report):
        cause = f"{found[1]!r} is not a number, an array or a function under numba.njit"
    elif re.search(r"Unknown attribute '(weights|mark|trace)'", report):
        cause = "set traces = True on the class to use trace, mark, decay and credit"
    elif found := re.search(r"Unknown attribute '(\w+)'", report):
        cause = f"there is no member {found[1]!r}"
    elif re.search(r"NRT|>>> (zeros|ones|empty|full|array|arange|list|dict)\w*\(", report):
        cause = "it may not make arrays, lists or dictionaries"
    elif found := re.search(r"too many positional arguments|missing a required argument.*", report):
        cause = found[0]
    elif found := re.search(r"No implementation.*?>>> (.*?)\n", report, re.DOTALL):
        cause = f"Numba has no {found[1]}"
    places = re.findall(r'File "([^"]+)", line (\d+)', report)
    own = function.__code__.co_filename
    where = [f" ({own}, line {line})" for file, line in places if own.endswith(file.lstrip("./"))]
    return cause[:160] + (where[-1] if where else "")

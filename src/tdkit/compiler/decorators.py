"""Typed decorators for compiled code."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import overload_method, register_jitable

from tdkit.compiler.cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part", bound=type)

# Without Numba's runtime there is no reference counting, and so no allocating either.
_INLINED = {"forceinline": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_method_names: set[str] = set()


def kernel(function: Function, *, allocates: bool = True) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates
    )
    attach_cache(dispatcher)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Let kernels call a small function that does not allocate. Python can still call it."""
    return cast(Function, register_jitable(**_INLINED)(function))


def part(cls: Part) -> Part:
    """Let kernels call the methods of a NamedTuple, each inlined where it is called.

    A kernel is compiled for the classes of the parts that it is given, so swapping a part costs
    nothing at run time.
    """
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_") and name not in _method_names:
            _method_names.add(name)
            _resolve_by_class(name)
    cls._is_part = True  # type: ignore[attr-defined]
    return cls


def _resolve_by_class(name: str) -> None:
    def resolve(self: Any, *args: Any) -> Any:
        cls = self.instance_class
        return getattr(cls, name, None) if hasattr(cls, "_is_part") else None

    overload_method(types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(resolve)

"""Typed decorators for compiled code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from tdkit.compiler.cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime there is no reference counting, and so no allocating either.
_INLINED = {"forceinline": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _compile(function, nogil=True)


def lean_kernel(function: Function) -> Function:
    """A kernel that cannot allocate, and so counts no references to the parts that it is given."""
    return _compile(function, nogil=True, _nrt=False)


def brief_kernel(function: Function) -> Function:
    """A lean kernel that keeps the GIL, because releasing it would take longer than the work."""
    return _compile(function, _nrt=False)


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    attach_cache(dispatcher)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Let kernels call a small function that does not allocate. Python can still call it."""
    return cast(Function, register_jitable(**_INLINED)(function))

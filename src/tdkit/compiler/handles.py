"""Cheap calls from Python.

Handing a tree of parts to a kernel takes microseconds, as every array is unpacked each time. A
handle unpacks the tree once, and is passed as one integer from then on.
"""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numba
import numpy as np
from numba import types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from tdkit.compiler.decorators import lean_kernel

Tree = TypeVar("Tree")

_ROOM = 2048  # words; a tree takes seven or so for each of its arrays
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


class Handle(Generic[Tree]):
    """A tree of parts, unpacked. Inside a kernel, `held(handle)` gives the tree back."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree  # keeps the arrays alive
        self._unpacked = np.zeros(_ROOM, np.int64)
        self._type = _HandleType(numba.typeof(tree))
        _unpack(tree, self._unpacked.ctypes.data)

    def bind(self, function: Any, *arguments: type) -> Callable[..., Any]:
        """The kernel `function(handle, *arguments)`, called with no search among signatures."""
        entry = function.compile((self._type, *(_SCALARS[kind] for kind in arguments)))
        bound = functools.partial(entry, self._unpacked.ctypes.data)
        bound.handle = self  # type: ignore[attr-defined]
        return bound


class _HandleType(types.Type):  # type: ignore[misc]
    def __init__(self, tree: Any) -> None:
        self.tree = tree
        super().__init__(f"Handle({tree})")


def _from_address(kind: Any, address: Any, c: Any) -> Any:
    return NativeValue(c.pyapi.long_as_voidptr(address))


def _store(context: Any, tree: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, address = arguments
        assert context.get_abi_sizeof(value.type) <= 8 * _ROOM
        builder.store(value, builder.inttoptr(address, value.type.as_pointer()))
        return context.get_dummy_value()

    return types.void(tree, types.intp), build


def _held(context: Any, handle: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(arguments[0], context.get_value_type(handle.tree).as_pointer())
        return builder.load(pointer)

    return handle.tree(handle), build


register_model(_HandleType)(models.OpaqueModel)
unbox(_HandleType)(_from_address)
store: Any = intrinsic(_store)
held: Callable[[Handle[Tree]], Tree] = intrinsic(_held)


@lean_kernel
def _unpack(tree: object, address: int) -> None:
    store(tree, address)

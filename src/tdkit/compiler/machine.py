"""Machine operations that Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _wide_product(context: Any, a: Any, b: Any) -> Any:
    """The high and low halves of the 128-bit product of two unsigned words."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        halves = builder.lshr(product, wide(64)), product
        words = [builder.trunc(half, word) for half in halves]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), build


def _copy_bytes(context: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes from one address to another."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source = (builder.inttoptr(at, cgutils.voidptr_t) for at in arguments[:2])
        cgutils.raw_memcpy(builder, target, source, arguments[2], 1)
        return context.get_dummy_value()

    return types.void(types.intp, types.intp, types.intp), build


def _rarely(context: Any, condition: Any) -> Any:
    """`condition` itself, with a hint to keep the registers for the path where it is false."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = ir.IntType(1)
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [bit], ir.FunctionType(bit, [bit] * 2)
        )
        return builder.call(expect, [arguments[0], bit(0)])

    return types.boolean(types.boolean), build


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading array[index]. An index out of range does no harm."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(prefetch, [address, read, keep, as_data])

    return types.void(array, types.intp), build


def _register(context: Any, like: Any) -> Any:
    """Room on the stack for one number of an array's type, which can then stay in a register."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(like.dtype))

    return types.CPointer(like.dtype)(like), build


register: Any = intrinsic(_register)
prefetch: Any = intrinsic(_prefetch)
wide_product: Any = intrinsic(_wide_product)
copy_bytes: Any = intrinsic(_copy_bytes)
rarely: Any = intrinsic(_rarely)

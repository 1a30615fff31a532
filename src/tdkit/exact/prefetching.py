"""Loading outcomes early. Reading scattered pairs otherwise spends most of its time waiting."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tdkit.compiler import inline
from tdkit.exact.backups import Rows


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading array[index]. An index out of range does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(prefetch, [address, read, keep, as_data])

    return types.void(array, types.intp), generate


@inline
def fetch_outcomes(rows: Rows, pair: int) -> None:
    """Start loading the first and last cache lines of a pair's outcomes."""
    first, last = rows.offsets[pair], rows.offsets[pair + 1] - 1
    prefetch(rows.probability, first)
    prefetch(rows.probability, last)
    prefetch(rows.next_state, first)
    prefetch(rows.next_state, last)

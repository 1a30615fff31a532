"""From what the caller has to NumPy and back, without a copy wherever that can be done."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.errors import InputError

Array = NDArray[Any]

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


class Form(NamedTuple):
    """What results must be turned into to match the inputs."""

    dtype: Any  # PyTorch's, if there is a device
    device: Any = None

    @property
    def is_float16(self) -> bool:
        return self.dtype is (np.float16 if self.device is None else sys.modules["torch"].float16)

    def of(self, result: Array) -> Any:
        if self.device is None:
            return result.astype(self.dtype, copy=False)
        return sys.modules["torch"].from_numpy(result).to(self.device, self.dtype)


def gather(names: Sequence[str], given: Sequence[Any], numbers: int) -> tuple[list[Array], Form]:
    """Arrays of one shape. The first `numbers` of them get one dtype, and the rest are flags.

    Half precision is widened to float32. Whole numbers take the dtype of the floats beside them.
    """
    torch = sys.modules.get("torch")  # whoever has a tensor has imported it
    tensors = [x for x in given if isinstance(x, torch.Tensor)] if torch else []
    devices = {x.device for x in tensors}
    if len(devices) > 1:
        raise InputError(f"the tensors must be on one device, not {sorted(map(str, devices))}")
    arrays = [_as_array(name, x) for name, x in zip(names, given, strict=True)]
    for name, array in zip(names, arrays, strict=True):
        if array.shape != arrays[0].shape:
            raise InputError(
                f"{name} has shape {array.shape}, but {names[0]} has {arrays[0].shape}. "
                "Shapes must be equal, and are never broadcast"
            )
    widths = [
        _width(x, array)
        for x, array in zip(given[:numbers], arrays, strict=False)
        if array.dtype.kind == "f"
    ]
    width = max(widths, default=4 if tensors else 8)
    working = DOUBLE if width >= 8 else SINGLE
    arrays[:numbers] = [array.astype(working, copy=False) for array in arrays[:numbers]]
    arrays[numbers:] = [
        flags.astype(SINGLE) if flags.dtype.char in "eg" or not flags.dtype.isnative else flags
        for flags in arrays[numbers:]
    ]
    if not (torch and tensors):
        return arrays, Form(np.float16 if width == 2 else working)
    halves = [x.dtype for x in tensors if x.dtype in (torch.float16, torch.bfloat16)]
    dtype = halves[0] if halves and width == 2 else getattr(torch, working.name)
    return arrays, Form(dtype, tensors[0].device)


def on_host(given: Any) -> Array:
    """A NumPy view of `given`, or a copy if it is on a GPU or has a dtype that NumPy lacks."""
    torch = sys.modules.get("torch")
    if torch and isinstance(given, torch.Tensor):
        given = (given.float() if given.dtype == torch.bfloat16 else given).numpy(force=True)
    return np.asarray(given)


def _as_array(name: str, given: Any) -> Array:
    try:
        array = on_host(given)
    except (ValueError, RuntimeError, TypeError) as error:
        raise InputError(f"{name} must be one array or tensor: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype} values")
    return array


def _width(given: Any, array: Array) -> int:
    """The bytes in each number as it was given, which for bfloat16 is before its widening."""
    return int(getattr(getattr(given, "dtype", None), "itemsize", array.itemsize))

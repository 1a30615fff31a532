"""The disk cache of compiled kernels.

Numba's own cache watches only the file that holds a kernel, so it serves old code after a callee
changes, and its shared index can be garbled by two processes. Here each signature has one file,
stamped with a hash of every source that a kernel could call.
"""

import functools
import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from tdkit.errors import InputError
from tdkit.io.files import replacing

# A type with this in its name holds a user's code, which the hash cannot vouch for.
UNCACHED = "Uncached"

_PACKAGE = Path(__file__).parents[1]
_NEVER_COMPILED = {"cli", "figures", "show"}


@functools.cache
def source_stamp() -> bytes:
    """A hash of Numba's version and of all the sources that compiled code can depend on."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(_PACKAGE.rglob("*.py")):
        if source.relative_to(_PACKAGE).parts[0] not in _NEVER_COMPILED:
            digest.update(source.read_bytes())
    return digest.digest()


class _Files:
    """Stands in for Numba's index. A cache that cannot be read or written is only a miss."""

    def __init__(self, folder: str, prefix: str) -> None:
        self.folder, self.prefix = Path(folder), prefix

    def path(self, key: object) -> Path:
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return self.folder / f"{self.prefix}.{name}.nbc"

    def load(self, key: object) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError), self.path(key).open("rb") as file:
            if file.read(len(source_stamp())) == source_stamp():
                return pickle.load(file)
        return None

    def save(self, key: object, compiled: object) -> None:
        if UNCACHED not in repr(key):
            with suppress(InputError), replacing(self.path(key)) as draft:
                draft.write_bytes(source_stamp() + dumps(compiled))


def attach_cache(dispatcher: Any) -> None:
    """Keep what `dispatcher` compiles on disk, if there is anywhere to write."""
    source_stamp()  # read now, while the files are still the ones that were imported
    with suppress(RuntimeError):  # how Numba says that no folder is writable
        cache = FunctionCache(dispatcher.py_func)
        cache._cache_file = _Files(cache.cache_path, cache._impl.filename_base)
        dispatcher._cache = cache

"""tdkit's saved file: a ZIP of one JSON header and plain NumPy arrays, with nothing pickled."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.io.files import PathLike, replacing

FORMAT_VERSION = 2
LARGEST_UNPACKED = 16 * 2**30  # bytes

_HEADER = "tdkit.json"


class Archive(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def under(self, folder: str) -> dict[str, NDArray[Any]]:
        """The arrays in a folder, by the rest of their names."""
        inside = {name: array for name, array in self.arrays.items() if name.startswith(folder)}
        return {name.removeprefix(folder): array for name, array in inside.items()}


def write_archive(path: PathLike, archive: Archive) -> None:
    _require_modest(sum(array.nbytes for array in archive.arrays.values()))
    header = json.dumps({"version": FORMAT_VERSION} | archive.header, indent=1)
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        file.writestr(_HEADER, header)
        for name, array in archive.arrays.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def is_archive(path: PathLike) -> bool:
    """Whether a file was saved by tdkit, whatever its name."""
    file = Path(path).expanduser()
    try:
        if file.is_file():
            with file.open("rb") as opened:
                return _begins_with_header(opened)
    except OSError:
        pass  # whoever reads it next reports why it cannot be read
    return False


def _begins_with_header(opened: BinaryIO) -> bool:
    # The header is the first member, so its name shows even in a file that is cut short.
    return _HEADER.encode() in opened.read(64)


def read_archive(path: PathLike) -> Archive:
    try:
        opened = Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with opened:
        if not _begins_with_header(opened):
            raise InputError(f"{path} is not a file saved by tdkit")
        with damage_named(path), zipfile.ZipFile(opened) as file:
            _require_modest(sum(member.file_size for member in file.infolist()))
            header = json.loads(file.read(_HEADER))
            if header["version"] > FORMAT_VERSION:
                raise Refusal(
                    f"it was saved by a newer tdkit, in format {header['version']}; "
                    f"this one reads up to format {FORMAT_VERSION}. Upgrade tdkit to open it."
                )
            arrays = {}
            for name in set(file.namelist()) - {_HEADER}:
                with file.open(name) as member:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member)
    return Archive(header, arrays)


class Refusal(InputError):
    """A sound file that still cannot be used."""


@contextmanager
def damage_named(path: PathLike) -> Iterator[None]:
    """Report whatever goes wrong in making sense of a file as damage to that file."""
    unreadable = zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError
    senseless = ValueError, LookupError, TypeError, AttributeError, ArithmeticError, AssertionError
    try:
        yield
    except Refusal as refusal:
        raise InputError(f"cannot open {path}: {refusal}") from None
    except (*unreadable, *senseless, SyntaxError, tokenize.TokenError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _require_modest(size: int) -> None:
    if size > LARGEST_UNPACKED:
        raise Refusal(f"a saved file may hold at most {LARGEST_UNPACKED >> 30} GiB, unpacked")

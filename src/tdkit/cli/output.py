"""Results go to standard output, and everything else to standard error."""

import glob
import json
import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import typer

from tdkit import show
from tdkit.errors import InputError
from tdkit.io.files import require_writable
from tdkit.show.wording import printable

INTERRUPTED = 130
_WIDEST = 110


def note(message: str) -> None:
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)


def say(text: str) -> None:
    try:
        typer.echo(text)
    except BrokenPipeError:
        raise  # Typer exits quietly
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from error


def width() -> int:
    return min(shutil.get_terminal_size((_WIDEST, 24)).columns, _WIDEST)


def print_json(record: Mapping[str, Any]) -> None:
    say(json.dumps(record, allow_nan=False))


class Files:
    """The files that a command will write, each checked as it is added: before the work starts."""

    def __init__(self, *inputs: str | None) -> None:
        """No file that one of the `inputs` names, or matches as a glob, will be written."""
        names = [os.path.expanduser(name) for name in inputs if name]
        matched = [match for name in names for match in glob.glob(name, recursive=True)]
        self._taken = {Path(name).resolve() for name in (*names, *matched) if os.path.isfile(name)}
        self._writers: dict[Path, Callable[[Any], None]] = {}

    def picture(self, path: Path | None) -> None:
        if path is not None:
            from tdkit.show.plots.canvas import require_picture, write_picture

            require_picture(path)
            self.add(path, lambda result: write_picture(result.plot(), path))

    def table(self, path: Path | None, frame: Callable[[Any], Any]) -> None:
        if path is not None:
            from tdkit.io.writing import require_table, write_table

            require_table(path)
            self.add(path, lambda result: write_table(frame(result), path))

    def add(self, path: Path, write: Callable[[Any], None]) -> None:
        self.reserve(path)
        self._writers[path] = write

    def reserve(self, path: Path) -> None:
        """Refuse a file that is an input or another output, or that could not be written."""
        if (target := path.expanduser().resolve()) in self._taken:
            raise InputError(f"cannot write {path}: this command also uses it for something else")
        require_writable(path)
        self._taken.add(target)

    def write(self, result: object) -> list[Path]:
        for write in self._writers.values():
            write(result)
        return list(self._writers)


def report(
    result: object,
    files: Files,
    record: Callable[[Any], dict[str, Any]] | None,
    text: Callable[[Any, int], str] = show.text,
) -> None:
    """Write the files and print, in such a way that a failure of one does not lose the other."""
    try:
        written = files.write(result)
    finally:
        if record:
            print_json(record(result))
        else:
            say(text(result, width()))
    if written:
        note(f"Wrote {', '.join(map(str, written))}")
    if getattr(result, "interrupted", False):
        raise typer.Exit(INTERRUPTED)

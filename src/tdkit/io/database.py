"""A private DuckDB connection that stays quiet and offline, and leaves no files behind."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


@contextmanager
def connected() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A connection, and a folder that lasts as long as it does."""
    with (
        tempfile.TemporaryDirectory(prefix="tdkit-") as scratch,
        duckdb.connect(config={**_OFFLINE, "temp_directory": scratch}) as connection,
    ):
        try:
            connection.execute("SET enable_progress_bar = false")
            yield connection, Path(scratch)
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
                connection.interrupt()
                raise KeyboardInterrupt from None
            raise

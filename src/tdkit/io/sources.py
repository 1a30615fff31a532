"""From a path, a glob or a frame to DuckDB relations, none of them read in full yet."""

import glob
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from tdkit.errors import InputError
from tdkit.io import columns, delimited

_PARQUET = {".parquet", ".pq"}
_JSON = {".jsonl", ".ndjson", ".json"}
_WORKBOOKS = {".xlsx", ".xls", ".ods"}


class Part(NamedTuple):
    """A stretch of a table's rows that share one set of columns."""

    where: str
    names: Sequence[str]  # as the user wrote them; the relation's may differ to be distinct
    relation: duckdb.DuckDBPyRelation
    columnar: bool = False
    padded: bool = False  # whether spaces around a cell are layout, and not part of it


def parts(
    connection: duckdb.DuckDBPyConnection, source: Any, wanted: Sequence[str], scratch: Path
) -> Iterator[Part]:
    """The parts of `source`, in order. The files of a glob come sorted by name."""
    if not isinstance(source, str | os.PathLike):
        yield _frame(connection, source)
        return

    def form(path: Path) -> str | delimited.Layout:
        suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
        if suffix in _WORKBOOKS:
            raise InputError(f"cannot read {path}: save the sheet as CSV")
        if suffix in _PARQUET | _JSON:
            return "parquet" if suffix in _PARQUET else "json"
        return delimited.find_layout(path, wanted)

    for shared, group in itertools.groupby(_files(os.fspath(source)), form):
        paths = list(group)
        if isinstance(shared, delimited.Layout):
            patterns = _patterns(delimited.tidied(paths, scratch))
            relation = delimited.read(connection, patterns, shared)
            yield Part(str(paths[0]), shared.names, relation, padded=True)
        else:
            read = _parquet if shared == "parquet" else _json
            yield Part(str(paths[0]), *read(connection, _patterns(paths)), shared == "parquet")


def _patterns(paths: list[Path]) -> list[str]:
    # DuckDB would take brackets in a name for a pattern, and some prefixes for an address.
    return [glob.escape(str(path.absolute())) for path in paths]


def _files(name: str) -> list[Path]:
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        raise InputError(f"cannot read {name}: it is a folder. Name a file, or a glob of files.")
    found = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    files = [Path(file) for file in found if os.path.isfile(file)]
    if not files:
        raise InputError(f"cannot read {name}: there is no such file")
    return files


def _parquet(
    connection: duckdb.DuckDBPyConnection, patterns: list[str]
) -> tuple[list[str], duckdb.DuckDBPyRelation]:
    relation = connection.read_parquet(patterns, union_by_name=True, hive_partitioning=False)
    # DuckDB adds a suffix to a name that differs from another only in case.
    schema = connection.execute("SELECT DISTINCT name FROM parquet_schema(?)", [patterns])
    written = {name for (name,) in schema.fetchall()}
    return [n if n in written else n.rpartition("_")[0] for n in relation.columns], relation


def _json(
    connection: duckdb.DuckDBPyConnection, patterns: list[str]
) -> tuple[list[str], duckdb.DuckDBPyRelation]:
    # Keys come from every line and values stay text: a sample would miss keys and guess types.
    query = "SELECT DISTINCT unnest(json_keys(json)) FROM read_json_objects(?) ORDER BY 1"
    names = [name for (name,) in connection.execute(query, [patterns]).fetchall()]
    if not names:
        raise InputError(f"{patterns[0]} holds no JSON objects")
    for name, usable in zip(names, columns.distinct(names), strict=True):
        if name != usable:
            raise InputError(f"{patterns[0]} has a key {name!r} that is empty or spelt two ways")
    files: Any = patterns
    types = dict.fromkeys(names, "VARCHAR")
    return names, connection.read_json(files, columns=types, hive_partitioning=False)


def _readable(frame: Any) -> Any:
    """A pandas frame with periods as their first instants, and the ranges of `pd.cut` as text."""
    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        kind, column = str(getattr(dtype, "categories", dtype)), frame.iloc[:, position]
        if kind.startswith("period"):
            frame.isetitem(position, column.dt.start_time)
        elif kind.lower().startswith("interval"):
            frame.isetitem(position, column.astype("string"))
    return frame


def _frame(connection: duckdb.DuckDBPyConnection, frame: Any) -> Part:
    if hasattr(frame, "reset_index") and hasattr(frame, "columns"):
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        # Dropping the index makes pandas 2 copy a reversed frame, which DuckDB could not read.
        frame = _readable(frame.reset_index(levels) if levels else frame.reset_index(drop=True))
    if hasattr(frame, "collect_schema"):
        names = frame.collect_schema().names()
    elif hasattr(frame, "column_names"):
        names = frame.column_names
    elif hasattr(frame, "columns"):
        names = [str(name) for name in frame.columns]
    else:
        raise InputError(
            "a table must be a path, a glob, a pandas or Polars frame or an Arrow table, "
            f"not a {type(frame).__name__}"
        )
    try:
        connection.register("frame", frame)
    except ImportError as error:
        raise InputError(f"reading this frame needs {error.name}: install it") from error
    return Part("the table", names, connection.table("frame"))

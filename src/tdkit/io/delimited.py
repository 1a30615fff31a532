"""Reading CSV and its kin, as text and in strict order.

DuckDB's own sniffer is left off, because on a ragged file it can take a data row for the header
and drop the rows above it. Here the header is the line that holds the wanted columns.
"""

import csv
import gzip
import itertools
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

import duckdb

from tdkit.errors import InputError
from tdkit.io import columns

_SEPARATORS = ",\t;|"
_LINES_SEARCHED = 100
_LONGEST_LINE = 100_000
_MOST_TIDIED_BYTES = 32 << 20
_LINE_OF_SPACES = re.compile(r"\n[ \t]+$", re.MULTILINE)


class Layout(NamedTuple):
    """Where a file's header is, and what it says."""

    lines_above: int
    separator: str
    names: tuple[str, ...]


def find_layout(path: Path, wanted: Sequence[str]) -> Layout:
    """The first line near the top, and the separator, that give the most `wanted` columns."""
    candidates = [
        Layout(number, separator, _cells(line, separator))
        for number, line in enumerate(_head(path))
        if line.strip()
        for separator in _SEPARATORS
    ]
    if not candidates:
        raise InputError(f"{path} is empty")

    def merit(layout: Layout) -> tuple[int, int, int]:
        found = {columns.simplified(name) for name in layout.names}
        hits = sum(columns.simplified(name) in found for name in wanted)
        return hits, -layout.lines_above, len(layout.names)

    return max(candidates, key=merit)


def read(
    connection: duckdb.DuckDBPyConnection, patterns: list[str], layout: Layout
) -> duckdb.DuckDBPyRelation:
    """The rows below the header, less the empty ones."""
    raw = [f"c{position}" for position in range(len(layout.names))]
    relation = connection.read_csv(
        patterns,
        auto_detect=False,
        header=True,
        skiprows=layout.lines_above,
        delimiter=layout.separator,
        quotechar='"',
        escapechar='"',
        columns=dict.fromkeys(raw, "VARCHAR"),
        hive_partitioning=False,
    )
    names = map(columns.quoted, columns.distinct(layout.names))
    filled = f"coalesce({', '.join(map(trimmed, raw))}) IS NOT NULL"
    # Nearly every row starts with something that is not a space, and needs no closer look.
    relation = relation.filter(f"CASE WHEN {raw[0]} >= '!' THEN true ELSE {filled} END")
    return relation.project(", ".join(map("{} AS {}".format, raw, names)))


def trimmed(cell: str) -> str:
    """SQL for a cell without its outer spaces, or NULL if that leaves nothing."""
    # Testing for a space first is much quicker than trimming every cell.
    padded = f"prefix({cell}, ' ') OR suffix({cell}, ' ')"
    return f"CASE WHEN {padded} THEN nullif(trim({cell}), '') ELSE {cell} END"


def tidied(paths: list[Path], folder: Path) -> list[Path]:
    """Copies in `folder` without the mixed line ends and lines of spaces that DuckDB refuses.

    Editing by hand leaves those. Files too large for an editor are not worth an extra pass.
    """
    if any(path.suffix == ".gz" for path in paths):
        return paths
    if sum(path.stat().st_size for path in paths) > _MOST_TIDIED_BYTES:
        return paths
    copies = [Path(tempfile.mkdtemp(dir=folder), path.name) for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        with _text(path) as file:
            copy.write_bytes(_LINE_OF_SPACES.sub("\n", file.read()).encode())
    return copies


def _head(path: Path) -> list[str]:
    with _text(path) as file:
        lines = iter(lambda: file.readline(_LONGEST_LINE), "")
        return list(itertools.islice(lines, _LINES_SEARCHED))


@contextmanager
def _text(path: Path) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def _cells(line: str, separator: str) -> tuple[str, ...]:
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return tuple(cell.strip() for cell in next(reader))

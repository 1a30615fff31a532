"""The one reader of users' tables. It gives a DuckDB view, so rows need never enter Python."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb

from tdkit.errors import InputError
from tdkit.io import columns, delimited, sources
from tdkit.io.database import connected

VIEW = "source_rows"
UNTRIMMED = "untrimmed_rows"  # quicker to read; `text`, `numbers` and `flag` work on it too
_SAMPLED_ROWS = 10_000
_DECIMAL_COMMA = r"[+-]?\d+,\d+([eE][+-]?\d+)?"
_THOUSANDS_COMMA = r"[+-]?[1-9]\d{0,2},\d{3}"


class Table:
    """A table's rows in their own order, as the view `VIEW` of a private `connection`.

    Cells of text files are text, so `010` and `NA` stay what they are, and empty ones are NULL.
    The methods give SQL for a column in the form that the caller needs.
    """

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        name: str,
        identifiers: list[tuple[str, str]],
        parts: Sequence[sources.Part],
    ) -> None:
        self.connection, self.name = connection, name
        # Whether one column can be read without the cost of the rest.
        self.columnar = all(part.columnar for part in parts)
        self._padded = any(part.padded for part in parts)
        self.columns = [written for written, _ in identifiers]
        self._identifiers = [identifier for _, identifier in identifiers]
        self.relation = connection.table(VIEW)  # all the rows, not yet read
        kinds = zip(self.relation.columns, self.relation.types, strict=True)
        self._kinds = {columns.quoted(name): kind.id for name, kind in kinds}

    def has(self, name: str) -> bool:
        """Whether some column could be `name`."""
        return bool(columns.matches(name, self.columns))

    def column(self, name: str) -> str:
        """SQL for a column as it is."""
        columns.require([name], self.columns, self.name)
        return columns.quoted(self._identifiers[columns.matches(name, self.columns)[0]])

    def key(self, name: str) -> str:
        """SQL for a column of labels, in which an accent is the same however it was typed."""
        cell = self.column(name)
        return f"nfc_normalize({cell})" if self.is_text(name) else cell

    def text(self, cell: str) -> str:
        """SQL for an untrimmed cell of text as a label, or NULL if it is empty."""
        return f"nullif(nfc_normalize({delimited.trimmed(cell) if self._padded else cell}), '')"

    def kind(self, name: str) -> str:
        """A column's SQL type, in lower case."""
        return self._kinds[self.column(name)]

    def is_text(self, name: str) -> bool:
        """Whether a column's cells are text, as all those of a text file are."""
        return self.kind(name) == "varchar"

    def numbers(self, *names: str) -> list[str]:
        """SQL for columns as doubles, with NULL for a cell that is not plainly a number.

        The columns share one decimal mark. It is a comma only if an early cell, such as 0,5, can
        be read in no other way. A cell with the other mark might mean thousands, so it is NULL.
        """
        cells = [self.column(name) for name in names]
        text = [self.column(name) for name in names if self.is_text(name)]
        comma = bool(text) and self._has_decimal_comma(text)
        return [
            _parsed(cell, comma) if cell in text else f"TRY_CAST({cell} AS DOUBLE)"
            for cell in cells
        ]

    def flag(self, name: str) -> str:
        """SQL for a column as booleans, with NULL for a cell that is neither true nor false."""
        cell = self.column(name)
        if self.kind(name) == "boolean":
            return cell
        if self.kind(name).endswith(("int", "integer")):
            return f"CASE {cell} WHEN 1 THEN true WHEN 0 THEN false END"
        # A CASE would repeat the cast, and DuckDB would then try it on every row, which is slow.
        number = f"(list_position([0, 1]::DOUBLE[], TRY_CAST({cell} AS DOUBLE)) = 2)"
        return (
            f"coalesce(TRY_CAST({cell}::VARCHAR AS BOOLEAN), "
            f"TRY_CAST(trim({cell}::VARCHAR) AS BOOLEAN), {number})"
        )

    def refuse(self, condition: str, name: str, expected: str) -> None:
        """Raise for the first row where the SQL `condition` holds, quoting its cell `name`."""
        numbered = f"SELECT row_number() OVER (), {self.column(name)}, {condition} FROM {VIEW}"
        query = f"SELECT n, cell FROM ({numbered}) AS _(n, cell, bad) WHERE bad LIMIT 1"
        if found := self.connection.execute(query).fetchone():
            row, cell = found
            seen = "missing" if cell is None else repr(cell)[:80]
            raise InputError(f"{self.name}, data row {row:,}: {name} is {seen}; {expected}")

    def _has_decimal_comma(self, cells: list[str]) -> bool:
        proof = " OR ".join(
            f"(regexp_full_match({cell}, '{_DECIMAL_COMMA}') "
            f"AND NOT regexp_full_match({cell}, '{_THOUSANDS_COMMA}'))"
            for cell in cells
        )
        return bool(self.relation.limit(_SAMPLED_ROWS).filter(proof).limit(1).fetchall())


def _parsed(cell: str, decimal_comma: bool) -> str:
    if decimal_comma:
        cell = f"replace(replace({cell}, '.', '?'), ',', '.')"
    typeset = f"replace({cell}, '\N{MINUS SIGN}', '-')"
    return f"coalesce(TRY_CAST({cell} AS DOUBLE), TRY_CAST({typeset} AS DOUBLE))"


@contextmanager
def open_table(source: Any, wanted: Sequence[str]) -> Iterator[Table]:
    """Open a file, glob or frame that must have the `wanted` columns, in any letter case.

    Rows are read when a query needs them, so a fault in the file raises `InputError` from
    anywhere inside the block.

    >>> import pandas as pd
    >>> with open_table(pd.DataFrame({"Reward": ["1.5", "2"]}), ["reward"]) as table:
    ...     table.relation.aggregate(f"sum({table.numbers('reward')[0]})").fetchall()
    [(3.5,)]
    """
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"
    with connected() as (connection, scratch):
        try:
            parts = list(sources.parts(connection, source, wanted, scratch))
            yield Table(connection, name, _create_view(connection, parts, wanted), parts)
        except duckdb.Error as error:
            if isinstance(error, duckdb.ParserException | duckdb.InterruptException):
                raise
            raise InputError(f"cannot read {name}: {cause(error)}") from error


def _create_view(
    connection: duckdb.DuckDBPyConnection, parts: Iterable[sources.Part], wanted: Sequence[str]
) -> list[tuple[str, str]]:
    """Stack the parts by column name. Gives each column's name as written, and in the view."""
    written: list[str] = []
    selects: dict[str, list[str]] = {VIEW: [], UNTRIMMED: []}
    for number, part in enumerate(parts):
        columns.require(wanted, part.names, part.where)
        positions = _align(part.names, written)
        names = columns.distinct(written)
        aliases = [columns.quoted(names[position]) for position in positions]
        part.relation.create_view(f"part_{number}")
        for view, stacked in selects.items():
            cells = [f"part_{number}.{columns.quoted(own)}" for own in part.relation.columns]
            cells = [*map(delimited.trimmed, cells)] if part.padded and view == VIEW else cells
            listed = ", ".join(map("{} AS {}".format, cells, aliases))
            stacked.append(f"SELECT {listed} FROM part_{number}")
    for view, stacked in selects.items():
        connection.execute(f"CREATE VIEW {view} AS {' UNION ALL BY NAME '.join(stacked)}")
    return list(zip(written, columns.distinct(written), strict=True))


def _align(names: Sequence[str], written: list[str]) -> list[int]:
    """Each name's position among the columns of earlier parts, which gain those they lack."""
    positions: list[int] = []
    earlier = list(written)
    for name in names:
        free = [i for i in columns.matches(name, earlier) if i not in positions]
        positions.append(free[0] if free else len(written))
        if not free:
            written.append(name)
    return positions


def cause(error: duckdb.Error) -> str:
    """DuckDB's account of a fault, without its advice on options that the user cannot set."""
    text = str(error)
    if "state machine reached an invalid state" in text:
        return "its lines end in more than one way, or a quotation mark is out of place"
    file = re.search(r"^\s*file = (.*)$", text, re.MULTILINE)
    text = re.split(r"Possible (?:fixes|Solution)|\n\s*Try |\nLINE \d", text)[0]
    lines = [line.strip()[:200] for line in re.sub(r"^[\w ]+ Error: ", "", text).splitlines()]
    lines = [line for line in lines if line]
    shown = lines if len(lines) <= 3 else [*lines[:2], lines[-1]]
    return "; ".join(shown) + (f" (in {os.path.basename(file[1])})" if file else "")

"""A table's columns as NumPy arrays, one at a time, with the source parsed only once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyRelation
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.io.tables import UNTRIMMED, Table

MISSING = -1

_NATIVE = {
    *("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger", "ubigint"),
    *("boolean", "float", "double", "date", "timestamp", "timestamp with time zone"),
    *("timestamp_s", "timestamp_ms", "timestamp_ns", "interval"),
}
_SAMPLED_ROWS = 2_000
_ROWS_NAMED = 5


class Coded(NamedTuple):
    """A column as positions among its sorted labels, or MISSING."""

    codes: NDArray[np.int32]
    labels: pd.Index


class Cells:
    """Some columns of a table, by name, and some SQL expressions over it, by their keyword."""

    def __init__(self, table: Table, names: Sequence[str], **expressions: str) -> None:
        self.name, self._connection = table.name, table.connection
        # What NumPy cannot hold exactly is held as text.
        self._text = {name for name in names if table.kind(name) not in _NATIVE}
        selected = {
            ("column", name): table.column(name) + "::VARCHAR" * (name in self._text)
            for name in names
        }
        selected |= {("expression", keyword): sql for keyword, sql in expressions.items()}
        self._held = {key: f"c{position}" for position, key in enumerate(selected)}
        listed = ", ".join(f"{sql} AS {self._held[key]}" for key, sql in selected.items())
        kind = "VIEW" if table.columnar else "TABLE"
        self._connection.execute(f"CREATE {kind} held AS SELECT {listed} FROM {UNTRIMMED}")
        self._relation = self._connection.table("held")
        self._table = table

    def computed(self, keyword: str) -> NDArray[Any]:
        """The values of an expression that is never NULL."""
        return self._fetch(self._held["expression", keyword])[0]

    def values(self, name: str) -> tuple[NDArray[Any], NDArray[np.bool_]] | None:
        """A column's values and which are missing, unless it is text other than whole numbers."""
        cell = self._held["column", name]
        if name not in self._text:
            return self._fetch(cell)
        # Only text that a number prints as will do, so that 010 stays apart from 10.
        cast = self._relation.project(f"{cell}, TRY_CAST({cell} AS BIGINT) AS number")
        whole = cast.project(f"CASE WHEN number::VARCHAR = {cell} THEN number END")
        if _fetched(whole.limit(_SAMPLED_ROWS))[1].any():
            return None
        values, missing = _fetched(whole)
        return None if missing.any() else (values, missing)

    def coded(self, name: str) -> Coded:
        """A column of labels. In text, numbers come first and in the order of their values."""
        codes, labels = self.identities(name)
        return Coded(codes, labels.astype(str) if name in self._text else labels)

    def identities(self, name: str) -> Coded:
        """As `coded`, but quicker where labels are many and their type does not matter."""
        if (found := self.values(name)) is not None:
            return numbered(*found)
        cell = self._held["column", name]
        # Only the distinct cells are tidied, which is far less work than tidying every row.
        tidy = self._table.text(cell)
        distinct = f"SELECT DISTINCT {cell} FROM held WHERE {cell} IS NOT NULL"
        ordered = f"SELECT {cell} FROM ({distinct}) ORDER BY TRY_CAST({tidy} AS DOUBLE), {tidy}"
        self._connection.execute(f"CREATE OR REPLACE TYPE cells AS ENUM ({ordered})")
        codes, _ = self._fetch(f"coalesce(enum_code({cell}::cells)::INTEGER, {MISSING})")
        listed = f"SELECT {tidy} AS label FROM (SELECT unnest(enum_range(NULL::cells)) AS {cell})"
        merged, labels = pd.factorize(self._connection.sql(listed).df()["label"])
        return Coded(recoded(codes, merged), pd.Index(labels, dtype=str))

    def quote(self, row: int, names: Sequence[str]) -> str:
        """Some cells of a row, for a message."""
        listed = ", ".join(f"{self._table.column(name)}::VARCHAR" for name in names)
        cells = self._table.relation.project(listed).limit(1, int(row)).fetchall()[0]
        shown = ("missing" if cell is None else repr(cell)[:80] for cell in cells)
        return ", ".join(map("{} is {}".format, names, shown))

    def refuse(self, bad: NDArray[np.bool_], names: Sequence[str], expected: str) -> None:
        """Raise if any row is `bad`, quoting the cells `names` of the first."""
        if bad.any():
            rows = np.flatnonzero(bad)
            others = f" The same goes for {named(rows[1:])}." if len(rows) > 1 else ""
            cells = self.quote(rows[0], names)
            raise InputError(f"{self.name}, {named(rows[:1])}: {cells}; {expected}.{others}")

    def _fetch(self, sql: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        return _fetched(self._relation.project(sql))


def _fetched(column: DuckDBPyRelation) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The values of a relation's one column, and which are missing."""
    fetched: Any = column.fetchnumpy().popitem()[1]
    values, missing = np.asarray(fetched), np.ma.getmaskarray(fetched)
    return values, missing | np.isnan(values) if values.dtype.kind == "f" else missing


def named(rows: NDArray[Any]) -> str:
    """Rows as the user counts them: from 1, below the header, skipping empty ones.

    >>> named(np.arange(7))
    'data rows 1, 2, 3, 4, 5 and 2 more'
    """
    listed = ", ".join(str(row + 1) for row in rows[:_ROWS_NAMED])
    more = f" and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
    return f"data row{'s' * (len(rows) > 1)} {listed}{more}"


def recoded(codes: NDArray[Any], new: NDArray[Any]) -> NDArray[np.int32]:
    """`new[codes]`, with MISSING left as it is."""
    if codes.dtype == np.int32 and np.array_equal(new, np.arange(len(new))):
        return codes
    return np.asarray(np.append(new, MISSING).astype(np.int32)[codes])


def numbered(values: NDArray[Any], missing: NDArray[np.bool_]) -> Coded:
    """Values as positions among the distinct ones."""
    if missing.any():
        present = ~missing
        codes = np.full(len(values), MISSING, np.int32)
        codes[present], labels = _numbered(values[present])
        return Coded(codes, labels)
    return _numbered(values)


def _numbered(values: NDArray[Any]) -> Coded:
    if values.dtype.kind == "i" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low <= 2 * len(values):  # close enough for a table, which beats hashing
            low = 0 if low >= 0 and high <= 2 * len(values) else low
            places = np.subtract(values, low, dtype=np.int64) if low else values
            seen = np.zeros(high - low + 1, np.bool_)
            seen[places] = True
            ranks = np.cumsum(seen, dtype=np.int32) - 1
            return Coded(ranks[places], pd.Index(np.flatnonzero(seen) + low))
    codes, labels = pd.factorize(values, sort=True)
    return Coded(codes.astype(np.int32), pd.Index(labels))

"""Writing tables that open safely in a spreadsheet."""

import re
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tdkit import checks
from tdkit.errors import InputError
from tdkit.io.files import PathLike, replacing, require_writable

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".parquet": None}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_table(frame: "pd.DataFrame", path: PathLike) -> None:
    """Write CSV, TSV or Parquet, going by the suffix. A named index becomes columns."""
    import duckdb
    import pandas as pd

    from tdkit.io.database import connected

    separator = _separator(path)
    as_text = guarded if separator else str
    frame = frame.reset_index(drop=not any(frame.index.names))
    plain = pd.concat([_plain(column, as_text) for _, column in frame.items()], axis=1)
    plain.columns = pd.Index([as_text(str(name)) for name in frame.columns])
    with replacing(path) as draft, connected() as (connection, _):
        try:
            if separator:
                connection.from_df(plain).write_csv(str(draft), sep=separator, header=True)
            else:
                connection.from_df(plain).write_parquet(str(draft))
        except duckdb.IOException as error:
            raise InputError(f"cannot write {path}: {error}") from error


def require_table(path: PathLike) -> None:
    """Refuse, before any work is done, a file that `write_table` could not write."""
    _separator(path)
    require_writable(path)


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula.

    >>> guarded("=1+1"), guarded("-1.5"), guarded("wait")
    ("'=1+1", '-1.5', 'wait')
    """
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _separator(path: PathLike) -> str | None:
    return _SEPARATORS[
        checks.choice(f"the suffix of {path}", Path(path).suffix.lower(), _SEPARATORS)
    ]


def _plain(column: "pd.Series[Any]", as_text: Any) -> "pd.Series[Any]":
    """A column of one type: labels that are not all numbers become text."""
    import pandas as pd

    if column.dtype.kind != "O":
        return column
    labels = column.astype(object)
    if all(isinstance(label, Real) for label in labels.dropna()):
        numbers = labels.convert_dtypes()
        if numbers.dtype.kind != "O":
            return numbers
    # A long log repeats its labels, so each is looked at once.
    codes, texts = labels.map(str, na_action="ignore").factorize()
    written = pd.array([as_text(text) for text in texts], dtype="string")
    return pd.Series(written.take(codes, allow_fill=True), column.index)

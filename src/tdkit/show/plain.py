"""A summary as plain text, for a terminal, a pipe or a `repr`."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from tdkit.show.summary import Summary, Table
from tdkit.show.wording import printable

_INDENT = "  "
_NARROWEST = 30


def as_text(summary: Summary, width: int) -> str:
    """Sentences are wrapped to `width`, and a wider table goes on below itself."""
    width = max(width, _NARROWEST)
    head = _wrapped(summary.title, width)
    names = max((len(name) for name, _ in summary.facts), default=0)
    for name, fact in summary.facts:
        head += _wrapped(fact, width, f"{_INDENT}{name:<{names}}  ")
    table = list(_table(summary.table, width)) if summary.table else []
    notes = [line for note in summary.notes for line in _wrapped(note, width)]
    return "\n\n".join("\n".join(lines) for lines in (head, table, notes) if lines)


def _wrapped(text: str, width: int, lead: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def _table(table: Table, width: int) -> Iterator[str]:
    yield from _wrapped(table.caption, width)
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows) if row]
    if table.header and table.keys == 1:
        widest = max((cell_len(cell) for row in rows for cell in row[1:]), default=0)
        rows = list(_folded(rows, max(width - 2 * len(_INDENT) - widest, _NARROWEST // 2)))
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    gap, repeated = ("  ", list(range(table.keys))) if table.header else (" ", [])
    if not table.header:
        widths = [max(widths)] * len(widths)
    room = width - len(_INDENT) + len(gap)
    for count, band in enumerate(_bands([w + len(gap) for w in widths], room, repeated)):
        if count:
            yield ""
        for row in rows:
            cells = (_padded(row[at], widths[at], at in table.words) for at in band)
            yield (_INDENT + gap.join(cells)).rstrip()


def _folded(rows: list[list[str]], room: int) -> Iterator[list[str]]:
    """A name that is longer than `room` goes on, indented, in rows of its own."""
    for name, *cells in rows:
        lines = textwrap.wrap(name, room, subsequent_indent=_INDENT, break_on_hyphens=False)
        first, *rest = lines if len(name) > room and lines else [name]
        yield [first, *cells]
        yield from ([line, *[""] * len(cells)] for line in rest)


def _bands(widths: Sequence[int], room: int, repeated: list[int]) -> Iterator[list[int]]:
    """Groups of columns that fit side by side, each led by the `repeated` ones."""
    band: list[int] = []
    for column in range(len(repeated), len(widths)):
        if band and sum(widths[at] for at in (*repeated, *band, column)) > room:
            yield repeated + band
            band = []
        band.append(column)
    yield repeated + band


def _padded(cell: str, width: int, left: bool) -> str:
    space = " " * (width - cell_len(cell))
    return cell + space if left else space + cell

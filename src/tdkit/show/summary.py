"""A result described once, for any medium. All of it is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Table:
    """Rows of cells. One with no header is a map, whose columns are all alike."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)  # the columns that are aligned left
    keys: int = 1  # how many of the first columns it takes to tell the rows apart


@dataclass(frozen=True)
class Summary:
    title: str
    facts: Sequence[tuple[str, str]] = ()  # a fact with no name goes on from the one before
    table: Table | None = None
    notes: Sequence[str] = ()


def without_repeats(summaries: Sequence[Summary]) -> list[Summary]:
    """Summaries to be read together: a note that several share is left to the last of them."""
    last = {note: at for at, summary in enumerate(summaries) for note in summary.notes}
    return [
        replace(summary, notes=[note for note in summary.notes if last[note] == at])
        for at, summary in enumerate(summaries)
    ]

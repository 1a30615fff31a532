"""Column names: matching what the user meant, and keeping it text in SQL."""

import re
from collections.abc import Sequence

from tdkit import checks
from tdkit.errors import InputError

_MOST_LISTED = 20


def quoted(name: str) -> str:
    """Any text as one SQL identifier.

    >>> print(quoted('a "b" c'))
    "a ""b"" c"
    """
    return '"' + name.replace('"', '""') + '"'


def simplified(name: str) -> str:
    """A name without the differences that matching ignores.

    >>> simplified("Next State") == simplified("next_state")
    True
    """
    return re.sub(r"[\s_-]", "", name).casefold()


def matches(name: str, names: Sequence[str]) -> list[int]:
    """The positions of the names that could be `name`. An exact match rules out looser ones."""
    exact = [i for i, other in enumerate(names) if other == name]
    return exact or [i for i, other in enumerate(names) if simplified(other) == simplified(name)]


def require(wanted: Sequence[str], names: Sequence[str], where: str) -> None:
    """Refuse a header that lacks one of the `wanted` columns, or has two that could be it."""
    for name in wanted:
        found = [names[i] for i in matches(name, names)]
        if len(found) > 1:
            raise InputError(f"{where} has more than one column that could be {name!r}: {found}")
        if not found:
            listed = ", ".join(repr(other[:40]) for other in names[:_MOST_LISTED]) or "none"
            more = ", ..." if len(names) > _MOST_LISTED else ""
            spare = [other for other in names if not matches(other, wanted)]
            raise InputError(
                f"{where} has no column {name!r}. Its columns are {listed}{more}."
                f"{checks.suggestion(name, spare)}"
            )


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with changes only where SQL could not tell one from another.

    >>> distinct(["a", "", "A"])
    ['a', '_', 'A_']
    """
    taken: dict[str, str] = {}
    for name in names:
        while not name or name.casefold() in taken:
            name += "_"
        taken[name.casefold()] = name
    return list(taken.values())

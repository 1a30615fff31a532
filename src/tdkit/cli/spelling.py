"""Numbers and schedules as they are typed. The library checks their ranges."""

from typing import Any

from tdkit import checks
from tdkit.errors import InputError
from tdkit.methods import Exponential, Linear, PerVisit

SCHEDULES: dict[str, Any] = {"linear": Linear, "exponential": Exponential, "per-visit": PerVisit}


def number(option: str, text: str) -> int | float:
    """A whole number stays exact, however long.

    >>> number("--seed", "7"), number("--steps", "1e6")
    (7, 1000000.0)
    """
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise InputError(f"{option} takes one number, not {text!r}") from None


def rate(option: str, text: str) -> Any:
    """A number or a schedule.

    >>> rate("--epsilon", "linear:1:0.05:1e4")
    Linear(start=1.0, end=0.05, over=10000)
    """
    name, *terms = text.split(":")
    if not terms and name not in SCHEDULES:
        return number(option, text)
    kind = SCHEDULES[checks.choice(f"the schedule of {option}", name, SCHEDULES)]
    if len(terms) > 3 or (kind is not PerVisit and len(terms) < 3):
        form = "POWER:DELAY:START" if kind is PerVisit else "START:END:STEPS"
        raise InputError(f"{option} {text} must have the form {name}:{form}")
    try:
        return kind(*(number("each of its parts", term) for term in terms))
    except InputError as error:
        raise InputError(f"{option} {text}: {error}") from None

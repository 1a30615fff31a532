"""Methods as plain JSON, for saved files."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from tdkit.io.archives import Refusal
from tdkit.methods.catalogue import METHODS
from tdkit.methods.method import Method
from tdkit.methods.own import Rule
from tdkit.methods.schedules import Exponential, Linear, PerVisit

_SCHEDULES = {kind.__name__: kind for kind in (Linear, Exponential, PerVisit)}


def record_method(method: Method) -> dict[str, Any]:
    settings = {
        name: [type(value).__name__, dataclasses.asdict(value)]
        if isinstance(value, Linear | PerVisit)
        else value
        for name, value in method.settings().items()
    }
    return {"name": method.name, "own": isinstance(method, Rule), "settings": settings}


def recall_method(record: dict[str, Any]) -> Method:
    """The method. A rule of the user's own is looked for among the classes already defined."""
    known = {cls.name: cls for cls in _descendants(Rule)} if record["own"] else METHODS
    if record["own"] and record["name"] not in known:
        raise Refusal(
            f"it was learned by the rule {record['name']}, and a saved file holds no code: "
            "define or import that class first"
        )
    settings = {
        name: _SCHEDULES[value[0]](**value[1]) if isinstance(value, list) else value
        for name, value in record["settings"].items()
    }
    return known[record["name"]](**settings)


def _descendants(cls: type[Method]) -> Iterator[type[Method]]:
    for child in cls.__subclasses__():
        yield child
        yield from _descendants(child)

"""Feature sets in words, and as JSON."""

from typing import Any

import numpy as np

from tdkit.methods import Bins, Fourier, TileCoding
from tdkit.methods.basis import Basis
from tdkit.show.wording import counted, label, number

_MOST_SPELT_OUT = 6  # dimensions


def feature_facts(basis: Basis | None) -> list[tuple[str, str]]:
    if basis is None:
        return []
    facts = [("features", f"{_kind(basis)} ({counted(basis.size, 'feature')})")]
    if basis.built_in and len(basis.given.low) <= _MOST_SPELT_OUT:
        ends = zip(basis.given.low, basis.given.high, strict=True)
        facts.append(("", "over " + ", ".join(f"{number(a)} to {number(b)}" for a, b in ends)))
    return facts


def features_record(basis: Basis | None, whole: bool = False) -> dict[str, Any] | None:
    """A matrix's numbers are given only if it is wanted `whole`."""
    if basis is None:
        return None
    if basis.built_in:
        return {"kind": type(basis.given).__name__, "size": basis.size, **vars(basis.given)}
    if callable(basis.given):
        return {"kind": "function", "size": basis.size, "name": _name(basis.given)}
    return {"kind": "matrix", "size": basis.size} | ({"rows": basis.given} if whole else {})


def _kind(basis: Basis) -> str:
    given = basis.given
    if isinstance(given, TileCoding):
        hashed = ", hashed" if basis.encoder.hashed else ""
        return f"{counted(basis.active, 'tiling')} of {_grid(given.tiles, given.low)} tiles{hashed}"
    if isinstance(given, Bins):
        return f"{_grid(given.bins, given.low)} bins"
    if isinstance(given, Fourier):
        return f"the Fourier basis of order {given.order}"
    return f"the function {label(_name(given))}" if callable(given) else "a matrix"


def _grid(counts: Any, low: Any) -> str:
    sides = np.broadcast_to(counts, len(low)).tolist()
    if len(sides) > _MOST_SPELT_OUT and len(set(sides)) == 1:
        return f"{sides[0]}^{len(sides)}"
    return " x ".join(map(str, sides))


def _name(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))

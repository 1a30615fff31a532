"""From `--features`, `--low` and `--high` to the library's features."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tdkit import checks
from tdkit.cli.spelling import number
from tdkit.errors import InputError
from tdkit.methods import Bins, Fourier, TileCoding
from tdkit.methods.features import FeatureSet
from tdkit.tasks.importing import imported

# Each kind, and the numbers that may follow its name.
KINDS: dict[str, tuple[Any, list[str]]] = {
    "tiles": (TileCoding, ["tilings", "tiles"]),
    "fourier": (Fourier, ["order"]),
    "bins": (Bins, ["bins"]),
}
_MATRICES = ".csv", ".tsv", ".txt", ".npy"


def typed_features(options: Mapping[str, Any]) -> Any:
    """None if none of the options was given. Bounds alone mean tiles.

    >>> typed_features({"features": "tiles:8:4,6", "low": "-1,0"})
    TileCoding(tilings=8, tiles=(4, 6), low=(-1.0, 0.0), high=None)
    """
    text = options.get("features")
    bounds = {
        name: _numbers(f"--{name}", options[name])
        for name in ("low", "high")
        if options.get(name) is not None
    }
    if not bounds:
        return None if text is None else _named(text)
    features = _named(text or "tiles")
    if not isinstance(features, FeatureSet):
        raise InputError(f"--low and --high go with tiles, fourier or bins, not with {text}")
    return dataclasses.replace(features, **bounds)  # type: ignore[type-var]


def _named(text: str) -> Any:
    if Path(text).suffix.lower() in _MATRICES:
        return _matrix(Path(text).expanduser())
    name, *terms = text.split(":")
    if name not in KINDS and len(terms) == 1 and not terms[0][:1].isdecimal():
        return imported(text)
    if name not in KINDS:
        raise InputError(
            "--features must be tiles, fourier, bins, a .csv, .tsv, .txt or .npy matrix, or "
            f"package.module:name, not {text!r}.{checks.suggestion(name, KINDS)}"
        )
    kind, settings = KINDS[name]
    if len(terms) > len(settings):
        raise InputError(
            f"--features {text} must have the form {name}:{':'.join(settings).upper()}"
        )
    return kind(*(_numbers("--features", term) for term in terms))


def _numbers(option: str, text: str) -> Any:
    listed = [number(f"each part of {option}", part) for part in text.split(",")]
    return listed if len(listed) > 1 else listed[0]


def _matrix(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        delimiter = "," if path.suffix.lower() == ".csv" else None
        return np.loadtxt(path, delimiter=delimiter, ndmin=2, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or 'no such file'}") from error
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} must hold only numbers, with a row for each state and no header: {error}"
        ) from error

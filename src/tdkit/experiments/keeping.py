"""Finished runs on disk, so that a study that was stopped can go on.

Each file holds plain arrays, is written whole under a new name, and is never changed or removed.
A run is known by its number and a fingerprint of all else that decides it, never by a name.
"""

import dataclasses
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np

from tdkit.errors import InputError
from tdkit.experiments.identity import fingerprint, task_essence
from tdkit.experiments.shares import Plan, Result
from tdkit.experiments.study import Block
from tdkit.io.archives import damage_named
from tdkit.io.files import replacing

KEPT = "kept-runs"

_MEMBERS = [field.name for field in dataclasses.fields(Block)]


class Keeper:
    """Raises `Unidentified` for a plan whose runs could not be told from another's."""

    def __init__(self, out: Path, plan: Plan) -> None:
        setup = plan.setup
        shared = task_essence(setup.task), setup.limit, setup.seed, plan.budget, plan.bin_size
        self.folder = out / KEPT / fingerprint(*shared)
        layouts = {id(each.layout): each.layout for each in plan.setups.values()}
        prints = {at: fingerprint(layout) for at, layout in layouts.items()}
        self._keys = {
            name: fingerprint(each.method, prints[id(each.layout)])
            for name, each in plan.setups.items()
        }

    def keep(self, results: Iterable[Result]) -> None:
        """Blocks with the same columns share a file, since a file costs more than a short run."""
        groups = defaultdict(list)
        for result in results:
            arrays = _arrays(result.block)
            columns = tuple((name, array.shape[1:]) for name, array in arrays.items())
            groups[columns].append((result, arrays))
        for columns, group in groups.items():
            joined = {name: np.concatenate([of[name] for _, of in group]) for name, _ in columns}
            joined["keys"] = np.array([self._keys[result.name] for result, _ in group])
            joined["spans"] = np.array([(result.first_run, result.runs) for result, _ in group])
            with replacing(self.folder / f"{uuid.uuid4().hex}.npz") as draft:
                np.savez(draft, **cast(Any, joined))

    def recall(self) -> Iterator[Result]:
        """All that is kept for these methods. Results may overlap. A damaged file is skipped."""
        names = defaultdict(list)
        for name, key in self._keys.items():
            names[key].append(name)
        for path in sorted(self.folder.glob("[!.]*.npz")):  # a draft's name starts with a dot
            try:
                with damage_named(path), path.open("rb") as opened, np.load(opened) as file:
                    yield from list(_results(file, names))
            except InputError:
                continue  # its runs are simply done again


def part_of(block: Block, start: int, runs: int) -> Block:
    rows = {name: array[start : start + runs] for name, array in _arrays(block).items()}
    return _block(rows)


def _arrays(block: Block) -> dict[str, Any]:
    return {name: array for name in _MEMBERS if (array := getattr(block, name)) is not None}


def _block(arrays: Any) -> Block:
    return Block(**{name: arrays.get(name) for name in _MEMBERS})


def _results(file: Any, names: dict[str, list[str]]) -> Iterator[Result]:
    keys, start = file["keys"].tolist(), 0
    if not names.keys() & keys:
        return
    whole = _block(file)
    for key, (first_run, runs) in zip(keys, file["spans"].tolist(), strict=True):
        for name in names.get(key, ()):
            yield Result(name, first_run, part_of(whole, start, runs))
        start += runs

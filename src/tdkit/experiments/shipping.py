"""Sending a plan, with the user's code in it, to another process, and working it there.

These bytes only ever go to the caller's own workers, and never to disk.
"""

import functools
import io
import pickle
from collections.abc import Sequence
from typing import Any, cast

import cloudpickle

from tdkit.compiler.cache import source_stamp
from tdkit.errors import InputError
from tdkit.experiments.identity import registration, written_members
from tdkit.experiments.shares import Plan, Result, Share
from tdkit.methods.own import Rule


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        # Cloudpickle would make an empty class and then fill it, but a Rule is checked when made.
        if isinstance(thing, type) and issubclass(thing, Rule) and thing is not Rule:
            members = written_members(thing) | {"__module__": thing.__module__}
            members["__annotations__"] = thing.__annotations__
            return type, (thing.__name__, thing.__bases__, members)
        return super().reducer_override(thing)


def packed(plan: Plan) -> bytes:
    parcel = io.BytesIO(source_stamp())
    parcel.seek(0, io.SEEK_END)
    try:
        _Pickler(parcel).dump((plan, registration(plan.setup.task)))
    except Exception as error:  # a user's object can raise anything when it is pickled
        raise InputError(
            f"{plan.setup.task.name} and its methods cannot be sent to another process: {error}"
        ) from error
    return parcel.getvalue()


@functools.lru_cache(maxsize=2)  # so that a user's code is compiled once, not once a batch
def _unpacked(parcel: bytes) -> Plan:
    if not parcel.startswith(source_stamp()):
        raise InputError(
            "a worker has another version of tdkit or Numba, so its numbers could differ: "
            "install the same versions everywhere"
        )
    try:
        plan, spec = pickle.loads(parcel[len(source_stamp()) :])
    except (ImportError, AttributeError) as error:
        raise InputError(f"a worker cannot import the task's or method's code: {error}") from error
    if spec is not None:  # the user's script may have registered the id
        import gymnasium as gym

        gym.registry[spec.id] = spec
    return cast(Plan, plan)


def work_packed(parcel: bytes, batch: Sequence[Share]) -> list[Result]:
    return _unpacked(parcel).work(batch)


def rehearse(parcel: bytes, name: str) -> None:
    """Start a run and drop it, so that imports and kernels are loaded before work is taken."""
    _unpacked(parcel).work([Share(name, 0, 1)], lambda runs: False)

"""A user's simulator as a world."""

import functools
import math
from typing import Any

import numba
import numpy as np
from numba import types

from tdkit.compiler import part
from tdkit.compiler.foreign import compile_foreign, foreign_tuple
from tdkit.compiler.machine import rarely
from tdkit.engine.chance import Stream
from tdkit.engine.storage import constant, signed, unsigned
from tdkit.errors import InputError
from tdkit.tasks.simulator import Simulator


def simulated_world(simulator: Simulator) -> Any:
    """The part that runs the simulator's functions."""
    return _world_class(simulator.reset, simulator.step)(
        constant(np.asarray(simulator.mask.any(axis=1)))
    )


@functools.cache
def _world_class(given_reset: Any, given_step: Any) -> Any:
    rng, whole = numba.typeof(Stream.seeded()), types.int64
    start, state = compile_foreign("reset(rng)", given_reset, (rng,), allocates=True)
    if not isinstance(state, types.Integer):
        raise InputError(f"reset(rng) must return a state as a whole number, not {state}")
    name = "step(state, action, rng)"
    step, result = compile_foreign(name, given_step, (whole, whole, rng), allocates=True)
    kinds = types.Integer, (types.Integer, types.Float), (types.Boolean, types.Integer)
    fits = isinstance(result, types.BaseTuple) and len(result) == len(kinds)
    if not (fits and all(map(isinstance, result, kinds))):
        raise InputError(
            f"{name} must return (next_state, reward, terminated) as a whole number, a number "
            f"and a flag, not {result}"
        )

    def reset(self: Any, stream: Stream) -> int:
        return signed(start(stream))

    def move(self: Any, state: int, action: int, stream: Stream) -> tuple[int, float, bool]:
        next_state, reward, terminated = step(state, action, stream)
        # Any next state will do once the episode is over, so none is trusted as an index.
        return state if terminated else signed(next_state), reward + 0.0, bool(terminated)

    def is_valid(self: Any, state: int, reward: float) -> bool:
        index = unsigned(state)  # a negative state becomes a huge one
        if rarely(index >= unsigned(len(self.acts))):
            return False
        return bool(self.acts[index] & math.isfinite(reward))

    return part(foreign_tuple(["acts"]), [reset, move, is_valid])

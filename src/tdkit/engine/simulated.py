"""A simulator as a world, and a user's feature function as an encoder."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.np.unsafe.ndarray import to_fixed_tuple

from tdkit.compiler import inline, part
from tdkit.compiler.foreign import compile_foreign, foreign_tuple, while_unchanged
from tdkit.compiler.machine import rarely
from tdkit.engine.chance import Stream
from tdkit.engine.storage import Floats, Indices, constant, signed, unsigned
from tdkit.engine.values import Values
from tdkit.errors import InputError
from tdkit.tasks import control
from tdkit.tasks.simulator import Simulator


def simulated_world(simulator: Simulator) -> Any:
    """The part that runs the simulator's functions."""
    if not simulator.continuous:
        acts = constant(np.asarray(simulator.mask.any(axis=1)))
        return _discrete(simulator.reset, simulator.step)(acts)
    given = simulator.reset, simulator.step, len(simulator.states[0])
    return (_BUILT_IN.get(given) or _continuous(*given))()


def _compiled(given_reset: Any, given_step: Any, state: Any, form: str) -> tuple[Any, Any]:
    def is_state(kind: Any) -> bool:
        if isinstance(state, types.Integer):
            return isinstance(kind, types.Integer)
        return isinstance(kind, types.UniTuple) and (kind.dtype, len(kind)) == (
            state.dtype,
            len(state),
        )

    rng, name = numba.typeof(Stream.seeded()), "step(state, action, rng)"
    reset, first = compile_foreign("reset(rng)", given_reset, (rng,), allocates=True)
    if not is_state(first):
        raise InputError(f"reset(rng) must return a state as {form}, not {first}")
    step, result = compile_foreign(name, given_step, (state, types.int64, rng), allocates=True)
    fits = isinstance(result, types.BaseTuple) and len(result) == 3 and is_state(result[0])
    if not (
        fits
        and isinstance(result[1], types.Integer | types.Float)
        and isinstance(result[2], types.Boolean | types.Integer)
    ):
        raise InputError(
            f"{name} must return (next_state, reward, terminated) as {form}, a number "
            f"and a flag, not {result}"
        )
    return reset, step


@while_unchanged
def _discrete(given_reset: Any, given_step: Any) -> Any:
    start, step = _compiled(given_reset, given_step, types.int64, "a whole number")

    def reset(self: Any, stream: Stream, values: Values) -> int:
        return signed(start(stream))

    def move(self: Any, state: int, action: int, stream: Stream, values: Values) -> Any:
        next_state, reward, terminated = step(state, action, stream)
        # Any next state will do once the episode is over, so none is trusted as an index.
        return state if terminated else signed(next_state), reward + 0.0, bool(terminated)

    def is_valid(self: Any, state: int, reward: float) -> bool:
        index = unsigned(state)  # a negative state becomes a huge one
        if rarely(index >= unsigned(len(self.acts))):
            return False
        return bool(self.acts[index] & math.isfinite(reward))

    return part(foreign_tuple(["acts"]), [reset, move, is_valid])


@while_unchanged
def _continuous(given_reset: Any, given_step: Any, dimensions: int) -> Any:
    point = types.UniTuple(types.float64, dimensions)
    start, step = _compiled(given_reset, given_step, point, f"a tuple of {dimensions} floats")
    return _moving_points(foreign_tuple([]), start, step, dimensions)


def _moving_points(cls: Any, start: Any, step: Any, dimensions: int) -> Any:
    """Make `cls` a world whose state is the point in the learner's newest row of features."""

    def reset(self: Any, stream: Stream, values: Values) -> Any:
        return values.features.add(start(stream))

    def move(self: Any, state: int, action: int, stream: Stream, values: Values) -> Any:
        here = to_fixed_tuple(values.features.points[state], dimensions)
        reached, reward, terminated = step(here, action, stream)
        return state if terminated else values.features.add(reached), reward + 0.0, bool(terminated)

    def is_valid(self: Any, state: int, reward: float) -> bool:
        return state >= 0 and math.isfinite(reward)

    return part(cls, [reset, move, is_valid])


class MountainCar(NamedTuple):
    pass


class CartPole(NamedTuple):
    pass


# These have classes that can be named, so their kernels are kept on disk.
_BUILT_IN: dict[tuple[Any, Any, int], Any] = {
    (control.car_reset, control.car_step, 2): MountainCar,
    (control.cart_reset, control.cart_step, 4): CartPole,
}
for (_reset, _step, _dimensions), _world in _BUILT_IN.items():
    _moving_points(_world, inline(_reset), inline(_step), _dimensions)


@while_unchanged
def compiled_encoder(given: Any) -> Any:
    """The encoder that calls a user's feature function inside the compiled loop."""
    name = "with a simulator, the feature function"
    function, result = compile_foreign(name, given, (types.float64[::1],), allocates=True)
    if not isinstance(result, types.Array | types.UniTuple | types.List):
        raise InputError(f"{name} must return an array of numbers, not {result}")

    @numba.njit(_nrt=True, error_model="numpy")  # type: ignore[untyped-decorator]
    def fill(point: Floats, amounts: Floats) -> None:
        features = function(point.copy())
        if len(features) != len(amounts):
            raise InputError("the feature function must give as many numbers for every state")
        for k in range(len(amounts)):
            amounts[k] = features[k]

    def encode(self: Any, point: Floats, columns: Indices, amounts: Floats) -> None:
        fill(point, amounts)
        for k in range(len(columns)):
            columns[k] = k

    return part(foreign_tuple([]), [encode])()

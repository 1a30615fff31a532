"""Two classic tasks with continuous states, as simulators. They move as Gymnasium's do."""

import math
from typing import Any

from tdkit.tasks.simulator import Simulator

Car = tuple[float, float]  # position and velocity
Cart = tuple[float, float, float, float]  # the cart's position and velocity, and the pole's

_FALLEN = math.radians(12)


def car_reset(rng: Any) -> Car:
    return -0.6 + 0.2 * rng.random(), 0.0


def car_step(state: Car, action: int, rng: Any) -> tuple[Car, float, bool]:
    position, velocity = state
    velocity = min(
        max(velocity + 0.001 * (action - 1) - 0.0025 * math.cos(3 * position), -0.07), 0.07
    )
    position = min(max(position + velocity, -1.2), 0.6)
    if position == -1.2:
        velocity = max(velocity, 0.0)
    return (position, velocity), -1.0, position >= 0.5 and velocity >= 0


def cart_reset(rng: Any) -> Cart:
    return (
        0.1 * rng.random() - 0.05,
        0.1 * rng.random() - 0.05,
        0.1 * rng.random() - 0.05,
        0.1 * rng.random() - 0.05,
    )


def cart_step(state: Cart, action: int, rng: Any) -> tuple[Cart, float, bool]:
    """Barto, Sutton and Anderson's equations (1983) without friction, by one Euler step."""
    x, speed, angle, spin = state
    gravity, pole, whole, half_length, tick = 9.8, 0.1, 1.1, 0.5, 0.02
    sin, cos = math.sin(angle), math.cos(angle)
    shove = (20.0 * action - 10.0 + pole * half_length * spin**2 * sin) / whole
    turning = (gravity * sin - cos * shove) / (half_length * (4 / 3 - pole * cos**2 / whole))
    pushing = shove - pole * half_length * turning * cos / whole
    x, angle = x + tick * speed, angle + tick * spin
    reached = x, speed + tick * pushing, angle, spin + tick * turning
    return reached, 1.0, abs(x) > 2.4 or abs(angle) > _FALLEN


def mountain_car(name: str) -> Simulator:
    bounds = (-1.2, -0.07), (0.5, 0.07)
    return Simulator(car_reset, car_step, bounds, 3, gamma=1.0, name=name)


def cart_pole(name: str) -> Simulator:
    bounds = (-2.4, -3.0, -_FALLEN, -3.5), (2.4, 3.0, _FALLEN, 3.5)
    return Simulator(cart_reset, cart_step, bounds, 2, limit=500, name=name)

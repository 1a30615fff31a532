"""Methods by name, and in grids of settings."""

import dataclasses
import itertools
import math
from collections.abc import Iterable
from typing import Any

from tdkit import checks
from tdkit.errors import InputError
from tdkit.methods import control, prediction, stable
from tdkit.methods.method import Method

LARGEST_GRID = 100_000

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        prediction.TD,
        prediction.MonteCarlo,
        prediction.LambdaReturn,
        stable.LSTD,
        stable.GradientTD,
        control.Sarsa,
        control.ExpectedSarsa,
        control.QLearning,
        control.DoubleQLearning,
        control.MonteCarloControl,
        control.DynaQ,
        control.ActorCritic,
    )
}


def as_method(method: object) -> Method:
    """A method, from itself, its class or its command-line name."""
    if isinstance(method, str):
        method = METHODS[checks.choice("method", method, METHODS)]
    if isinstance(method, type) and issubclass(method, Method):
        method = method()
    if not isinstance(method, Method) or not hasattr(method, "name"):
        raise InputError(f"a method must be like td.QLearning() or 'q-learning', not {method!r}")
    return method


def grid(method: type[Method] | Method | str, **settings: Any) -> dict[str, Method]:
    """A method for every combination of settings, named by those that are given as lists.

    >>> list(grid("td", alpha=[0.1, 0.5], lam=0.8))
    ['TD alpha=0.1', 'TD alpha=0.5']
    """
    base = as_method(method)
    for name in settings:
        checks.choice(f"a setting of {type(base).__name__}", name, base.settings())
    varied = {
        name: list(itertools.islice(values, LARGEST_GRID + 1))
        for name, values in settings.items()
        if isinstance(values, Iterable) and not isinstance(values, str)
    }
    size = math.prod(len(values) for values in varied.values())
    if not 1 <= size <= LARGEST_GRID:
        raise InputError(f"a grid must have from 1 to {LARGEST_GRID:,} combinations of settings")
    methods = {}
    for values in itertools.product(*varied.values()):
        one = dataclasses.replace(base, **(settings | dict(zip(varied, values, strict=True))))
        terms = [f"{name}={_brief(getattr(one, name))}" for name in varied]
        methods[" ".join([base.title, *terms])] = one
    if len(methods) < size:
        raise InputError(f"a grid lists the same value twice, among {varied}")
    return methods


def _brief(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)

"""From Gymnasium to a model where the table `P` is the whole truth, else to an `Environment`."""

import contextlib
import copy
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers

from tdkit import checks
from tdkit.errors import InputError
from tdkit.tasks.built_in import BUILT_IN
from tdkit.tasks.environment import Environment
from tdkit.tasks.grids import CLIFF_MOVES, LAKE_MOVES
from tdkit.tasks.labels import brief
from tdkit.tasks.mdp import MDP, Grid
from tdkit.tasks.outcomes import from_outcomes

Env = gym.Env[Any, Any]

_LAKE = "gymnasium.envs.toy_text.frozen_lake.FrozenLakeEnv"
_CLIFF = "gymnasium.envs.toy_text.cliffwalking.CliffWalkingEnv"
_TAXI = "gymnasium.envs.toy_text.taxi.TaxiEnv"
_HARMLESS = (
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
)


def from_id(name: str) -> MDP | Environment:
    """The task registered with Gymnasium under `name`."""
    try:
        with warnings.catch_warnings():
            # Gymnasium warns of a retired id just before it raises the same thing.
            warnings.filterwarnings("ignore", message=".*is out of date")
            env = gym.make(name)
    except gym.error.DeprecatedEnv as error:
        raise InputError(f"Gymnasium has retired {name}: {error}") from error
    except (gym.error.DependencyNotInstalled, ImportError) as error:
        raise InputError(f"{name} needs a package that is not installed: {error}") from error
    except (gym.error.Error, ValueError) as error:
        if name in gym.registry:
            raise InputError(f"Gymnasium could not make {name}: {error}") from error
        raise InputError(
            f"unknown task {name!r}: it is not a built-in task ({', '.join(BUILT_IN)}), "
            f"a Gymnasium id or a file.{checks.suggestion(name, [*BUILT_IN, *gym.registry])}"
        ) from error
    with contextlib.closing(env):
        return _task(env, functools.partial(gym.make, name), None)


def from_instance(env: object) -> MDP | Environment:
    """The task of the user's own environment, which is left untouched."""
    env = _single(env)
    return _task(env, functools.partial(_copy, env), env)


def from_factory(factory: Callable[[], Any], first: object) -> MDP | Environment:
    """The task of a function that makes environments, and has just made `first`."""
    first = _single(first)
    return _task(first, functools.partial(_another, factory, first), None)


def _single(env: object) -> Env:
    if isinstance(env, gym.vector.VectorEnv):
        raise InputError("a vector environment is not a task: pass one environment, or its id")
    if not isinstance(env, gym.Env):
        raise InputError(
            "a task must be a built-in name, a Gymnasium id, environment or factory, an MDP or a "
            f"path, not {brief(env)}"
        )
    for space in "observation_space", "action_space":
        if not isinstance(getattr(env, space, None), gym.Space):
            raise InputError(f"{type(env.unwrapped).__name__} has no {space}")
    return env


def _copy(env: Env) -> Env:
    try:
        return copy.deepcopy(env)
    except Exception as error:
        raise InputError(
            f"the environment cannot be copied ({error}): pass a function that makes a new one"
        ) from error


def _another(factory: Callable[[], Any], first: Env) -> Env:
    env = _single(factory())
    return _copy(env) if env.unwrapped is first.unwrapped else env  # as from `lambda: env`


def _task(env: Env, factory: Callable[[], Env], instance: Env | None) -> MDP | Environment:
    core = env.unwrapped
    name = core.spec.id if core.spec else type(core).__name__
    limits = [w._max_episode_steps for w in _wrappers(env) if isinstance(w, wrappers.TimeLimit)]
    limit = min(limits, default=None)
    if reason := _doubt(env):
        spaces = env.observation_space, env.action_space
        return Environment(name, reason, *spaces, factory, instance, limit)
    return _model(core, name=name, limit=limit)


def _wrappers(env: Env) -> Iterator[Env]:
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def _author(env: object, method: str) -> str | None:
    """The class whose code runs for a method. Unlike a function's name, a patch cannot copy it."""
    bound: Any = getattr(env, method)
    function = getattr(bound, "__func__", None)
    if function is None or bound.__self__ is not env or not hasattr(function, "__code__"):
        return None
    owner = function.__code__.co_qualname.removesuffix(f".{method}")
    return f"{function.__globals__.get('__name__')}.{owner}"


def _doubt(env: Env) -> str | None:
    """Why `P` might not be what `step` does, or None if it is."""
    core: Any = env.unwrapped
    if not hasattr(core, "P"):
        return "it has no table of transitions"
    for wrapper in _wrappers(env):
        if type(wrapper) not in _HARMLESS or vars(wrapper).keys() & {"step", "reset"}:
            return f"its {type(wrapper).__name__} wrapper may change what its table says"
    family = {f"{cls.__module__}.{cls.__name__}" for cls in type(core).__mro__}
    known = family & {_LAKE, _CLIFF, _TAXI}
    if not known:
        return f"{type(core).__name__} is not known to follow its table P"
    for method in "step", "reset", *(["action_mask"] if _TAXI in known else []):
        if _author(core, method) not in known:
            return f"it has its own {method}(), which may not follow its table"
    if any(hasattr(type(core), name) for name in ("P", "s", "initial_state_distrib")):
        return "its class computes its table or its state, which may change as it runs"
    if getattr(core, "fickle_passenger", False):
        return "a fickle passenger changes destination, which its table leaves out"
    spaces = gym.spaces.Discrete(len(core.P)), gym.spaces.Discrete(len(core.P[0]))
    if (env.observation_space, env.action_space) != spaces:
        return "its spaces do not match its table"
    return None


def _model(core: Any, **settings: Any) -> MDP:
    P, kind = core.P, _author(core, "step")
    if kind == _TAXI:
        P = {state: _masked(row, core.action_mask(state).tolist()) for state, row in P.items()}
    return from_outcomes(P, start=core.initial_state_distrib, grid=_grid(core, kind), **settings)


def _masked(row: Any, mask: list[int]) -> list[Any]:
    return [row[action] if allowed else None for action, allowed in enumerate(mask)]


def _grid(core: Any, kind: str | None) -> Grid | None:
    if kind == _LAKE:
        letters, moves = core.desc.astype(str), LAKE_MOVES
        letters[~np.isin(letters, ["S", "G", "H"])] = "F"
    elif kind == _CLIFF:
        letters, moves = np.where(core._cliff, "C", "F"), CLIFF_MOVES
        letters.flat[np.flatnonzero(core.initial_state_distrib)] = "S"
        letters[-1, -1] = "G"
    else:
        return None
    fits = letters.size == len(core.P) and len(moves) == len(core.P[0])
    return Grid(tuple(map("".join, letters)), moves) if fits else None

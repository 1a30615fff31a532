"""From the methods and settings that were typed to the library's own."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tdkit import checks
from tdkit.cli import spelling
from tdkit.cli.options import SETTINGS, flag
from tdkit.errors import InputError
from tdkit.experiments.defaults import default_method
from tdkit.methods import METHODS, Method, Rule, grid
from tdkit.methods.catalogue import as_method
from tdkit.tasks import Task
from tdkit.tasks.importing import imported

Settings = dict[str, list[Any]]  # the values that were listed for each


def typed_settings(options: Mapping[str, Any], own: Iterable[str] | None) -> Settings:
    """The settings that were given, from their own options and from `--set`."""
    typed = {name: options[name] for name in SETTINGS if options[name] is not None}
    for pair in own or ():
        name, equals, text = pair.partition("=")
        name = name.replace("-", "_")
        if not equals or name in typed:
            raise InputError(f"--set takes NAME=VALUE, once for each name, not {pair!r}")
        typed[name] = text
    return {
        name: [True] if text is True else [_value(name, term.strip()) for term in text.split(",")]
        for name, text in typed.items()
    }


def named_method(name: str) -> Method:
    """A method by its name, or a rule by its `package.module:Name`."""
    if ":" not in name:
        return as_method(name)
    rule = imported(name)
    if not (isinstance(rule, type) and issubclass(rule, Rule)):
        raise InputError(f"{name} must be a subclass of td.Rule")
    return as_method(rule)


def chosen_methods(
    names: Sequence[str], task: Task, arguments: Mapping[str, Any], settings: Settings
) -> list[Method]:
    """The named methods, or the one that the library would pick, before any setting is applied."""
    if names:
        return [named_method(name) for name in names]
    evaluates = "policy" in arguments or "behaviour" in arguments
    default = default_method(task, evaluates, arguments.get("features"))
    # What the library adds to its pick, such as replay, gives way to settings that rule it out.
    ruled_out = {"n", "lam", "trace"} if default.given().get("replay") else {"n"}
    return [type(default)() if settings.keys() & ruled_out else default]


def with_settings(method: Method, settings: Settings) -> Method:
    """One method with one value of each setting."""
    _require_taken([method], settings)
    for name, values in settings.items():
        if len(values) > 1:
            raise InputError(
                f"{option_for(name)} takes one value here; `tdkit compare` takes lists"
            )
    return dataclasses.replace(method, **{name: values[0] for name, values in settings.items()})


def grids(methods: Sequence[Method], settings: Settings) -> dict[str, Method]:
    """Each method with every combination of the settings that it takes."""
    _require_taken(methods, settings)
    named: dict[str, Method] = {}
    for method in methods:
        taken = {
            name: values if len(values) > 1 else values[0]
            for name, values in settings.items()
            if name in method.settings()
        }
        members = grid(method, **taken)
        if named.keys() & members.keys():
            raise InputError(f"{method.name} is named twice; to vary a setting, list its values")
        named |= members
    return named


def option_for(name: str) -> str:
    return flag(name) if name in SETTINGS else f"--set {name}"


def _require_taken(methods: Sequence[Method], settings: Settings) -> None:
    taken = [name for method in methods for name in method.settings()]
    for name in settings:
        if name not in taken:
            chosen = " or ".join(method.name for method in methods)
            takers = [other for other, kind in METHODS.items() if name in kind().settings()]
            hint = (
                f" It goes with {', '.join(takers)}." if takers else checks.suggestion(name, taken)
            )
            raise InputError(f"{option_for(name)} is not a setting of {chosen}.{hint}")


def _value(name: str, text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    metavar, _ = SETTINGS.get(name, ("X", ""))
    if metavar == "KIND":
        return text
    return (spelling.rate if metavar == "RATE" else spelling.number)(option_for(name), text)

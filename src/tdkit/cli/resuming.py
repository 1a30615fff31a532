"""Going on from a saved run, whose settings cannot change."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tdkit
from tdkit.cli import methods, problem
from tdkit.cli.options import flag
from tdkit.errors import InputError
from tdkit.experiments.run import Run


def resumed(
    path: Path,
    task: str | None,
    method: str | None,
    settings: methods.Settings,
    options: Mapping[str, Any],
    save: Path | None,
    export: Path | None,
) -> Run:
    """The longer run. Whatever else was typed has to agree with the saved one."""
    for name in "initial", "policy", "behaviour", "low", "high", *(() if task else ("start",)):
        if options[name] is not None:
            raise InputError(f"{flag(name)} cannot go with --resume: {path} already fixes it")
    arguments = problem.typed_arguments(options, None)
    named = methods.named_method(method) if method else None
    features = arguments.get("features")
    if features is not None and not callable(features):
        raise InputError(f"--features cannot go with --resume: {path} already fixes it")
    loaded = problem.typed_task(task, options["start"]) if task else None
    saved = tdkit.load(path, task=loaded, features=features)
    if not isinstance(saved, Run):
        kind = "an agent" if isinstance(saved, tdkit.Agent) else "a fit"
        raise InputError(f"{path} holds {kind}, which has no task to go on with")
    if export is not None:
        problem.require_table(saved.continuous)
    if named and named.name != saved.method.name:
        raise InputError(f"{path} holds a run of {saved.method.name}, not of {named.name}")
    kept = saved.method.settings()
    typed = methods.with_settings(type(saved.method)(), settings).settings()
    claims = [(methods.option_for(name), typed[name], kept[name]) for name in settings]
    claims += [
        (flag(name), arguments[name], getattr(saved, name))
        for name in ("gamma", "limit", "seed")
        if name in arguments
    ]
    for option, given, held in claims:
        if given != held:
            raise InputError(
                f"{option} is {given}, but {path} was saved with {held}: a resumed run keeps its "
                "settings"
            )
    return saved.resume(arguments.get("episodes"), steps=arguments.get("steps"), save=save)

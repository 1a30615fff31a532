"""`tdkit tasks`."""

import typer

from tdkit.cli.options import Json
from tdkit.cli.output import print_json, width
from tdkit.show.summary import Summary

_OTHERS = (
    "A TASK may also be a Gymnasium id such as FrozenLake8x8-v1 or Taxi-v4, a file with a map or a "
    "transition table, or package.module:name."
)


def tasks(json: Json = False) -> None:
    """List the built-in tasks."""
    from tdkit.show.plain import as_text
    from tdkit.tasks import BUILT_IN

    listed, facts = [], []
    for name, task in BUILT_IN.items():
        model = task.build()
        sizes = {"states": model.n_states, "actions": model.n_actions, "gamma": model.gamma}
        listed.append({"name": name, "description": task.description, **sizes})
        facts.append((name, f"{task.description} ({model.n_states} states, gamma {model.gamma:g})"))
    if json:
        print_json({"tasks": listed})
    else:
        typer.echo(as_text(Summary("Built-in tasks", facts, notes=[_OTHERS]), width()))

"""`tdkit tasks`."""

from tdkit.cli.options import Json
from tdkit.cli.output import print_json, say, width
from tdkit.show.summary import Summary

_OTHERS = (
    "A TASK may also be a Gymnasium id such as FrozenLake8x8-v1 or Taxi-v4, a file with a map or a "
    "transition table, or package.module:name."
)


def tasks(json: Json = False) -> None:
    """List the built-in tasks."""
    from tdkit.show.plain import as_text
    from tdkit.tasks import BUILT_IN, MDP

    listed, facts = [], []
    for name, task in BUILT_IN.items():
        model = task.build()
        if isinstance(model, MDP):
            states, actions, extent = model.n_states, model.n_actions, f"{model.n_states} states"
        else:
            states, actions, extent = None, model.actions, "continuous states"
        sizes = {"states": states, "actions": actions, "gamma": model.gamma}
        listed.append({"name": name, "description": task.description, **sizes})
        facts.append((name, f"{task.description} ({extent}, gamma {model.gamma:g})"))
    if json:
        print_json({"tasks": listed})
    else:
        say(as_text(Summary("Built-in tasks", facts, notes=[_OTHERS]), width()))

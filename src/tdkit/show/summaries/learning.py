"""What runs and studies both say: the settings, how the task was run, and its truncations."""

from collections.abc import Iterable
from typing import Any

from tdkit.experiments.setup import EPISODE_CAP
from tdkit.methods import Layout, Linear, Method, PerVisit
from tdkit.show.wording import counted
from tdkit.tasks import MDP, Environment, Task

UNBOUNDED = "the exact values have no bound at this gamma"
_INERT = {
    "n": 1,
    "lam": 0,
    "replay": 0,
    "offline": False,
    "first_visit": False,
    "merge_loops": False,
    "curious": False,
}


def settings_in_use(method: Method) -> dict[str, Any]:
    """A resolved method's settings, less those that are switched off."""
    return {
        name: value
        for name, value in method.settings().items()
        if value is not None and value != _INERT.get(name)
    }


def method_phrase(title: str, settings: dict[str, Any]) -> str:
    """A method and its settings.

    >>> method_phrase("TD", {"alpha": PerVisit(delay=100), "lam": 0.8, "offline": True})
    'TD: alpha 100/(99 + visits), lam 0.8, offline'
    """
    terms = [name if value is True else f"{name} {_set(value)}" for name, value in settings.items()]
    return f"{title}: {', '.join(terms)}" if terms else title


def task_fact(task: Task) -> tuple[str, str]:
    if isinstance(task, Environment):
        return "task", f"stepped in Python, not compiled, because {task.reason}"
    states, actions = (
        (task.n_states, task.n_actions) if isinstance(task, MDP) else (task.states, task.actions)
    )
    extent = (
        counted(states, "state")
        if isinstance(states, int)
        else f"continuous states in {counted(len(states[0]), 'dimension')}"
    )
    return "task", f"{extent}, {counted(actions, 'action')}; ran compiled"


def policy_fact(layout: Layout) -> tuple[str, str]:
    """Which policy a prediction method evaluated."""
    target, acting = (
        "uniform" if p is None else "given" for p in (layout.policy, layout.behaviour)
    )
    off_policy = f", off-policy from the {acting} behaviour" if layout.off_policy else ""
    return "values", f"of the {target} policy{off_policy}"


def truncation_notes(
    truncations: int, episodes: int, limit: int | None, methods: Iterable[Method]
) -> list[str]:
    """`methods` are those that met a truncation."""
    if not truncations:
        return []
    where = (
        f"the limit of {counted(limit, 'step')}" if limit else f"the cap of {EPISODE_CAP:,} steps"
    )
    verb = "was" if truncations == 1 else "were"
    note = f"{truncations:,} of {counted(episodes, 'episode')} {verb} truncated at {where}."
    titles = sorted({method.title for method in methods if method.needs_ends})
    if titles:
        note += f" {' and '.join(titles)} had to bootstrap there, for want of a complete return."
    return [note]


def _set(value: object) -> str:
    if isinstance(value, PerVisit):
        delay = value.delay
        decay = "1/visits" if delay == 1 else f"{delay:g}/({delay - 1:g} + visits)"
        decay = decay if value.power == 1 else f"({decay})^{value.power:g}"
        return decay if value.start == 1 else f"{value.start:g} * {decay}"
    if isinstance(value, Linear):
        how = "exponentially" if value.geometric else "linearly"
        return f"{value.start:g} to {value.end:g} {how} over {counted(value.over, 'step')}"
    return f"{value:.10g}" if isinstance(value, float) else str(value)

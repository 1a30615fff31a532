"""The arguments and options that commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from tdkit.cli.completion import CONTROL, PREDICTION, task_names

Command = TypeVar("Command", bound=Callable[..., None])

TASK_HELP = (
    "A built-in task (see `tdkit tasks`), a Gymnasium id, a file with a map or a transition "
    "table, or package.module:name."
)
METHOD_HELP = (
    f"To learn a policy: {', '.join(CONTROL)}. To evaluate one: {', '.join(PREDICTION)}. "
    "Or package.module:Name, for a td.Rule of your own."
)
POLICY_FORMS = "uniform, actions such as 0,2,1, or a table as --export writes it"
RATE_HELP = (
    "A RATE is a number or a schedule: linear:START:END:STEPS, exponential:START:END:STEPS or "
    "per-visit:POWER:DELAY:START (whose numbers may be left off from the right)."
)

# Each is its metavar and its help. One with no metavar is a flag.
SETTINGS = {
    "alpha": ("RATE", "The step size."),
    "epsilon": ("RATE", "The chance of a random action."),
    "temperature": ("RATE", "Explore by softmax, in place of epsilon-greedy."),
    "n": ("N", "The steps in an n-step return."),
    "lam": ("X", "Lambda, from 0 to 1."),
    "trace": ("KIND", "accumulating, replacing or dutch."),
    "offline": (None, "Apply an episode's updates at its end."),
    "first_visit": (None, "Monte Carlo: count only a state's first visit in an episode."),
    "planning": ("N", "Dyna-Q: planning updates for each real step."),
    "replay": ("N", "Q-learning: stored steps replayed for each real one."),
    "curious": ("BOOL", "Head for untried actions until a reward is found. True without --alpha."),
    "merge_loops": (
        "BOOL",
        "At gamma 1, value a loop that costs nothing by its best exit. True without --alpha.",
    ),
    "actor_alpha": ("RATE", "Actor-critic: the actor's step size."),
    "beta": ("X", "Gradient TD: the step size of its second weights."),
    "ridge": ("X", "LSTD: how strongly the weights are held to their start."),
}
ARGUMENTS = {
    "episodes": ("N", "Learn for so many episodes."),
    "steps": ("N", "Learn for so many steps, such as 1e6."),
    "gamma": ("X", "The discount. By default the task's own, or else 0.99."),
    "limit": ("N", "Truncate episodes after so many steps."),
    "seed": ("N", "Fixes the result. By default 0."),
    "initial": ("X", "Where the estimates start."),
    "policy": ("POLICY", f"The policy that prediction evaluates: {POLICY_FORMS}."),
    "behaviour": ("POLICY", "The policy that acts, which makes prediction off-policy."),
    "start": ("STATE", "Where episodes start: a state's label or number, or ROW,COLUMN on a map."),
    "features": (
        "FEATURES",
        "Learn over tiles[:TILINGS[:TILES]], fourier[:ORDER], bins[:N], a .csv or .npy matrix "
        "with a row for each state, or package.module:name. Continuous states get tiles.",
    ),
    "low": ("X,...", "The features' lower bound in each dimension. By default the task's."),
    "high": ("X,...", "The same for the upper bounds."),
}
LOG_ARGUMENTS = {
    "episode": ("COLUMNS", "What tells one episode from another."),
    "state": ("COLUMNS", "The situation before each step."),
    "reward": ("COLUMN", "What followed the row's state and action."),
    "action": ("COLUMNS", "What was chosen. Needed for advice on actions."),
    "action_prob": ("COLUMN", "The chance that the logged action had. By default estimated."),
    "order": ("COLUMNS", "Numbers, dates or times. By default rows count in file order."),
    "next_state": ("COLUMNS", "Where the step led. By default the next row's state."),
    "terminated": ("SQL", "A column, or a condition, that marks a true end."),
    "ends": ("KIND", "With no --terminated, what every last row is: terminal or truncated."),
    "where": ("SQL", "Keep only these rows. A removed row cuts its episode."),
    "cluster": ("COLUMNS", "Groups of episodes that are not independent, for the intervals."),
    "gamma": ("X", "The discount. By default 1."),
    "horizon": ("N", "Count the reward of so many steps only."),
    "lam": ("X", "From 0 (TD) to 1 (Monte Carlo). By default auto, by cross-validation."),
}

Task = Annotated[str, typer.Argument(metavar="TASK", help=TASK_HELP, autocompletion=task_names)]
Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON object in place of the summary.")
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf figure.")
]
Export = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write values and policy as .csv, .tsv or .parquet."),
]
Own = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A setting of your own rule. May be repeated."
    ),
]


def taking(
    *names: str, described: Mapping[str, tuple[str | None, str]] = SETTINGS | ARGUMENTS
) -> Callable[[Command], Command]:
    """Give a command these of the `described` options, which reach it as `**options`."""

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        arguments = [one for one in own if one.kind is not one.KEYWORD_ONLY]
        added = [_parameter(name, *described[name]) for name in names]
        listed = [*arguments, *added, *own[len(arguments) :]]
        command.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
        return command

    return decorate


def flag(name: str) -> str:
    """A Python name as an option.

    >>> flag("first_visit")
    '--first-visit'
    """
    return "--" + name.replace("_", "-")


def _parameter(name: str, metavar: str | None, text: str) -> inspect.Parameter:
    kind: Any = (str if metavar else bool) | None
    annotation = Annotated[kind, typer.Option(flag(name), metavar=metavar, help=text)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )

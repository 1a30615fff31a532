"""`tdkit solve`."""

from typing import Annotated, Any

import typer

from tdkit.cli.options import POLICY_FORMS, Export, Json, Plot, Task, taking
from tdkit.cli.output import Files, report
from tdkit.errors import InputError


@taking("gamma", "start")
def solve(
    task: Task,
    *,
    tol: Annotated[
        float | None, typer.Option(metavar="X", help="Bounds the values' error. By default 1e-8.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option("--policy", metavar="POLICY", help=f"Evaluate this instead: {POLICY_FORMS}."),
    ] = None,
    plot: Plot = None,
    export: Export = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Work out a task's exact optimal values and policy."""
    if policy is not None and tol is not None:
        raise InputError(
            "--tol cannot go with --policy, which is evaluated to the limit of rounding"
        )
    files = Files(task)
    files.picture(plot)
    files.table(export, lambda solution: solution.table)

    from tdkit import exact, tasks
    from tdkit.cli import problem, records

    model = tasks.as_model(problem.typed_task(task, options["start"]))
    arguments = problem.typed_arguments(options | {"policy": policy}, model)
    if tol is not None:
        arguments["tol"] = tol
    solution = (exact.solve if policy is None else exact.evaluate)(model, **arguments)
    report(solution, files, records.solution_record if json else None)

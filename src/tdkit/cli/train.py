"""`tdkit train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tdkit.cli.completion import method_names, task_names
from tdkit.cli.options import (
    ARGUMENTS,
    METHOD_HELP,
    SETTINGS,
    TASK_HELP,
    Export,
    Json,
    Own,
    Plot,
    taking,
)
from tdkit.cli.output import Files, note, report
from tdkit.errors import InputError


@taking(*SETTINGS, *ARGUMENTS)
def train(
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help=TASK_HELP, autocompletion=task_names)
    ] = None,
    method: Annotated[
        str | None, typer.Argument(metavar="METHOD", help=METHOD_HELP, autocompletion=method_names)
    ] = None,
    *,
    own: Own = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the run as it goes, at its end and on Ctrl-C."),
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Go on from a saved run, for the budget given here."),
    ] = None,
    plot: Plot = None,
    export: Export = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Learn a task, and say how far the result is from exact.

    With no METHOD, settings or budget, it picks ones that need no tuning.
    """
    if task is None and resume is None:
        raise InputError("name a TASK, as in `tdkit train cliff`, or give --resume FILE")
    files = Files(task, options["features"])
    if save is not None:
        files.add(save, lambda run: None)  # the library writes it, as the run goes
    files.picture(plot)
    files.table(export, lambda run: run.table)

    import tdkit
    from tdkit.cli import methods, problem, records, resuming
    from tdkit.experiments.shapes import task_shape

    settings = methods.typed_settings(options, own)
    try:
        if resume is not None:
            run = resuming.resumed(resume, task, method, settings, options, save, export)
        else:
            loaded = problem.typed_task(str(task), options["start"])
            arguments = problem.typed_arguments(options, loaded)
            if export is not None:
                shape = task_shape(loaded, arguments.get("features"))
                problem.require_table(shape.layout.continuous)
            (base,) = methods.chosen_methods(
                [method] if method else [], loaded, arguments, settings
            )
            run = tdkit.train(loaded, methods.with_settings(base, settings), save=save, **arguments)
    except InputError as error:
        if error.run is not None and save is not None:
            note(f"What was learned before the fault is in {save}")
        raise
    report(run, files, records.run_record if json else None)

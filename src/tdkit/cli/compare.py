"""`tdkit compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tdkit.cli.options import ARGUMENTS, METHOD_HELP, SETTINGS, Json, Own, Plot, Task, taking
from tdkit.cli.output import Files, report


@taking(*SETTINGS, *ARGUMENTS)
def compare(
    task: Task,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="METHOD...", help=METHOD_HELP)
    ] = None,
    *,
    own: Own = None,
    runs: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Runs of each method. By default 100, or 10 if not compiled."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write curves.png, curves.csv and summary.csv here."),
    ] = None,
    plot: Plot = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Run methods many times each, and compare them with 95% intervals.

    A setting goes to every method that takes it. Lists, as in --alpha 0.1,0.5 --lam 0,0.9, give
    every combination.
    """
    import tdkit
    from tdkit.cli import methods, problem, records, spelling
    from tdkit.show.measures import curves

    settings = methods.typed_settings(options, own)
    loaded = problem.typed_task(task, options["start"])
    arguments = problem.typed_arguments(options, loaded)
    if runs is not None:
        arguments["runs"] = spelling.number("--runs", runs)
    named = methods.grids(
        methods.chosen_methods(names or [], loaded, arguments, settings), settings
    )
    files = Files(task)
    files.picture(plot)
    if out is not None:
        files.picture(out / "curves.png")
        files.table(out / "curves.csv", curves)
        files.table(out / "summary.csv", lambda study: study.summary)
    report(tdkit.compare(loaded, named, **arguments), files, records.study_record if json else None)

"""`tdkit compare`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from tdkit.cli.completion import method_names
from tdkit.cli.options import ARGUMENTS, METHOD_HELP, SETTINGS, Json, Own, Plot, Task, taking
from tdkit.cli.output import Files, note, report
from tdkit.errors import InputError


@taking(*SETTINGS, *ARGUMENTS)
def compare(
    task: Task,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="METHOD...", help=METHOD_HELP, autocompletion=method_names),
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
        typer.Option(
            metavar="FOLDER",
            help="Write tables, figures and a report here. Finished runs are kept as they come, "
            "so the same command goes on after Ctrl-C or a kill.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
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
    from tdkit.experiments.clusters import connected

    settings = methods.typed_settings(options, own)
    loaded = problem.typed_task(task, options["start"])
    arguments = problem.typed_arguments(options, loaded)
    if runs is not None:
        arguments["runs"] = spelling.number("--runs", runs)
    named = methods.grids(
        methods.chosen_methods(names or [], loaded, arguments, settings), settings
    )
    files = Files(task, options["features"])
    files.picture(plot)
    if out is not None:
        from tdkit.show.folder import FILES

        for name in FILES:
            Files(task, options["features"]).reserve(out / name)
    record = records.study_record if json else None
    with nullcontext() if scheduler is None else connected(scheduler) as client:
        try:
            study = tdkit.compare(loaded, named, client=client, out=out, **arguments)
        except InputError as error:
            if isinstance(error.run, tdkit.Study):  # it finished, but its folder was not written
                report(error.run, Files(), record)
            raise
        if out is not None:
            note("Run the same command to go on." if study.interrupted else f"Wrote {out}")
        report(study, files, record)

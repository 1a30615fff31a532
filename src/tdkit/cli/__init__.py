"""The `tdkit` command: parse, call the library, print.

Commands import the library inside their bodies, so that `--help` loads none of it.
"""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from tdkit.cli.advice import respelt
from tdkit.cli.compare import compare
from tdkit.cli.fit import fit
from tdkit.cli.options import RATE_HELP
from tdkit.cli.output import note
from tdkit.cli.reproduce import reproduce
from tdkit.cli.solve import solve
from tdkit.cli.tasks import tasks
from tdkit.cli.train import train
from tdkit.errors import DivergenceError, InputError, Interrupted

BAD_INPUT, DIVERGED = 2, 3

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help and errors stay whole when narrow or piped
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
# A short help is wrapped on a narrow terminal, where a docstring would be cut off.
app.command(short_help="Learn a task, and judge the result.", epilog=RATE_HELP)(train)
app.command(short_help="Compare methods over many runs.", epilog=RATE_HELP)(compare)
app.command(short_help="Work out a task's exact values and policy.")(solve)
app.command(short_help="Estimate values and policies from a log.")(fit)
app.command(short_help="Run classic experiments again.")(reproduce)
app.command(short_help="List the built-in tasks.")(tasks)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"tdkit {version('tdkit')}")
        raise typer.Exit


@app.callback()
def _tdkit(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Temporal-difference learning: what states and actions are worth, from experience.

    Try: tdkit train FrozenLake8x8-v1
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # not every default encoding has arrows
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Interrupted)  # the summary says so
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="tdkit")
        except (InputError, DivergenceError) as error:
            note(f"Error: {respelt(str(error))}")
            sys.exit(BAD_INPUT if isinstance(error, InputError) else DIVERGED)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    note(f"Warning: {message}")

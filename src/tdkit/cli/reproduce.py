"""`tdkit reproduce`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tdkit.cli.completion import figure_names
from tdkit.cli.options import Json
from tdkit.cli.output import Files, note, print_json, say, width


def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIGURE]...",
            help="Such as example-6.6, figure-7.2 (or 7.2) and conditioning. By default, all.",
            autocompletion=figure_names,
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write each picture here, as FIGURE.png.")
    ] = None,
    json: Json = False,
) -> None:
    """Run classic experiments, and print each result beside its published value.

    Numbers are those of Sutton and Barto's Reinforcement Learning (2018).
    """
    from tdkit import figures

    wanted = {figures.full_name(name): Files() for name in names or figures.GALLERY}
    for name, files in wanted.items():
        files.picture(None if out is None else out / f"{name}.png")
    records = {}
    for name, files in wanted.items():
        result = figures.reproduce(name)
        written = files.write(result)
        records[name] = {
            "title": result.title,
            "setup": result.setup,
            "findings": [asdict(finding) for finding in result.findings],
            "notes": result.notes,
            "picture": str(written[0]) if written else None,
        }
        if not json:
            say(result.text(width()) + "\n")
        for path in written:
            note(f"Wrote {path}")
    if json:
        print_json({"figures": records})
    elif out is None:
        note("Add --out FOLDER for the pictures.")

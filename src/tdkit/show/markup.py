"""A summary as HTML."""

import base64
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import jinja2

from tdkit import checks
from tdkit.io.files import PathLike, require_writable
from tdkit.show.summary import Summary

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tdkit.show"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def as_html(summary: Summary) -> str:
    """A fragment that takes its fonts and colours from the page around it."""
    return TEMPLATES.get_template("summary.html").render(summary=summary)


def as_page(sections: Sequence[Summary], pictures: Sequence[tuple[str, bytes]]) -> str:
    """A whole page, with each titled PNG inside it. The first section gives the title."""
    return TEMPLATES.get_template("report.html").render(
        sections=sections,
        pictures=[(title, base64.b64encode(png).decode()) for title, png in pictures],
        version=version("tdkit"),
    )


def require_page(path: PathLike) -> None:
    """Refuse, before any work is done, a file that a report could not be written to."""
    checks.choice(f"the suffix of {path}", Path(path).suffix.lower(), (".html", ".htm"))
    require_writable(path)

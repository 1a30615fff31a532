"""A summary as HTML."""

import base64
import io
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from tdkit import checks
from tdkit.io.files import PathLike, require_writable
from tdkit.show.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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


def as_page(sections: Sequence[Summary], figures: Sequence["Figure"]) -> str:
    """A whole page, with the figures inside it. The first section gives the title."""
    return TEMPLATES.get_template("report.html").render(
        sections=sections,
        pictures=[(figure.get_suptitle(), _encoded(figure)) for figure in figures],
        version=version("tdkit"),
    )


def require_page(path: PathLike) -> None:
    """Refuse, before any work is done, a file that a report could not be written to."""
    checks.choice(f"the suffix of {path}", Path(path).suffix.lower(), (".html", ".htm"))
    require_writable(path)


def _encoded(figure: "Figure") -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=180)
    return base64.b64encode(image.getvalue()).decode()

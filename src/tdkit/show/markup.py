"""A summary as HTML."""

import jinja2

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

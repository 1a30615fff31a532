"""Results as people see them: as text, as HTML and as plots.

A kind of result has a module in `summaries` with `summary(result)`, one of the same name in `plots`
with `plot(result)`, and a line in `KINDS`. The first may also have `in_full(result)`, which gives
a report its sections, and the second `figures(result)`, which gives it several figures. Each module
is imported only when it is needed.
"""

import importlib
from typing import TYPE_CHECKING, Any

from tdkit.io.files import PathLike, replacing
from tdkit.show.summary import Summary, without_repeats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = {
    "tdkit.exact.solution.Solution": "solution",
    "tdkit.exact.spectrum.BiasVariance": "spectrum",
    "tdkit.experiments.projection.Projection": "projection",
    "tdkit.experiments.run.Run": "run",
    "tdkit.experiments.study.Study": "study",
    "tdkit.logs.decisions.results.Evaluation": "decisions",
    "tdkit.logs.decisions.results.Improvement": "decisions",
    "tdkit.logs.fits.Fit": "fit",
}


def describe(result: object) -> Summary:
    """What there is to say about a result, before it is laid out."""
    described: Summary = _view("summaries", result).summary(result)
    return described


def text(result: object, width: int = 100) -> str:
    """A short summary in plain text, laid out for so many columns."""
    from tdkit.show.plain import as_text

    return as_text(describe(result), width)


def html(result: object) -> str:
    """The same summary as a fragment of HTML."""
    from tdkit.show.markup import as_html

    return as_html(describe(result))


def plot(result: object) -> "Figure":
    """A figure that pyplot does not know of, and that shows in a notebook."""
    figure: Figure = _view("plots", result).plot(result)
    return figure


def report(result: object, path: PathLike, *others: object) -> None:
    """Write one HTML file, which needs nothing else to open. `others` follow without figures."""
    from tdkit.show.markup import as_page, require_page
    from tdkit.show.plots.canvas import rendered

    require_page(path)
    sections: list[Summary] = []
    for one in result, *others:
        view = _view("summaries", one)
        sections += view.in_full(one) if hasattr(view, "in_full") else [view.summary(one)]
    plots = _view("plots", result)
    figures = plots.figures(result) if hasattr(plots, "figures") else [plots.plot(result)]
    pictures = [(figure.get_suptitle(), rendered(figure, "png", dpi=180)) for figure in figures]
    page = as_page(without_repeats(sections), pictures)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _view(package: str, result: object) -> Any:
    for kind in type(result).__mro__:
        if module := KINDS.get(f"{kind.__module__}.{kind.__qualname__}"):
            return importlib.import_module(f"{__name__}.{package}.{module}")
    raise TypeError(f"a {type(result).__name__} is not a result that can be shown")

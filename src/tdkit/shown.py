"""The one hook through which results reach `show`, which is imported only when it is needed."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Shown:
    """A result that prints as a summary, shows in a notebook, plots, and writes a report."""

    def __repr__(self) -> str:
        return str(showing().text(self))

    def _repr_html_(self) -> str:
        return str(showing().html(self))

    def plot(self) -> "Figure":
        """A Matplotlib figure of the result."""
        figure: Figure = showing().plot(self)
        return figure

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the summary, the figure and fuller tables as one HTML file that opens offline."""
        showing().report(self, path)


def showing(module: str = "") -> Any:
    """The package `show`, or one of its modules."""
    return importlib.import_module(f"tdkit.show.{module}".rstrip("."))

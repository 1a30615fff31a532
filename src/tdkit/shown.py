"""The one hook through which results reach `show`, which is imported only when it is needed."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Shown:
    """A result that prints as a summary, shows in a notebook, plots, and writes a report."""

    def __repr__(self) -> str:
        return str(_show().text(self))

    def _repr_html_(self) -> str:
        return str(_show().html(self))

    def plot(self) -> "Figure":
        """A Matplotlib figure of the result."""
        figure: Figure = _show().plot(self)
        return figure

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the summary, the figure and fuller tables as one HTML file that opens offline."""
        _show().report(self, path)


def _show() -> Any:
    return importlib.import_module("tdkit.show")

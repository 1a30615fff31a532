"""Figures in one style, made without pyplot or any change to Matplotlib's global settings."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from tdkit import checks
from tdkit.io.files import PathLike, replacing
from tdkit.show.plots.fonts import lend_fonts

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222", "#8C8C8C")
MUTED = "#555555"
STAR: dict[str, Any] = {"marker": "*", "ms": 13, "mfc": "white", "mec": "black", "ls": ""}
SYMBOLS = {
    "alpha": "\N{GREEK SMALL LETTER ALPHA}",
    "lam": "\N{GREEK SMALL LETTER LAMDA}",
    "epsilon": "\N{GREEK SMALL LETTER EPSILON}",
}
SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp", ".eps")


class Canvas(Figure):
    """A figure in any script, which a notebook can show though pyplot was never imported."""

    _unshown: frozenset[str] = frozenset()

    def draw(self, renderer: Any) -> None:
        if unshown := lend_fonts(self.findobj(Text)) - self._unshown:
            self._unshown |= unshown
            warnings.warn(
                f"no installed font has letters such as {min(unshown)!r}, so the figure shows "
                "boxes for them. Install one that does, such as a Noto font.",
                stacklevel=2,
            )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=110)


def panels(title: str, sizes: Sequence[tuple[float, float]]) -> tuple[Figure, list[Axes]]:
    """A figure with a row of axes, each of about its width and height in inches."""
    widths, heights = zip(*sizes, strict=True)
    figure = Canvas(figsize=(sum(widths), max(heights) + 0.4), dpi=150, layout="constrained")
    figure.suptitle(title, fontsize=12, fontweight="bold", parse_math=False)
    row = list(figure.subplots(1, len(sizes), width_ratios=widths, squeeze=False)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.grid(color="#E6E6E6", linewidth=0.6)
        axes.set_axisbelow(True)
    return figure, row


def caption(axes: Axes, text: str) -> None:
    axes.set_title(text, fontsize=9, color=MUTED, loc="left", parse_math=False)


def legend(axes: Axes, entries: Sequence[tuple[Any, str]], **placing: Any) -> None:
    """A legend whose labels are taken literally, with their dollar signs and underscores."""
    handles = [handle for handle, _ in entries]
    box = axes.legend(handles, ["?"] * len(handles), fontsize=9, edgecolor="none", **placing)
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        text.set(text=name, parse_math=False)


def require_picture(path: PathLike) -> None:
    """Refuse, before any work is done, a suffix that `write_picture` does not know."""
    checks.choice(f"the suffix of {path}", Path(path).suffix.lower(), SUFFIXES)


def write_picture(figure: Figure, path: PathLike) -> None:
    # In memory first, because Pillow cuts a JPEG short in silence when the disk fills.
    picture = rendered(figure, Path(path).suffix[1:])
    with replacing(path) as draft:
        draft.write_bytes(picture)


def rendered(figure: Figure, form: str, dpi: int | None = None) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=form, dpi=dpi)
    return picture.getvalue()

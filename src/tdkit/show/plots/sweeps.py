"""A score against one setting, with a line for each of the rest, or over two as a heat map."""

from numbers import Real
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from tdkit.experiments.ranking import Ranking, sign
from tdkit.experiments.study import Study
from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, STAR, SYMBOLS, caption, legend, panels
from tdkit.show.wording import counted, label, titled

MOST_LINES = 12
_MOST_TICKS = 12
_MEASURES = {"error": "RMS error", "return": "Return per episode", "length": "Steps per episode"}
_DOT: dict[str, Any] = STAR | {"marker": "o", "ms": 4, "mew": 0.6}
_GREY = "#D9D9D9"


class Sweep:
    """The ranked methods of a study, each placed by the factors that tell them apart."""

    def __init__(self, study: Study, ranking: Ranking) -> None:
        self.study, self.ranking = study, ranking
        self.rows = rows = study.summary[study.summary["rank"].notna()]
        self.names = names = list(rows.index)
        factors = {key: [by[name] for name in names] for key, by in study.varied.items()}
        factors["method"] = [study.setups[name].method.title for name in names]
        factors["name"] = names  # for methods that nothing else tells apart
        numeric = [key for key, values in factors.items() if all(map(_is_number, values))]
        numeric = [key for key in numeric if len(set(factors[key])) > 1]
        # The setting that goes along the horizontal axis.
        self.along = max(
            numeric, key=lambda key: (key == "alpha", len(set(factors[key]))), default=None
        )
        # A default that follows from another setting, as alpha can from lam, is not a factor.
        self.factors: dict[str, list[Any]] = {}
        for key in sorted(factors, key=lambda key: (key != self.along, key not in numeric)):
            if _distinct(*self.factors.values(), factors[key]) > _distinct(*self.factors.values()):
                self.factors[key] = factors[key]
        self.others = [key for key in self.factors if key != self.along]
        self.sound = rows["diverged"].to_numpy() == 0
        self.scores = np.where(self.sound, rows[ranking.measure], np.nan)

    def lines(self) -> dict[str, list[int]]:
        """The rows on each line, from left to right."""
        assert self.along
        lines: dict[str, list[int]] = {}
        places = [_places(self.factors[key])[1] for key in (self.along, *reversed(self.others))]
        for at in np.lexsort(places):
            terms = (_term(key, self.factors[key][at]) for key in self.others)
            lines.setdefault(", ".join(filter(None, terms)), []).append(int(at))
        return lines

    def limits(self) -> tuple[float, float] | None:
        """The best score and the worst worth showing, if some are so bad as to flatten the rest."""
        turn = sign(self.ranking.measure)
        losses = turn * self.scores
        if np.isfinite(losses).sum() < 3:
            return None
        excess = losses - np.nanmin(losses)
        lines = [excess[line] for line in self.lines().values()] if self.along else [excess]
        lines = [line[~np.isnan(line)] for line in lines if not np.isnan(line).all()]
        # At the smallest step size little is learned and nothing blows up, which sets a scale.
        firsts = np.array([line[0] for line in lines])
        slowest = firsts[firsts <= 2 * np.median(firsts)].max() if self.along == "alpha" else 0
        reach = max(3 * np.nanquantile(excess, 0.3), 1.15 * slowest)
        reach = max([reach, *(1.25 * line.min() for line in lines if line.min() < 4 * reach)])
        if not 0 < 1.5 * reach < np.nanmax(excess):
            return None
        return turn * np.nanmin(losses), turn * (np.nanmin(losses) + reach)

    def canvas(self) -> tuple[Figure, Axes, str]:
        """A titled figure, its axes and the name of the score."""
        study = self.study
        figure, (axes,) = panels(titled("Settings on", study.task.name, study.gamma), [(7.2, 4.3)])
        assert self.along
        axes.set_xlabel(SYMBOLS.get(self.along, self.along), parse_math=False)
        budget = counted(study.budget.size, study.unit)
        return figure, axes, f"{_MEASURES[self.ranking.measure]}, mean over {budget}"


def line_figure(sweep: Sweep) -> Figure:
    figure, axes, measure = sweep.canvas()
    assert sweep.along
    x, lines = np.array(sweep.factors[sweep.along], float), sweep.lines()
    ranks, score = sweep.rows["rank"].to_numpy(), sweep.ranking.measure
    kept = sorted(lines, key=lambda name: ranks[lines[name]].min())[:MOST_LINES]
    low, high = (
        np.where(sweep.sound, sweep.rows[f"{score}_{end}"], np.nan) for end in ("low", "high")
    )
    limits, turn = sweep.limits(), sign(score)
    if limits:
        low[turn * (sweep.scores - limits[1]) > 0] = np.nan  # such bands would flood the picture
        axes.set_ylim(*sorted([limits[0] - 0.12 * (limits[1] - limits[0]), limits[1]]))
    entries: list[tuple[Any, str]] = []
    shown = [name for name in lines if name in kept]
    for count, (name, colour) in enumerate(zip(shown, _colours(sweep, len(kept)), strict=True)):
        at = np.array(lines[name])
        axes.fill_between(x[at], low[at], high[at], color=colour, alpha=0.18, linewidth=0)
        marker = "o" if len(at) <= 15 else ""
        (line,) = axes.plot(x[at], sweep.scores[at], color=colour, lw=1.5, marker=marker, ms=3.5)
        if len(kept) > 6 and count % 2:  # neighbouring colours are then too close to tell apart
            line.set_dashes((4, 1.2))
        entries += [(line, name)] if name else []
        if len(lost := x[at][~sweep.sound[at]]):
            edge, frame = 0.5 + 0.48 * turn, axes.get_xaxis_transform()
            axes.plot(lost[0], edge, "x", color=colour, ms=6, mew=1.5, transform=frame)
    best = sweep.names.index(sweep.ranking.best)
    if sweep.sound[best]:
        entries.append((axes.plot(x[best], sweep.scores[best], **STAR)[0], "best"))
    if not sweep.sound.all():
        entries.append((Line2D([], [], marker="x", ms=5, ls="", color="black"), "first to diverge"))
    values = np.unique(x)
    if values[0] > 0 and len(values) > 2 and _geometric(values):
        axes.set_xscale("log")
        ticks = values[:: -(-len(values) // _MOST_TICKS)]
        axes.set_xticks(ticks, [f"{value:.3g}" for value in ticks])
        axes.minorticks_off()
    axes.set_ylabel(measure)
    parts = [_runs(sweep) + (", with 95% bands" if sweep.study.runs > 1 else "")]
    parts += ["the worst settings are off the scale"] if limits else []
    parts += [f"the best {len(kept)} of {len(lines):,} lines"] if len(kept) < len(lines) else []
    caption(axes, "; ".join(parts))
    legend(axes, entries, loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def heat_figure(sweep: Sweep) -> Figure:
    figure, axes, measure = sweep.canvas()
    (columns, x), (rows, y) = map(_places, sweep.factors.values())
    cells = np.full((len(rows), len(columns)), np.nan)
    lost = cells.copy()
    cells[y, x], lost[y[~sweep.sound], x[~sweep.sound]] = sweep.scores, 1
    limits, less = sweep.limits(), sign(sweep.ranking.measure) > 0
    low, high = sorted(limits) if limits else (None, None)
    placing: dict[str, Any] = {"origin": "lower", "aspect": "auto", "interpolation": "nearest"}
    image = axes.imshow(cells, "viridis_r" if less else "viridis", vmin=low, vmax=high, **placing)
    axes.imshow(lost, colormaps["gray"].with_extremes(over=_GREY), vmin=-1, vmax=0, **placing)
    beyond = ("max" if less else "min") if limits else "neither"
    figure.colorbar(image, label=measure, extend=beyond).ax.tick_params(labelsize=9)
    best, *tied = (sweep.names.index(name) for name in sweep.ranking.tied)
    entries: list[tuple[Any, str]] = [(axes.plot(x[best], y[best], **STAR)[0], "best")]
    if tied:
        entries.append((axes.plot(x[tied], y[tied], **_DOT)[0], "cannot be told from it"))
    if not sweep.sound.all():
        entries.append((Patch(color=_GREY), "runs diverged"))
    for axis, values in (axes.xaxis, columns), (axes.yaxis, rows):
        at = range(0, len(values), -(-len(values) // _MOST_TICKS))
        axis.set_ticks(at, [_value(values[one]) for one in at], parse_math=False)
    (other,) = sweep.others
    axes.set_ylabel(SYMBOLS.get(other, other), parse_math=False)
    axes.grid(visible=False)
    caption(axes, _runs(sweep))
    legend(axes, entries, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3)
    return figure


def _runs(sweep: Sweep) -> str:
    most = int(sweep.rows["runs"].max())
    return f"Mean of {'up to ' * sweep.study.interrupted}{counted(most, 'run')}"


def _colours(sweep: Sweep, count: int) -> list[Any]:
    """Colours in order where the lines have one."""
    ordered = len(sweep.others) == 1 and all(map(_is_number, sweep.factors[sweep.others[0]]))
    if count > len(COLOURS) or (ordered and count > 3):
        return list(colormaps["plasma"](np.linspace(0, 0.86, count)))
    return list(COLOURS[:count])


def _geometric(values: Floats) -> bool:
    """Whether values span a wide range, and are spaced more evenly by ratio than by difference."""
    by_ratio, by_gap = (np.std(d) / np.mean(d) for d in (np.diff(np.log(values)), np.diff(values)))
    return bool(values[-1] >= 16 * values[0] and 2 * by_ratio < by_gap)


def _places(values: list[Any]) -> tuple[list[Any], Any]:
    """The distinct values, numbers in order, and where each given one is among them."""
    distinct = list({repr(value): value for value in values}.values())
    distinct.sort(key=lambda value: value if _is_number(value) else np.inf)
    place = {repr(value): at for at, value in enumerate(distinct)}
    return distinct, np.array([place[repr(value)] for value in values])


def _distinct(*factors: list[Any]) -> int:
    return len(set(map(repr, zip(*factors, strict=True)))) or 1


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _value(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else label(value)


def _term(key: str, value: object) -> str:
    if value is None:
        return ""
    return (
        label(value) if key in ("method", "name") else f"{SYMBOLS.get(key, key)} = {_value(value)}"
    )

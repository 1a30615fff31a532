"""The figures of a study, chosen from what varies among its methods."""

import numpy as np
from matplotlib.figure import Figure

from tdkit import checks
from tdkit.errors import InputError
from tdkit.experiments.study import Study
from tdkit.show.measures import leading
from tdkit.show.plots.canvas import COLOURS, caption, panels
from tdkit.show.plots.curves import all_alike, calming_pool, draw_bands
from tdkit.show.plots.sweeps import MOST_LINES, Sweep, heat_figure, line_figure
from tdkit.show.wording import counted, titled

_ERROR = "RMS error of the values"
_WIDEST_LINEAR = 200  # the ratio of the largest error to the smallest
_NEEDS = {
    "curves": "nothing",
    "sweep": "ranked methods, among which a numeric setting varies",
    "heatmap": "ranked methods, among which exactly two things vary, one a numeric setting",
}


def kinds(study: Study) -> list[str]:
    """The figures that a study can give, the most telling first."""
    if not study.ranking or not (sweep := Sweep(study, study.ranking)).along:
        return ["curves"]
    found, lines = ["sweep", "heatmap"] if len(sweep.factors) == 2 else ["sweep"], sweep.lines()
    if len(lines) > MOST_LINES:
        found.reverse()
    few = len(study.blocks) <= len(COLOURS) and max(map(len, lines.values())) < 4
    return ["curves", *found] if few else [*found, "curves"]


def figures(study: Study) -> list[Figure]:
    return [plot(study, kind) for kind in kinds(study)]


def plot(study: Study, kind: str | None = None) -> Figure:
    possible = kinds(study)
    kind = possible[0] if kind is None else checks.choice("kind", kind, _NEEDS)
    if kind not in possible:
        varied = ", ".join(study.varied) or "no setting"
        raise InputError(f"kind={kind!r} needs {_NEEDS[kind]}; this study varies {varied}")
    if kind == "curves" or not study.ranking:
        return _curves(study)
    return (line_figure if kind == "sweep" else heat_figure)(Sweep(study, study.ranking))


def _curves(study: Study) -> Figure:
    """Returns for control, and errors for prediction."""
    names = leading(study, len(COLOURS))
    acting = [name for name in names if name not in study.errors]
    measure, curves = "Return per episode", study.returns
    if all_alike([curves[name] for name in acting]):
        measure, curves = "Steps per episode", study.lengths
    wanted = {
        measure: {name: curves[name] for name in acting},
        _ERROR: {name: study.errors[name] for name in names if name in study.errors},
    }
    drawn = {measure: samples for measure, samples in wanted.items() if samples}
    title = titled("Learning on", study.task.name, study.gamma)
    figure, row = panels(title, [(6.6, 3.9)] * len(drawn))
    for axes, (measure, samples) in zip(row, drawn.items(), strict=True):
        pool = 1 if measure == _ERROR else calming_pool(study.runs, len(study.positions))
        draw_bands(axes, study.positions, samples, clipped=measure != _ERROR, pool=pool)
        axes.set(xlabel=study.unit.capitalize(), ylabel=measure)
        caption(axes, _caption(study, list(samples), len(names), pool))
        if measure == _ERROR:
            means = np.concatenate([np.asarray(line.get_ydata()) for line in axes.lines])
            if len(means) and 0 < _WIDEST_LINEAR * means.min() < means.max():
                axes.set_yscale("log")
            else:
                axes.set_ylim(bottom=0)
    return figure


def _caption(study: Study, names: list[str], shown: int, pool: int) -> str:
    rows = study.summary.loc[names]
    fewest, most = int(rows["runs"].min()), int(rows["runs"].max())
    runs = f"{fewest:,} to " * (fewest < most) + counted(most, "run")
    parts = [f"Mean of {runs}, with 95% bands" if most > 1 else "One run"]
    if pool > 1:
        parts.append(f"{counted(pool * study.bin_size, study.unit)} a point")
    if diverged := int(rows["diverged"].sum()):
        parts.append(f"{diverged:,} diverged, left out")
    if shown < len(study.summary):
        parts.append(f"the best {shown} of {len(study.summary):,} methods")
    return "; ".join(parts)

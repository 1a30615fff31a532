"""A study as a folder of tables, figures, settings and a report."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tdkit.errors import InputError
from tdkit.io.files import PathLike, replacing, require_writable
from tdkit.io.writing import write_table
from tdkit.show import measures
from tdkit.show.plots.canvas import write_picture
from tdkit.show.plots.study import kinds
from tdkit.show.records import settings_record

if TYPE_CHECKING:
    from tdkit.experiments.study import Study


def write_study(study: "Study", folder: PathLike) -> list[Path]:
    """Write each file of `FILES` that the study has something for, and give their paths.

    They replace an earlier study's only once all are complete, so that the two never mix.
    """
    require_folder(folder)
    home = Path(folder).expanduser()
    drawn = [f"{kind}.png" for kind in kinds(study)]
    names = [name for name in FILES if name in drawn or not name.endswith(".png")]
    outdated = FILES.keys() - names if (home / "settings.json").exists() else set()
    with ExitStack() as drafts:
        for name in names:
            draft = drafts.enter_context(replacing(home / name))
            try:
                FILES[name](study, draft)
            except InputError as error:
                failure = InputError(str(error).replace(draft.name, name))
                failure.run = study
                raise failure from error
    for name in outdated:
        (home / name).unlink(missing_ok=True)
    return [home / name for name in names]


def require_folder(folder: PathLike) -> None:
    """Refuse, before any work is done, a folder that `write_study` could not write to."""
    for name in FILES:
        require_writable(Path(folder) / name)


def _write_settings(study: "Study", path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(settings_record(study), indent=1) + "\n", encoding="utf-8")


def _write_figure(kind: str, study: "Study", path: Path) -> None:
    write_picture(study.plot(kind), path)


FILES: dict[str, Callable[["Study", Path], None]] = {
    "summary.csv": lambda study, path: write_table(study.summary, path),
    "curves.csv": lambda study, path: write_table(measures.curves(study), path),
    "runs.csv": lambda study, path: write_table(measures.scores(study), path),
    "settings.json": _write_settings,
    "curves.png": partial(_write_figure, "curves"),
    "sweep.png": partial(_write_figure, "sweep"),
    "heatmap.png": partial(_write_figure, "heatmap"),
    "report.html": lambda study, path: study.report(path),
}

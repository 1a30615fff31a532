"""What a study measured, arranged for showing."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tdkit.experiments.intervals import mean_interval

if TYPE_CHECKING:
    from tdkit.experiments.study import Study


def leading(study: "Study", most: int) -> list[str]:
    """The best methods of a sweep or of more than `most`; or else all, in their own order."""
    names = list(study.blocks)
    if study.ranking and (study.varied or len(names) > most):
        names = list(dict.fromkeys([*study.ranking.order, *names]))
    return names[:most]


def curves(study: "Study") -> pd.DataFrame:
    """A row for each method, measure and episode or step: the mean over runs, and its interval."""
    measures = {"return": study.returns, "length": study.lengths, "error": study.errors}
    return pd.concat(
        [
            pd.DataFrame(
                {"method": name, "measure": measure, study.unit: study.positions}
                | mean_interval(samples)._asdict()
            )
            for measure, by_method in measures.items()
            for name, samples in by_method.items()
        ],
        ignore_index=True,
    )


def scores(study: "Study") -> pd.DataFrame:
    """A row for each run of each method."""
    frames = []
    for name in study.blocks:
        totals = study.totals(name)
        columns = {"method": name, "run": np.arange(len(totals)), **study.measures(name)}
        columns |= {"gap": study.gaps[name]} if name in study.gaps else {}
        counts = "steps", "episodes", "truncations", "diverged"
        frames.append(pd.DataFrame(columns | {count: totals[count] for count in counts}))
    return pd.concat(frames, ignore_index=True)

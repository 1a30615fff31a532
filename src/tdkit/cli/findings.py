"""A fit together with whatever else one command asked of it."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from tdkit import show
from tdkit.io.columns import matches
from tdkit.show.frames import as_table
from tdkit.show.plain import as_text
from tdkit.show.summary import Summary, without_repeats
from tdkit.show.wording import ASSUMPTION, counted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tdkit.logs.decisions import Evaluation, Improvement
    from tdkit.logs.fits import Fit

PREDICTED = ["value", "stderr", "low", "high"]
_MOST_ROWS = 20


@dataclasses.dataclass(frozen=True, eq=False)
class Findings:
    fit: "Fit"
    action_table: "pd.DataFrame | None"
    predictions: "pd.DataFrame | None"
    evaluation: "Evaluation | None"
    improvement: "Improvement | None"
    annotated: "pd.DataFrame | None"

    @property
    def decisions(self) -> list[object]:
        return [one for one in (self.evaluation, self.improvement) if one is not None]

    def plot(self) -> "Figure":
        return self.fit.plot()

    def report(self, path: Path) -> None:
        show.report(self.fit, path, *self.decisions)

    def text(self, width: int) -> str:
        first = show.describe(self.fit)
        if self.action_table is not None:
            first = dataclasses.replace(first, notes=[*first.notes, ASSUMPTION])
        predicted = [] if self.predictions is None else [self._predicted(self.predictions)]
        summaries = without_repeats([first, *predicted, *map(show.describe, self.decisions)])
        return "\n\n".join(as_text(summary, width) for summary in summaries)

    def _predicted(self, rows: "pd.DataFrame") -> Summary:
        caption = "Values, with 95% intervals"
        if len(rows) > _MOST_ROWS:
            caption += f": the first {_MOST_ROWS} (--predictions gives all)"
        keys = self.fit.state_keys.columns
        own = [
            name
            for name in rows.columns.drop(PREDICTED)
            if any(matches(key, [name]) for key in keys)
        ]
        table = as_table(caption, rows.head(_MOST_ROWS)[[*own, "value", "low", "high"]], len(own))
        unknown = int(rows["value"].isna().sum())
        notes = [f"The log gives no value for {counted(unknown, 'row')}."] if unknown else []
        return Summary(f"Predictions for {counted(len(rows), 'row')}", table=table, notes=notes)

"""What many runs of several methods showed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdkit.engine import history
from tdkit.engine.loops import Outcomes
from tdkit.engine.storage import Indices, Records
from tdkit.experiments.intervals import mean_interval
from tdkit.experiments.ranking import Confirmation, Ranking, ranked
from tdkit.experiments.scoring import Answers
from tdkit.experiments.setup import Budget, Setup
from tdkit.experiments.sweeps import varied_settings
from tdkit.io.files import PathLike
from tdkit.methods import Method
from tdkit.methods.method import Floats
from tdkit.shown import Shown, showing
from tdkit.tasks import Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FINAL_SHARE = 0.2  # of the budget, over which "final" returns are taken


@dataclass(eq=False)
class Block:
    """What is kept of some consecutive runs of one method. A diverged run's curves are NaN."""

    episodes: NDArray[np.float32]  # in each bin
    returns: Floats
    lengths: Floats
    errors: Floats | None
    totals: Records
    policies: Indices  # until they are scored
    gaps: Floats | None = None

    @classmethod
    def of(cls, outcomes: Outcomes, has_errors: bool) -> "Block":
        runs = int(outcomes.filled["runs"])
        bins, totals = outcomes.bins[:runs], outcomes.totals[:runs]
        bins[totals["diverged"]] = np.nan
        episodes = bins[..., history.EPISODES].astype(np.float32)
        with np.errstate(invalid="ignore"):
            returns, lengths = (bins[..., at] / episodes for at in (history.RETURN, history.LENGTH))
        errors = bins[..., history.ERROR].copy() if has_errors else None
        return cls(episodes, returns, lengths, errors, totals, outcomes.policies[:runs])

    def score(self, answers: Answers) -> Floats:
        """Turn the policies into their gaps, which take far less memory."""
        if self.gaps is None:
            self.gaps = answers.gaps(self.policies)
            self.gaps[self.totals["diverged"]] = np.nan
            self.policies = self.policies[:, :0].copy()
        return self.gaps


@dataclass(eq=False, repr=False)
class Study(Shown):
    """Curves with shape (runs, bins) by method name, and a summary with intervals over runs.

    A bin is one episode, or `bin_size` episodes or steps. A run that diverged is NaN throughout,
    and so is a bin of steps in which no episode ended.
    """

    setups: dict[str, Setup]
    budget: Budget
    runs: int
    bin_size: int
    answers: Answers | None
    blocks: dict[str, list[Block]] = field(default_factory=dict)
    interrupted: bool = False  # if so, it holds only the runs that had finished
    rerun: "Callable[[Sequence[str], int], Study] | None" = None  # by names and runs, on new seeds

    @property
    def setup(self) -> Setup:
        """The first method's setup. All share its task, gamma, limit and seed."""
        return next(iter(self.setups.values()))

    @property
    def task(self) -> Task:
        return self.setup.task

    @property
    def gamma(self) -> float:
        return self.setup.layout.gamma

    @property
    def methods(self) -> dict[str, Method]:
        return {name: setup.method for name, setup in self.setups.items()}

    @property
    def unit(self) -> str:
        """What the budget counts: "episode" or "step"."""
        return "episode" if self.budget.episodes else "step"

    @property
    def positions(self) -> NDArray[np.int64]:
        """The episode or step at which each bin ends."""
        ends = np.arange(self.bin_size, self.budget.size + self.bin_size, self.bin_size)
        return np.minimum(ends, self.budget.size)

    @cached_property
    def returns(self) -> dict[str, Floats]:
        """Undiscounted returns."""
        return {name: self._joined(name, "returns") for name in self.blocks}

    @cached_property
    def lengths(self) -> dict[str, Floats]:
        return {name: self._joined(name, "lengths") for name in self.blocks}

    @cached_property
    def errors(self) -> dict[str, Floats]:
        """For prediction with a model: the RMS error of the values at the end of each bin."""
        measured = [name for name, blocks in self.blocks.items() if blocks[0].errors is not None]
        return {name: self._joined(name, "errors") for name in measured}

    @cached_property
    def gaps(self) -> dict[str, Floats]:
        """For control with a model: each run's final gap, which is inf if its policy never ends."""
        answers = self.answers
        return {
            name: np.concatenate([block.score(answers) for block in blocks])
            for name, blocks in self.blocks.items()
            if answers is not None and not self.setups[name].method.predicts
        }

    def totals(self, name: str) -> Records:
        """Each run's `steps`, `episodes` and `truncations`, and whether it `diverged`."""
        return self._joined(name, "totals")

    def measures(self, name: str) -> dict[str, Floats]:
        """One number for each run, by the name of its column in `summary`."""
        episodes, returns = self._joined(name, "episodes"), self.returns[name]
        final = slice(-max(1, round(FINAL_SHARE * returns.shape[1])), None)
        measures = {
            "return": _mean(returns, episodes),
            "final_return": _mean(returns[:, final], episodes[:, final]),
            "length": _mean(self.lengths[name], episodes),
        }
        if name in self.errors:
            measures["error"] = self.errors[name].mean(axis=1)
            measures["final_error"] = self.errors[name][:, -1]
        return measures

    @cached_property
    def summary(self) -> "pd.DataFrame":
        """A row for each method, with 95% intervals over the runs that did not diverge.

        `return` and `error` are means over the whole run. `final_return` is the mean over its last
        fifth, and `final_error` the error at its end. `gap` is the mean over the runs whose policy
        ends, and `never_ends` the share of the others. Each setting that varies has a column, and
        `rank` and `tied` come from `ranking`.
        """
        import pandas as pd

        rows = {name: self._row(name) for name in self.blocks}
        summary = pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
        if self.ranking:
            summary["rank"] = pd.Series({name: at for at, name in enumerate(self.ranking.order, 1)})
            summary["tied"] = summary.index.isin(self.ranking.tied)
        for at, (setting, values) in enumerate(self.varied.items()):
            column = f"setting_{setting}" if setting in summary else setting
            summary.insert(at, column, [values[name] for name in rows])
        return summary

    @cached_property
    def varied(self) -> dict[str, dict[str, Any]]:
        """Each method's value of the settings that differ between methods of one kind."""
        return varied_settings(self.methods)

    @cached_property
    def ranking(self) -> Ranking | None:
        """The control methods by return or, with none, the prediction methods by error.

        Where every episode gains the same, as in a maze, the shortest episodes win.
        """
        acting = [name for name in self.blocks if not self.setups[name].method.predicts]
        measures = {name: self.measures(name) for name in acting or self.errors}
        if len(measures) < 2:
            return None
        measure = "return" if acting else "error"
        if acting and _one_gain(np.concatenate([one["return"] for one in measures.values()])):
            measure = "length"
        scores = {name: one[measure] for name, one in measures.items()}
        # An interrupted study has gaps among its runs, so its rows no longer line up.
        return ranked(measure, scores, paired=not self.interrupted)

    @cached_property
    def confirmation(self) -> Confirmation | None:
        """The winner of a sweep, run again on first use: being picked flatters its first score."""
        if not (self.ranking and self.varied and self.rerun) or self.interrupted:
            return None
        best, measure = self.ranking.best, self.ranking.measure
        fresh = self.rerun([best], self.runs)
        mean, low, high = map(float, mean_interval(fresh.measures(best)[measure]))
        diverged = fresh.totals(best)["diverged"]
        return Confirmation(best, measure, mean, low, high, len(diverged), int(diverged.sum()))

    def plot(self, kind: str | None = None) -> "Figure":
        """A figure: "curves", "sweep" or "heatmap". By default, the one that suits what varies."""
        figure: Figure = showing("plots.study").plot(self, kind)
        return figure

    def write(self, folder: PathLike) -> list[Path]:
        """Write tables, figures, settings and a report into a folder, and give their paths."""
        return list(showing("folder").write_study(self, folder))

    def _row(self, name: str) -> dict[str, float]:
        totals, measures = self.totals(name), self.measures(name)
        row: dict[str, float] = {"runs": len(totals)}
        if name in self.gaps:
            measures["gap"] = np.where(np.isinf(self.gaps[name]), np.nan, self.gaps[name])
        for measure, samples in measures.items():
            mean, low, high = map(float, mean_interval(samples))
            row |= {measure: mean, f"{measure}_low": low, f"{measure}_high": high}
        if name in self.gaps:
            row["never_ends"] = float(np.isinf(self.gaps[name]).mean())
        row["diverged"] = int(totals["diverged"].sum())
        row["truncations"] = int(totals["truncations"].sum())
        return row

    def _joined(self, name: str, member: str) -> Floats:
        parts = [getattr(block, member) for block in self.blocks[name]]
        return np.concatenate(parts) if len(parts) > 1 else np.asarray(parts[0])


def _one_gain(returns: Floats) -> bool:
    known = returns[~np.isnan(returns)]
    return bool(len(known) and np.ptp(known) < 1e-9 * known.min())


def _mean(means: Floats, counts: Floats) -> Floats:
    """Each run's mean over its episodes, from the means of its bins."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(means * counts, axis=1) / counts.sum(axis=1, dtype=np.float64))

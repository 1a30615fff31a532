"""The result of fitting a log."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit import checks
from tdkit.errors import InputError
from tdkit.io.files import PathLike
from tdkit.io.tables import open_table
from tdkit.io.writing import write_table
from tdkit.logs.annotation import annotated, beside, spare_name
from tdkit.logs.binning import Edges, binned
from tdkit.logs.cells import Cells
from tdkit.logs.decisions import Evaluation, Improvement, evaluate, improve
from tdkit.logs.estimation import Estimation, Validation
from tdkit.logs.keys import lookup, paired
from tdkit.logs.reduction import Reduced
from tdkit.shown import Shown

if TYPE_CHECKING:
    from tdkit.logs.saving import Recorded

Lam = float | Literal["auto"]

LONGEST_HORIZON = 1_000_000  # each step of a horizon costs a pass over the log


def checked_horizon(horizon: object) -> int | None:
    return None if horizon is None else checks.count("horizon", horizon, 1, LONGEST_HORIZON)


class Fit(Shown):
    """What each state of a log is worth, how sure that is, and what follows for decisions.

    >>> import pandas as pd, tdkit as td
    >>> log = pd.DataFrame({"episode": [1, 1], "state": ["A", "B"], "reward": [1, 2]})
    >>> td.fit(log, ends="terminal").table.td.tolist()
    [3.0, 2.0]
    """

    def __init__(
        self,
        reduced: Reduced,
        gamma: float,
        horizon: int | None,
        asked_lam: Lam,
        found: "Estimation | Recorded",
        source: Any = None,
    ) -> None:
        self.name, self.audit, self.steps = reduced.name, reduced.audit, reduced.steps
        self.state_keys, self.action_keys = reduced.state_keys, reduced.action_keys
        self.gamma, self.horizon = gamma, horizon
        self.lam, self.shrinkage = float(found.lam), float(found.shrinkage)
        self._reduced, self._asked_lam = reduced, asked_lam
        self._found, self._source = found, source

    @cached_property
    def estimation(self) -> Estimation:
        """The estimates by state index. A fit that was opened from a file works them out again."""
        if isinstance(self._found, Estimation):
            return self._found
        return Estimation(self.steps, self.gamma, self.horizon, self._asked_lam)

    @property
    def validation(self) -> Validation | None:
        """Errors on held-out episodes, or None if there are too few of them."""
        return self._found.validation

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each state: its key, its visits, and the estimates of its value."""
        return beside(self.state_keys, self._found.states)

    @cached_property
    def action_table(self) -> pd.DataFrame:
        """A row for each action taken in each state, the logging policy acting afterwards."""
        self.steps.require_actions()
        states, actions, estimates = self._found.pairs
        return beside(paired(self.state_keys, states, self.action_keys, actions), estimates)

    def predict(self, frame: Any) -> NDArray[np.float64]:
        """The value of each row's state, or NaN for a state that the log does not cover.

        >>> import pandas as pd, tdkit as td
        >>> log = pd.DataFrame({"episode": [1, 1], "state": ["A", "B"], "reward": [1, 2]})
        >>> td.fit(log, ends="terminal", lam=0).predict({"state": ["B", "Z"]}).tolist()
        [2.0, nan]
        """
        return np.append(self._found.states["value"], np.nan)[self.state_indices(frame)]

    def annotate(self, log: Any = None) -> pd.DataFrame:
        """The log with each row's `value`, `next_value` and `td_error`, the credit it earned.

        Pass a `log` with the same columns to have its rows valued instead. A saved fit does not
        hold its log, so it always needs one. A row that is not a step has no `td_error`.

        >>> import pandas as pd, tdkit as td
        >>> log = pd.DataFrame({"episode": [1, 2], "state": ["A", "A"], "reward": [1, 3]})
        >>> td.fit(log, ends="terminal").annotate().td_error.round(6).tolist()
        [-1.0, 1.0]
        """
        if log is None and self._source is None:
            raise InputError(f"a saved fit does not hold its log: pass {self.name} to annotate")
        values = self._found.states["value"], self._found.shorter
        source = self._source if log is None else log
        return annotated(source, self._reduced, *values, self.gamma, unchanged=log is None)

    def evaluate(self, policy: object, *, seed: int = 0) -> Evaluation:
        """Another policy's start value, with an interval and how well the log covers it."""
        return evaluate(self, policy, seed=seed)

    def improve(self, *, seed: int = 0) -> Improvement:
        """A cautious better policy, valued on episodes that it was not chosen from."""
        return improve(self, seed=seed)

    def export(self, path: PathLike) -> None:
        """Write `table` as CSV, TSV or Parquet, going by the suffix."""
        write_table(self.table, path)

    def save(self, path: PathLike) -> None:
        """Write a file that `td.load` opens. It holds the steps, but not the log itself."""
        from tdkit.logs.saving import save_fit

        save_fit(self._reduced, self.gamma, self.horizon, self._asked_lam, self._found, path)

    def state_indices(self, frame: Any) -> NDArray[np.int32]:
        """For each row of a table with the state's columns, its row in `table`, or -1."""
        return self._indices(frame, self.state_keys, self._reduced.edges)

    def action_indices(self, frame: Any) -> NDArray[np.int32]:
        """For each row of a table with the action's columns, its row in `action_keys`, or -1."""
        self.steps.require_actions()
        return self._indices(frame, self.action_keys, {})

    def _indices(self, frame: Any, keys: pd.DataFrame, edges: Edges) -> NDArray[np.int32]:
        names = list(keys.columns)
        if isinstance(frame, dict):
            frame = pd.DataFrame({name: np.atleast_1d(cells) for name, cells in frame.items()})
        with open_table(frame, [name for name in names if name not in self._found.states]) as table:
            # Rows of this fit's own tables have a key that is named like a result under its alias.
            aliases = {n: spare_name(n, names) for n in names if n in self._found.states}
            given = [aliases[n] if n in aliases and table.has(aliases[n]) else n for n in names]
            columns = list(map(Cells(table, given).coded, given))
        for position, name in enumerate(names):
            if name in edges:
                columns[position] = binned(columns[position], edges[name])
        return lookup(keys, columns)

"""What one run learned."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdkit.engine import history
from tdkit.errors import InputError
from tdkit.experiments.drivers import Driver
from tdkit.experiments.learning import UNLISTED, Learned, checked_mask
from tdkit.experiments.points import values_at
from tdkit.experiments.score import Score, score
from tdkit.experiments.scoring import Answers
from tdkit.experiments.setup import Budget
from tdkit.experiments.stepped import SteppedDriver
from tdkit.io.files import PathLike
from tdkit.methods import Method
from tdkit.methods.method import Floats
from tdkit.shown import Shown
from tdkit.tasks import MDP, Task, indexer
from tdkit.tasks.labels import brief
from tdkit.tasks.rows import FixedRows, GrowingRows, Rows

if TYPE_CHECKING:
    import pandas as pd


class Run(Shown):
    """The values, policy and learning curve of one run. Arrays are by state index."""

    def __init__(self, driver: Driver, interrupted: bool = False) -> None:
        self._driver, self.setup = driver, driver.setup
        self._estimates: Learned = driver.learning.read(driver.n_states)
        self.interrupted = interrupted
        """Whether Ctrl-C or a failing environment stopped it before its budget."""
        self.task: Task = driver.setup.task
        self.method: Method = driver.setup.method
        self.gamma, self.seed = driver.setup.layout.gamma, driver.setup.seed
        self.limit, self.compiled = driver.setup.limit, driver.setup.compiled
        self.continuous = driver.setup.layout.continuous
        self.features = driver.setup.layout.basis and driver.setup.layout.basis.given
        self.steps, self.episodes = driver.steps, driver.episodes
        self.truncations = driver.truncations
        self.bin_size = int(driver.trial.history.cursor["width"])
        """The episodes in each entry of `returns`, `lengths` and `td_errors`: 1 up to 100,000."""

    @property
    def v(self) -> Floats:
        """Each state's value; for control, that of its greedy action. Empty if continuous."""
        return self._estimates.v

    @cached_property
    def weights(self) -> Floats | None:
        """With features: shape (features, actions), or (features,) for state values."""
        return self._driver.learning.public_weights()

    def value(self, observation: Any) -> float:
        """What a state is worth, given in the task's own terms."""
        if self.continuous:
            return float(self.surface([observation])[0][0])
        row = self._row(observation)
        return float(self.setup.layout.initial if row is None else self.v[row])

    def surface(self, observations: Any) -> tuple[Floats, NDArray[np.integer[Any]] | None]:
        """The values and greedy action numbers of many continuous observations."""
        basis = self.setup.layout.basis
        if basis is None or self.weights is None or not self.continuous:
            raise InputError("only continuous states have a surface: see .v and .policy")
        v = values_at(basis, self.weights.reshape(basis.size, -1), observations).max(axis=1)
        if self.method.predicts:
            return v, None
        return v, values_at(basis, self._acting_weights, observations).argmax(axis=1)

    @cached_property
    def q(self) -> Floats | None:
        """Action values, with -inf for illegal actions. None if the method learns none."""
        return self._estimates.q if self.method.learns_q and not self.continuous else None

    @property
    def policy(self) -> NDArray[np.integer[Any]] | None:
        """Each state's greedy action. None for prediction, and for continuous states."""
        return None if self.method.predicts or self.continuous else self._estimates.policy

    @cached_property
    def returns(self) -> Floats:
        """Each episode's undiscounted return."""
        return self._curve(history.RETURN)

    @cached_property
    def lengths(self) -> Floats:
        return self._curve(history.LENGTH)

    @cached_property
    def td_errors(self) -> Floats:
        """Each episode's root mean square TD error."""
        return self._curve(history.TD_ERROR)

    @cached_property
    def gap(self) -> float | None:
        """The optimal start value less the exact value of `policy`. None without a model."""
        return (
            None if self.answers is None or self.policy is None else self.answers.gap(self.policy)
        )

    @cached_property
    def error(self) -> float | None:
        """The RMS error of `v` over the states that can be visited. None without a model."""
        return self.answers.error(self.v, self.method.predicts) if self.answers else None

    @cached_property
    def answers(self) -> Answers | None:
        return Answers.of(self.setup)

    @cached_property
    def states(self) -> list[Any]:
        """The state of each row, in the task's own terms."""
        return list(self._rows.labels())

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each state: its label, its value and its greedy action."""
        import pandas as pd

        columns = {"state": self.states, "value": self.v}
        if self.policy is not None:
            acts = np.asarray(self._estimates.legal.any(axis=1))
            labels = [
                self._action(a) if ok else None for a, ok in zip(self.policy, acts, strict=True)
            ]
            columns["action"] = pd.Series(labels, dtype=None if acts.all() else object)
        return pd.DataFrame(columns)

    def act(self, observation: Any, mask: Any = None) -> Any:
        """The greedy action, in the task's own terms."""
        if self.method.predicts:
            raise InputError(f"{self.method.title} evaluates a policy, and learns none to act by")
        layout, estimates = self.setup.layout, self._estimates
        allowed = checked_mask("mask", mask, layout.n_actions)
        if layout.basis and self.continuous:
            scores = values_at(layout.basis, self._acting_weights, [observation])[0]
            return self._action(np.where(allowed, scores, -np.inf).argmax())
        row = self._row(observation)
        if row is None:  # never met, so all actions are alike
            return self._action(allowed.argmax())
        if mask is None or self.compiled:  # an environment's masks may change; a model's cannot
            allowed &= estimates.legal[row]
        if not allowed.any():
            raise InputError(f"no action is legal in state {brief(observation)}")
        scores = np.where(allowed, estimates.scores[row], -np.inf)
        usual = estimates.policy[row]
        return self._action(usual if scores[usual] == scores.max() else scores.argmax())

    def score(self, episodes: int = 100, *, seed: int | None = None) -> Score:
        """The greedy policy's mean undiscounted return on fresh episodes, with a 95% interval."""
        return score(self._driver, episodes, seed)

    def resume(
        self, episodes: int | None = None, *, steps: int | None = None, save: PathLike | None = None
    ) -> "Run":
        """The run that goes on for so many more episodes or steps. This one is left as it is."""
        from tdkit.experiments.training import resumed

        return resumed(self._driver, Budget(episodes, steps), save)

    def save(self, path: PathLike) -> None:
        """Write one file that `td.load` opens, and that holds all it takes to resume."""
        from tdkit.experiments.saving import save_run

        save_run(self._driver, path)

    def export(self, path: PathLike) -> None:
        """Write `table` as CSV, TSV or Parquet, going by the suffix."""
        from tdkit.io.writing import write_table

        write_table(self.table, path)

    @cached_property
    def _acting_weights(self) -> Floats:
        return self._driver.learning.weights(self._driver.trial.learner.values)

    def _row(self, observation: Any) -> int | None:
        row = self._rows.find(observation)
        if row is None and self.setup.model:
            self.setup.model.state_index(observation)  # refuses it by name
        return row

    @cached_property
    def _rows(self) -> Rows:
        if self.continuous:
            raise InputError(UNLISTED)
        if isinstance(self._driver, SteppedDriver) and self._driver.rows is not None:
            return self._driver.rows
        if isinstance(self.task, MDP) and self.task.state_labels is not None:
            return GrowingRows().recall(self.task.state_labels)
        return FixedRows(indexer(self._driver.n_states, "state"))

    def _action(self, action: Any) -> Any:
        if isinstance(self._driver, SteppedDriver):
            return self.setup.actions.member(int(action))
        return self.task.action_label(action) if isinstance(self.task, MDP) else int(action)

    def _curve(self, column: int) -> Floats:
        bins = self._driver.trial.history.bins[: -(-self.episodes // self.bin_size)]
        return np.asarray(bins[:, column] / bins[:, history.EPISODES])

"""Playing a learned policy on fresh episodes."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from tdkit import checks
from tdkit.engine.bootstraps import NextState
from tdkit.engine.chance import seed_words
from tdkit.engine.history import RETURN, History
from tdkit.engine.rules.frozen import Greedy, NoChange
from tdkit.engine.schedules import Constant
from tdkit.engine.storage import refill, variables
from tdkit.experiments.drivers import Driver
from tdkit.experiments.intervals import mean_interval
from tdkit.experiments.setup import Budget, checked_seed
from tdkit.methods import Layout, Method
from tdkit.progress import Progress

MOST_EPISODES = 10_000_000
_FRESH_RUN = 2**62  # a run number that no study reaches, so its episodes were never learned from


@dataclass(frozen=True)
class Score:
    """A mean return with its 95% interval."""

    mean: float
    low: float
    high: float
    episodes: int
    truncations: int

    def __float__(self) -> float:
        return self.mean

    def __repr__(self) -> str:
        cut = f", {self.truncations:,} truncated" if self.truncations else ""
        return (
            f"mean return {self.mean:.4g} (95% interval {self.low:.4g} to {self.high:.4g}; "
            f"{self.episodes:,} episodes{cut})"
        )


@dataclass(frozen=True, repr=False)
class _Playing(Method):
    """Another method's values, acted on greedily and never changed."""

    source: Any = None

    title = "Scoring"

    def checked(self, name: str, value: object) -> object:
        return value

    def learner(self, layout: Layout) -> Any:
        learner = self.source.learner(layout)
        explorer = learner.explorer if self.source.predicts else Greedy()
        return learner._replace(
            rule=NoChange(), bootstrap=NextState(), explorer=explorer, step_size=Constant(0.0)
        )


def score(learned: Driver, episodes: int, seed: int | None) -> Score:
    """Play the greedy policy or, after prediction, the policy that was evaluated."""
    episodes = checks.count("episodes", episodes, 1, MOST_EPISODES)
    seed = learned.setup.seed if seed is None else checked_seed(seed)
    layout = dataclasses.replace(learned.learning.layout, off_policy=False)
    setup = dataclasses.replace(
        learned.setup, method=_Playing(source=learned.setup.method), layout=layout
    )
    driver = learned.sibling(setup, lambda: History.empty(episodes))
    refill(driver.trial.learner.values, variables(learned.trial.learner.values))
    driver.trial.seed(seed_words(seed, _FRESH_RUN, 1)[0])
    with Progress(f"Scoring on {setup.task.name}") as progress:
        for share in driver.slices(Budget(episodes)):
            progress.advance(share)
    mean, low, high = map(float, mean_interval(driver.trial.history.bins[:, RETURN]))
    return Score(mean, low, high, episodes, driver.truncations)

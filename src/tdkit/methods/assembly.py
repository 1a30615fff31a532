"""Choosing the engine's parts for a method's settings."""

from typing import Any

import numpy as np

from tdkit.engine import explorers, schedules
from tdkit.engine.bootstraps import BestAction
from tdkit.engine.chance import Stream
from tdkit.engine.history import NEVER
from tdkit.engine.learner import Learner, new_clock
from tdkit.engine.legal import Legal
from tdkit.engine.rules.forward_view import ForwardView
from tdkit.engine.rules.monte_carlo import WholeEpisode
from tdkit.engine.rules.n_step import NStep, Window
from tdkit.engine.rules.one_step import OneStep
from tdkit.engine.rules.traces import Traces, TrueOnline
from tdkit.engine.storage import Floats, record
from tdkit.engine.tape import Tape
from tdkit.engine.values import RankedTable, Table
from tdkit.engine.weights import Offline, Plain, Traced
from tdkit.errors import InputError
from tdkit.methods.method import Exploring, Layout, Method
from tdkit.methods.schedules import Linear, PerVisit, Rate


class Assembly:
    """The parts of one learner, each made on request."""

    def __init__(self, method: Method, layout: Layout) -> None:
        self.method, self.layout = method, layout
        n_states, n_actions = layout.n_states, layout.n_actions
        if layout.legal is None:
            self.legal = Legal.everything(n_states, n_actions)
        else:
            self.legal = Legal.of(layout.legal)
        self.columns = Legal.everything(n_states, 1) if method.predicts else self.legal
        self.cells = len(self.columns.actions)

    def starting_values(self) -> Floats:
        return np.full((self.layout.n_states, self.columns.n_actions), self.layout.initial).ravel()

    def values(self, *, traced: bool = False, offline: bool = False) -> Any:
        start = self.starting_values()
        if offline:
            return Table.over(Offline.starting_at(start), self.columns)
        if traced:
            return Table.over(Traced.starting_at(start), self.columns)
        if self.method.predicts:
            return Table.over(Plain(start), self.columns)
        return RankedTable.over(start, self.columns)

    def explorer(self) -> Any:
        method, layout = self.method, self.layout
        if not isinstance(method, Exploring):
            target = self._policy(layout.policy)
            behaviour = self._policy(layout.behaviour) if layout.off_policy else target
            return explorers.Following(behaviour, target, layout.off_policy)
        if method.temperature is not None:
            return self.softmax(method.temperature)
        return explorers.EpsilonGreedy(_schedule(method.epsilon, layout.n_states))

    def softmax(self, temperature: Rate) -> explorers.Softmax:
        schedule = _schedule(temperature, self.layout.n_states)
        return explorers.Softmax(
            schedule, np.zeros(self.layout.n_actions), record(state=-1, total=0.0)
        )

    def learner(
        self,
        values: Any,
        rule: Any,
        bootstrap: Any,
        explorer: Any = None,
        alpha: Rate | None = None,
    ) -> Learner:
        return Learner(
            values,
            rule,
            bootstrap,
            self.explorer() if explorer is None else explorer,
            _schedule(alpha or self.method.alpha, self.cells),
            self.layout.gamma,
            self.legal,
            Stream.seeded(),
            new_clock(float(np.abs(self.layout.initial).max())),
        )

    def tape(self) -> Tape:
        return Tape.empty(self.layout.room)

    def bootstrapping(
        self, bootstrap: Any, n: int, lam: float, trace: str | None, offline: bool = False
    ) -> Learner:
        """A one-step, n-step or trace learner."""
        rule: Any = OneStep()
        if lam > 0 and trace == "dutch":
            if self.layout.off_policy:
                raise InputError(
                    "dutch traces are exact only on-policy: with behaviour=, use accumulating or "
                    "replacing traces"
                )
            rule = TrueOnline(lam, record(value=0.0))
        elif lam > 0:
            rule = Traces(lam, trace == "replacing")
        elif n > 1 and (self.layout.off_policy or isinstance(bootstrap, BestAction)):
            rule = ForwardView(n, 1.0, self.tape())
        elif n > 1:
            rule = NStep(n, Window.empty(self.layout.room))
        return self.learner(self.values(traced=lam > 0, offline=offline), rule, bootstrap)

    def lambda_return(self, lam: float) -> ForwardView:
        return ForwardView(NEVER, lam, self.tape())

    def whole_episode(self, first_visit: bool) -> WholeEpisode:
        off_policy = self.layout.off_policy
        seen, mean_weights = np.zeros(self.cells, np.bool_), np.ones(self.cells * off_policy)
        return WholeEpisode(first_visit, off_policy, self.tape(), seen, mean_weights)

    def _policy(self, probabilities: Floats | None) -> Any:
        if probabilities is None:
            return explorers.UniformPolicy(self.legal)
        return explorers.TablePolicy.of(probabilities)


def _schedule(rate: Rate | None, cells: int) -> schedules.Schedule:
    assert rate is not None, "the method's defaults were not resolved"
    if isinstance(rate, PerVisit):
        return schedules.ByVisit(rate.start, rate.delay, rate.power, np.zeros(cells))
    if isinstance(rate, Linear):
        return schedules.ByStep(rate.start, rate.end, float(rate.over), rate.geometric)
    return schedules.Constant(rate)

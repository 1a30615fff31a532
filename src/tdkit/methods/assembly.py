"""Choosing the engine's parts for a method's settings."""

from typing import Any

import numpy as np

from tdkit.engine import explorers, schedules
from tdkit.engine.bootstraps import BestAction
from tdkit.engine.chance import Stream
from tdkit.engine.encoders import Given
from tdkit.engine.free_steps import FreeSteps
from tdkit.engine.history import NEVER
from tdkit.engine.learner import Learner, new_clock
from tdkit.engine.legal import Legal
from tdkit.engine.linear import Linear as Features
from tdkit.engine.linear import Recent
from tdkit.engine.merged import Merged, Merging
from tdkit.engine.rules.forward_view import ForwardView
from tdkit.engine.rules.monte_carlo import WholeEpisode
from tdkit.engine.rules.n_step import NStep, Window
from tdkit.engine.rules.one_step import OneStep
from tdkit.engine.rules.planning import REPLAY_CAPACITY
from tdkit.engine.rules.traces import Traces, TrueOnline
from tdkit.engine.simulated import compiled_encoder
from tdkit.engine.storage import Floats, record
from tdkit.engine.tape import Tape
from tdkit.engine.values import HOPE, RankedTable, Table
from tdkit.engine.weights import Offline, Plain, Traced
from tdkit.errors import InputError
from tdkit.methods.method import Exploring, Layout, Method
from tdkit.methods.schedules import Linear, PerVisit, Rate

MOST_REPLAYED_FEATURES = 256  # about 6 GB once the memory is full


class Assembly:
    """The parts of one learner, each made on request."""

    def __init__(self, method: Method, layout: Layout, features: Any = None) -> None:
        """`features` are those of another learner, to be shared with it."""
        self.method, self.layout, self.basis = method, layout, layout.basis
        sizes = layout.n_states, layout.n_actions, layout.room
        self.graph = FreeSteps.empty(*sizes) if method.aids.merge_loops else None
        self.features = features or self._features()
        self.n_states = len(self.features.points) if layout.continuous else layout.n_states
        if layout.legal is None:
            self.legal = Legal.everything(self.n_states, layout.n_actions)
        else:
            self.legal = Legal.of(layout.legal)
        self.columns = Legal.everything(self.n_states, 1) if method.predicts else self.legal
        named = self.basis.size if self.basis and self.basis.continuous else self.n_states
        self.cells = named * self.columns.n_actions

    def _features(self) -> Any:
        basis, settings = self.basis, self.method.settings()
        if basis is None or basis.listed is not None:
            return basis and basis.listed
        assert basis.low is not None
        # A rule's memory is at most half of the room. Replay may need two rows for each step.
        rows, replays = 8, bool(settings.get("replay"))
        if replays:
            if basis.active > MOST_REPLAYED_FEATURES:
                raise InputError(
                    f"replay keeps every step's features, so at most {MOST_REPLAYED_FEATURES} "
                    f"may be active, not {basis.active:,}: use fewer, or lam in place of replay"
                )
            rows += 2 * min(self.layout.room, REPLAY_CAPACITY)
        elif self.method.waits or settings.get("n", 1) > 1:
            rows += self.layout.room // 2
        encoder = compiled_encoder(basis.given) if basis.compiles else basis.encoder
        dimensions = basis.size if isinstance(encoder, Given) else len(basis.low)
        return Recent.empty(rows, basis.active, dimensions, encoder, not replays)

    def starting_weights(self) -> Floats:
        initial, rows = self.layout.initial, self.basis.size if self.basis else self.n_states
        if self.basis and isinstance(initial, float):
            initial = self.basis.weights_for(initial)[:, None]
        if self.method.aids.curious:
            initial = initial + HOPE
        return np.full((rows, self.columns.n_actions), initial).ravel()

    def over(self, weights: Any) -> Any:
        if self.graph:
            return Merged.over(weights, self.columns, self.graph)
        if self.basis is None:
            return Table.over(weights, self.columns)
        return Features.over(weights, self.columns, self.features)

    def values(self, *, traced: bool = False, offline: bool = False) -> Any:
        start = self.starting_weights()
        if offline:
            return self.over(Offline.starting_at(start))
        if traced:
            return self.over(Traced.starting_at(start))
        if self.method.predicts or self.basis or self.graph:
            return self.over(Plain(start))
        return RankedTable.over(start, self.columns)

    def require_states(self, what: str) -> None:
        if self.layout.continuous:
            raise InputError(f"{what} needs states that come again, and continuous ones never do")

    def _by_state(self, rate: Rate | None) -> schedules.Schedule:
        if isinstance(rate, PerVisit):
            self.require_states("exploring by td.PerVisit")
        return _schedule(rate, self.n_states)

    def explorer(self) -> Any:
        method, layout = self.method, self.layout
        if not isinstance(method, Exploring):
            target = self._policy(layout.policy)
            behaviour = self._policy(layout.behaviour) if layout.off_policy else target
            return explorers.Following(behaviour, target, layout.off_policy)
        if method.temperature is not None:
            return self.softmax(method.temperature)
        return explorers.EpsilonGreedy(self._by_state(method.epsilon))

    def softmax(self, temperature: Rate) -> explorers.Softmax:
        schedule = self._by_state(temperature)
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
            Merging(rule, self.graph) if self.graph else rule,
            bootstrap,
            self.explorer() if explorer is None else explorer,
            _schedule(
                alpha or self.method.alpha or 1.0,
                self.cells,
                self.basis.step_scale if self.basis else 1.0,
            ),
            self.layout.gamma,
            self.legal,
            Stream.seeded(),
            new_clock(float(np.abs(self.layout.initial).max()) + HOPE),  # the most at the start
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
            if trace == "replacing" and self.basis and not self.basis.binary:
                raise InputError('replacing traces need features of 0 and 1: use trace="dutch"')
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
        if first_visit:
            self.require_states("first_visit")
        seen, mean_weights = np.zeros(self.cells, np.bool_), np.ones(self.cells * off_policy)
        return WholeEpisode(first_visit, off_policy, self.tape(), seen, mean_weights)

    def _policy(self, probabilities: Floats | None) -> Any:
        if probabilities is None:
            return explorers.UniformPolicy(self.legal)
        return explorers.TablePolicy.of(probabilities)


def _schedule(rate: Rate | None, cells: int, scale: float = 1.0) -> schedules.Schedule:
    assert rate is not None, "the method's defaults were not resolved"
    if isinstance(rate, PerVisit):
        return schedules.ByVisit(scale * rate.start, rate.delay, rate.power, np.zeros(cells))
    if isinstance(rate, Linear):
        return schedules.ByStep(
            scale * rate.start, scale * rate.end, float(rate.over), rate.geometric
        )
    return schedules.Constant(scale * rate)

"""Methods that learn how to act."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from tdkit.engine.bootstraps import BestAction, ExpectedAction, NextAction, NextState
from tdkit.engine.learner import Learner
from tdkit.engine.rules.actor_critic import ActorAndCritic
from tdkit.engine.rules.double import Double, Pair
from tdkit.engine.rules.one_step import OneStep
from tdkit.engine.rules.planning import Model, Planning, Replay
from tdkit.errors import InputError
from tdkit.methods.assembly import Assembly
from tdkit.methods.basis import Basis
from tdkit.methods.method import Aids, Exploring, Layout, Method, check_reach, trace_defaults
from tdkit.methods.prediction import TD
from tdkit.methods.schedules import PerVisit, Rate


@dataclass(frozen=True, repr=False)
class _Bootstrapping(Exploring):
    n: int = 1
    lam: float = 0.0
    trace: str | None = None

    bootstrap: ClassVar[Any]

    def check(self) -> None:
        super().check()
        check_reach(self.n, self.lam, self.trace)

    def defaults(self, layout: Layout) -> dict[str, Any]:
        return super().defaults(layout) | trace_defaults(
            self.lam, self.trace, "replacing", self.usual_alpha
        )

    def learner(self, layout: Layout) -> Learner:
        return Assembly(self, layout).bootstrapping(self.bootstrap, self.n, self.lam, self.trace)


@dataclass(frozen=True, repr=False)
class _Maximising(Exploring):
    """A method that bootstraps from the best next action, with two aids for a table.

    Both are on unless `alpha` is given: whoever sets the step size gets the textbook's rule.
    """

    curious: bool | None = field(default=None, kw_only=True)
    merge_loops: bool | None = field(default=None, kw_only=True)

    @property
    def aids(self) -> Aids:
        return Aids(bool(self.curious), bool(self.merge_loops))

    def resolved(self, layout: Layout) -> Method:
        def settled(given: bool | None, possible: bool, needed: bool = True) -> bool | None:
            if not possible:
                return None
            return True if given is None and self.alpha is None and needed else given

        table = layout.basis is None
        aided = dataclasses.replace(
            self,
            curious=settled(self.curious, table),
            merge_loops=settled(self.merge_loops, table and layout.gamma == 1, layout.free_cycles),
        )
        return Method.resolved(aided, layout)


@dataclass(frozen=True, repr=False)
class _OnPolicy(_Bootstrapping):
    # Its targets move as its policy does, so its steps must not shrink as fast as an average's.
    usual_alpha: ClassVar[PerVisit] = PerVisit(0.5, delay=4)
    usual_epsilon: ClassVar[Rate] = 0.1  # the cost of exploring is part of what it learns


@dataclass(frozen=True, repr=False)
class Sarsa(_OnPolicy):
    """On-policy control, in one step, `n` steps or with traces (`lam`; "replacing" by default).

        Q(S, A) += alpha (R + gamma Q(S', A') - Q(S, A))

    >>> Sarsa(alpha=0.5, epsilon=0.1)
    Sarsa(alpha=0.5, epsilon=0.1)
    """

    name: ClassVar[str] = "sarsa"
    title: ClassVar[str] = "SARSA"
    bootstrap: ClassVar[Any] = NextAction()


@dataclass(frozen=True, repr=False)
class ExpectedSarsa(_OnPolicy):
    """SARSA without the noise of the next action's draw.

        Q(S, A) += alpha (R + gamma sum_a pi(a | S') Q(S', a) - Q(S, A))

    >>> ExpectedSarsa(alpha=1, n=4)
    ExpectedSarsa(alpha=1.0, n=4)
    """

    name: ClassVar[str] = "expected-sarsa"
    title: ClassVar[str] = "Expected SARSA"
    bootstrap: ClassVar[Any] = ExpectedAction()


@dataclass(frozen=True, repr=False)
class QLearning(_Maximising, _Bootstrapping):
    """Off-policy control: it learns the best policy's values while it explores.

        Q(S, A) += alpha (R + gamma max_a Q(S', a) - Q(S, A))

    `lam` gives Watkins's Q(lambda), and `n` gives tree backup. `replay` learns again from that
    many of the latest million steps after each real one. Unless `alpha` is given, it is `curious`
    (it heads for untried actions until it finds a reward) and, at gamma = 1, will `merge_loops`
    (value each loop that costs nothing by its best exit).

    >>> QLearning(lam=0.9)
    QLearning(lam=0.9)
    """

    replay: int = 0

    name: ClassVar[str] = "q-learning"
    title: ClassVar[str] = "Q-learning"
    bootstrap: ClassVar[Any] = BestAction()

    def check(self) -> None:
        super().check()
        if self.replay and (self.n > 1 or self.lam > 0 or self.trace):
            raise InputError("replay draws single steps, so it cannot go with n, lam or trace")

    def learner(self, layout: Layout) -> Learner:
        if not self.replay:
            return super().learner(layout)
        parts = Assembly(self, layout)
        rule = Planning(self.replay, Replay.empty(layout.room), OneStep())
        return parts.learner(parts.values(), rule, BestAction())


@dataclass(frozen=True, repr=False)
class DoubleQLearning(_Maximising):
    """Two tables, one to choose the next action and one to value it. It acts on their mean.

        Q1(S, A) += alpha (R + gamma Q2(S', argmax_a Q1(S', a)) - Q1(S, A))

    >>> DoubleQLearning(alpha=0.1)
    DoubleQLearning(alpha=0.1)
    """

    name: ClassVar[str] = "double-q-learning"
    title: ClassVar[str] = "Double Q-learning"
    usual_alpha: ClassVar[PerVisit] = PerVisit(0.5)  # it has early underestimates to forget

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        pair = parts.over(Pair(np.repeat(parts.starting_weights(), 2)))
        return parts.learner(pair, Double(), BestAction())


@dataclass(frozen=True, repr=False)
class MonteCarloControl(Exploring):
    """On-policy control from whole returns.

        Q(S, A) += alpha (G - Q(S, A))

    >>> MonteCarloControl(epsilon=0.1)
    MonteCarloControl(epsilon=0.1)
    """

    first_visit: bool = False

    name: ClassVar[str] = "monte-carlo-control"
    title: ClassVar[str] = "Monte Carlo control"
    usual_alpha: ClassVar[PerVisit] = PerVisit(0.5)
    usual_epsilon: ClassVar[Rate] = PerVisit(0.5, delay=1000, start=0.5)
    needs_ends: ClassVar[bool] = True

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        return parts.learner(
            parts.values(), parts.whole_episode(self.first_visit), ExpectedAction()
        )


@dataclass(frozen=True, repr=False)
class DynaQ(_Maximising):
    """Q-learning on each real step, and on `planning` more from a model learned so far.

    >>> DynaQ(planning=50)
    DynaQ(planning=50)
    """

    planning: int = 10

    name: ClassVar[str] = "dyna-q"
    title: ClassVar[str] = "Dyna-Q"

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        parts.require_states("Dyna-Q's model")
        model = Model.empty(layout.n_states, layout.n_actions, layout.room)
        return parts.learner(
            parts.values(), Planning(self.planning, model, OneStep()), BestAction()
        )


@dataclass(frozen=True, repr=False)
class ActorCritic(Method):
    """A softmax policy over preferences h, taught by a TD(lambda) critic's error.

        V(S) += alpha delta;  h(S, .) += actor_alpha delta grad ln pi(A | S)

    Left unset, `actor_alpha` is 0.1 divided by the largest reward seen.

    >>> ActorCritic(lam=0.5)
    ActorCritic(lam=0.5)
    """

    actor_alpha: Rate | None = None
    lam: float = 0.0

    name: ClassVar[str] = "actor-critic"
    title: ClassVar[str] = "Actor-critic"
    learns_q: ClassVar[bool] = False

    def defaults(self, layout: Layout) -> dict[str, Any]:
        return {"alpha": round(0.1 * max(1 - self.lam, 0.02), 12)}

    def linear_defaults(
        self, layout: Layout, basis: Basis, usual: dict[str, Any]
    ) -> dict[str, Any]:
        return {"alpha": min(usual["alpha"] / (basis.square * basis.step_scale), 2)}

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, dataclasses.replace(layout, initial=0.0))
        judge = Assembly(TD(self.alpha), layout, parts.features)
        critic = judge.bootstrapping(NextState(), 1, self.lam, "accumulating")
        rule = ActorAndCritic(critic, self.lam, self.actor_alpha is None)
        actor = parts.learner(
            parts.values(traced=True),
            rule,
            NextState(),
            parts.softmax(1.0),
            self.actor_alpha or 0.1,
        )
        actor.clock["scale"] = critic.clock["scale"]
        return actor

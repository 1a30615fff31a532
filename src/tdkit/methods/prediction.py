"""Methods that learn the state values of a given policy."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tdkit.engine.bootstraps import NextState
from tdkit.engine.learner import Learner
from tdkit.methods.assembly import Assembly
from tdkit.methods.method import Layout, Method, check_reach, trace_defaults
from tdkit.methods.schedules import PerVisit


@dataclass(frozen=True, repr=False)
class Prediction(Method):
    predicts: ClassVar[bool] = True
    learns_q: ClassVar[bool] = False


@dataclass(frozen=True, repr=False)
class TD(Prediction):
    """TD(0), n-step TD (`n`) or TD(lambda) (`lam`).

        V(S) += alpha (R + gamma V(S') - V(S))

    `trace` is "accumulating" (the default), "replacing" or "dutch" (true online). `offline` sums
    an episode's updates and applies them at its end.

    >>> TD(alpha=0.1, lam=0.8)
    TD(alpha=0.1, lam=0.8)
    """

    n: int = 1
    lam: float = 0.0
    trace: str | None = None
    offline: bool = False

    name: ClassVar[str] = "td"
    title: ClassVar[str] = "TD"

    @property
    def waits(self) -> bool:
        return self.offline

    def check(self) -> None:
        check_reach(self.n, self.lam, self.trace)

    def defaults(self, layout: Layout) -> dict[str, Any]:
        traces = trace_defaults(self.lam, self.trace, "accumulating", self.usual_alpha)
        usual = super().defaults(layout) | traces
        return usual | _cautious(usual["alpha"], layout, 2 if self.lam else self.n, self.offline)

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        return parts.bootstrapping(NextState(), self.n, self.lam, self.trace, self.offline)


@dataclass(frozen=True, repr=False)
class MonteCarlo(Prediction):
    """Each state's value moves towards the returns that followed it. By default, to their mean.

        V(S) += alpha (G - V(S))

    >>> MonteCarlo(first_visit=True)
    MonteCarlo(first_visit=True)
    """

    first_visit: bool = False

    name: ClassVar[str] = "monte-carlo"
    title: ClassVar[str] = "Monte Carlo"
    needs_ends: ClassVar[bool] = True
    usual_alpha: ClassVar[PerVisit] = PerVisit()

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        return parts.learner(parts.values(), parts.whole_episode(self.first_visit), NextState())


@dataclass(frozen=True, repr=False)
class LambdaReturn(Prediction):
    """The forward view of TD(lambda), applied when an episode ends.

        G = R + gamma ((1 - lam) V(S') + lam G');  V(S) += alpha (G - V(S))

    It sweeps the episode in order, taking each G from the values as they change. With `offline`
    it takes them all from the values as they were, and then equals offline `TD(lam=)`.

    >>> LambdaReturn(alpha=0.4, lam=0.8)
    LambdaReturn(alpha=0.4, lam=0.8)
    """

    lam: float = 0.0
    offline: bool = False

    name: ClassVar[str] = "lambda-return"
    title: ClassVar[str] = "Lambda-return"

    @property
    def waits(self) -> bool:
        return True

    def defaults(self, layout: Layout) -> dict[str, Any]:
        return _cautious(self.usual_alpha, layout, 2 if self.lam else 1, self.offline)

    def learner(self, layout: Layout) -> Learner:
        parts = Assembly(self, layout)
        values = parts.values(offline=self.offline)
        return parts.learner(values, parts.lambda_return(self.lam), NextState())


def _cautious(alpha: PerVisit, layout: Layout, ratios: int, offline: bool) -> dict[str, Any]:
    """Smaller first steps where they are magnified, held for longer so that later ones are not.

    Offline, the steps of an episode's visits add up. Off-policy, a step is multiplied by several
    importance `ratios`.
    """
    if offline:
        alpha = PerVisit(delay=1000, start=0.01)
    growth = min(layout.largest_ratio ** min(ratios, 8), 1e4)
    return {"alpha": PerVisit(delay=alpha.delay * growth, start=alpha.start / growth)}

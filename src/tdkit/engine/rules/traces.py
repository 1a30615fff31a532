"""The backward view: eligibility traces (Sutton and Barto, chapter 12).

A trace z here includes the step size, so that each visit keeps the alpha that it had when it
happened. With a constant alpha this is the book's rule exactly.
"""

from typing import NamedTuple

from tdkit.compiler import inline
from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Record


@inline
def decay(learner: Learner, step: Step, lam: float) -> None:
    """z = rho gamma lambda z, or 0 if Q-learning's action was not greedy (Watkins's cut)."""
    followed = learner.bootstrap.follows(learner, step) > 0.0
    learner.values.weights.decay(step.ratio * learner.gamma * lam if followed else 0.0)


@rule
class Traces(NamedTuple):
    """TD(lambda): z += alpha rho x (accumulating) or z = alpha rho (replacing); w += delta z."""

    lam: float
    replacing: bool

    def update(self, learner: Learner, step: Step) -> float:
        delta = learner.td_error(step)
        alpha = learner.alpha(step.state, step.action)
        decay(learner, step, self.lam)
        if self.replacing:
            learner.values.replace(step.state, step.action, alpha * step.ratio)
        else:
            learner.values.mark(step.state, step.action, alpha * step.ratio)
        learner.values.weights.credit(delta)
        return delta


@rule
class TrueOnline(NamedTuple):
    """True online TD(lambda), with dutch traces.

    z += alpha (1 - z . x) x
    w += (delta + V - V_old) z - alpha (V - V_old) x
    """

    lam: float
    last: Record  # V_old: the value that the step before bootstrapped from

    def update(self, learner: Learner, step: Step) -> float:
        values, state, action = learner.values, step.state, step.action
        delta = learner.td_error(step)
        shift = values.get(state, action) - self.last.value
        self.last.value = learner.next_value(step)
        alpha = learner.alpha(state, action)
        decay(learner, step, self.lam)
        values.mark(state, action, alpha * (1.0 - values.trace(state, action)))
        values.weights.credit(delta + shift)
        values.add(state, action, -alpha * shift)
        return delta

    def finish(self, learner: Learner) -> None:
        self.last.value = 0.0

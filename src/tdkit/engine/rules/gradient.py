"""Gradient TD: TDC, and GTD(lambda) with traces (Sutton and Barto, sections 11.7 and 12.11)."""

from typing import NamedTuple

from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.rules.traces import Traces
from tdkit.engine.storage import Record
from tdkit.engine.values import Values


@rule
class Corrected(NamedTuple):
    """TD(lambda), with a correction that makes it follow the gradient of an error.

    w += alpha delta z - alpha gamma (1 - lambda) (z . v) x'
    v += beta delta z - beta rho (v . x) x
    """

    td: Traces
    helper: Values  # v, whose traces are z itself
    beta: float
    dots: Record  # z . v and z . z, kept up to date since a sum over all of z would be slow

    def update(self, learner: Learner, step: Step) -> float:
        helper, dots, state = self.helper, self.dots, step.state
        alpha = learner.step_size.at(learner.values.cell(state, 0), learner.clock.steps)
        delta = self.td.update(learner, step)

        decay = step.ratio * learner.gamma * self.td.lam
        helper.weights.decay(decay)
        guess, before = helper.get(state, 0), helper.trace(state, 0)
        helper.mark(state, 0, step.ratio)
        after = helper.trace(state, 0)
        dots.zv = decay * dots.zv + step.ratio * guess
        dots.zz = decay * decay * dots.zz + step.ratio * (before + after)

        if not step.terminated:
            correction = alpha * learner.gamma * (1.0 - self.td.lam) * dots.zv
            learner.values.add(step.next_state, 0, -correction)
        helper.weights.credit(self.beta * delta)
        helper.add(state, 0, -self.beta * step.ratio * guess)
        dots.zv += self.beta * (delta * dots.zz - step.ratio * guess * after)
        return float(delta)

    def finish(self, learner: Learner) -> None:
        self.helper.weights.finish()
        self.dots.zv = self.dots.zz = 0.0

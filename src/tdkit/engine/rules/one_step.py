"""TD(0), SARSA, Expected SARSA and Q-learning (Sutton and Barto, chapter 6)."""

from typing import NamedTuple

from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule


@rule
class OneStep(NamedTuple):
    """V(S) += alpha rho delta."""

    def update(self, learner: Learner, step: Step) -> float:
        delta = learner.td_error(step)
        alpha = learner.alpha(step.state, step.action)
        learner.values.add(step.state, step.action, alpha * step.ratio * delta)
        return delta

"""What the next state is taken to be worth. This is all that sets the classic methods apart."""

from typing import Any, NamedTuple

from tdkit.compiler import part
from tdkit.engine.explorers import greedy_probability
from tdkit.engine.learner import Learner, Step


def bootstrap(cls: Any) -> Any:
    """Make a part of a class with `worth`, and give it the usual answers to the rest."""

    def looks_ahead(self: Any) -> bool:
        """Whether the next action must be chosen before the update."""
        return False

    def follows(self: Any, learner: Learner, step: Step) -> float:
        """How much of what came after `step` may be credited to the steps before it."""
        return 1.0

    return part(cls, defaults=[looks_ahead, follows])


@bootstrap
class NextState(NamedTuple):
    """TD: V(S')."""

    def worth(self, learner: Learner, step: Step) -> float:
        return float(learner.values.get(step.next_state, 0))


@bootstrap
class NextAction(NamedTuple):
    """SARSA: Q(S', A')."""

    def worth(self, learner: Learner, step: Step) -> float:
        return float(learner.values.get(step.next_state, step.next_action))

    def looks_ahead(self) -> bool:
        return True


@bootstrap
class ExpectedAction(NamedTuple):
    """Expected SARSA: the sum over a of pi(a | S') Q(S', a)."""

    def worth(self, learner: Learner, step: Step) -> float:
        return float(
            learner.explorer.expected(learner.values, step.next_state, learner.clock.steps)
        )


@bootstrap
class BestAction(NamedTuple):
    """Q-learning: the greatest Q(S', a)."""

    def worth(self, learner: Learner, step: Step) -> float:
        return float(learner.values.best(step.next_state))

    def follows(self, learner: Learner, step: Step) -> float:
        return greedy_probability(learner.values, step.state, step.action)

"""Actor-critic with eligibility traces (Sutton and Barto, section 13.5)."""

from typing import NamedTuple

from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import unsigned


@rule
class ActorAndCritic(NamedTuple):
    """The critic learns V by TD(lambda). The learner's own values are the softmax preferences h.

        z = gamma lambda z + alpha grad ln pi(A | S);  h += delta z

    The book also scales the actor's step by gamma^t. That is left out, as is usual: it would
    only slow the learning of states that are far from the start.
    """

    critic: Learner
    lam: float
    relative: bool  # measure delta against the largest reward, so that any units will do

    def update(self, learner: Learner, step: Step) -> float:
        critic, state = self.critic, step.state
        delta = critic.learn(state, 0, step.reward, step.next_state, 0, step.terminated)
        preferences, softmax = learner.values, learner.explorer
        total = softmax.chosen.total
        if softmax.chosen.state != state:  # the action was not this actor's latest choice
            total = softmax.weigh(preferences, state, learner.clock.steps)
        softmax.chosen.state = -1
        unit = critic.clock.largest_reward if self.relative else 1.0
        error, alpha = delta / unit if unit else 0.0, learner.alpha(state, 0)
        if self.lam:
            preferences.weights.decay(learner.gamma * self.lam)
        for action in range(preferences.legal.n_actions):
            gradient = (action == step.action) - softmax.odds[unsigned(action)] / total
            if self.lam:
                preferences.mark(state, action, alpha * gradient)
            else:
                preferences.add(state, action, alpha * gradient * error)
        if self.lam:
            preferences.weights.credit(error)
        return delta

    def finish(self, learner: Learner) -> None:
        self.critic.finish()
        learner.explorer.chosen.state = -1  # a row of features may now go to another point

    def has_run_away(self, learner: Learner) -> bool:
        return bool(self.critic.rule.has_run_away(self.critic))

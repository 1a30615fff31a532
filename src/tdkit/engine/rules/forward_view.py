"""Returns written as weighted sums of TD errors, all taken from the present values.

    G_t - V(S_t) = sum over k >= t of (gamma lambda)^(k-t) c_(t+1) ... c_k rho_t ... rho_k delta_k

With no bound on k this is the lambda-return (Sutton and Barto, section 12.1). With n terms and
lambda = 1 it is tree backup when c is the greedy policy's probability (7.5), and per-decision
importance sampling with control variates when rho is the ratio of two policies (7.4).
"""

from typing import NamedTuple

from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.tape import Tape

NEGLIGIBLE_WEIGHT = 1e-15


@rule
class ForwardView(NamedTuple):
    """V(S_t) += alpha (G_t - V(S_t)), after n steps or at the episode's end, oldest first."""

    n: int
    lam: float
    tape: Tape

    def update(self, learner: Learner, step: Step) -> float:
        delta = learner.td_error(step)
        self.tape.push(step, learner.alpha(step.state, step.action))
        if self.tape.size() == self.n:
            self.update_oldest(learner)
        return delta

    def finish(self, learner: Learner) -> None:
        while self.tape.size():
            self.update_oldest(learner)

    def update_oldest(self, learner: Learner) -> None:
        oldest = self.tape.step(0)
        weight = oldest.ratio
        error = weight * learner.td_error(oldest)
        for k in range(1, self.tape.size()):
            step = self.tape.step(k)
            weight *= (
                learner.gamma * self.lam * step.ratio * learner.bootstrap.follows(learner, step)
            )
            if weight < NEGLIGIBLE_WEIGHT:
                break
            error += weight * learner.td_error(step)
        learner.values.add(
            oldest.state, oldest.action, self.tape.entries[self.tape.at(0)].alpha * error
        )
        self.tape.pop()

    def is_full(self) -> bool:
        return self.tape.is_full()

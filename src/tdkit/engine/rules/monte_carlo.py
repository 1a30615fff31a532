"""Monte Carlo prediction and control (Sutton and Barto, chapter 5)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Floats
from tdkit.engine.tape import Tape


@rule
class WholeEpisode(NamedTuple):
    """V(S_t) += alpha (G_t - V(S_t)) in time order, once the episode has ended.

    A truncated episode's return ends with the value of the state where it was cut. Off-policy, a
    return counts for W / mean(W), where W is the product of its ratios. With alpha = 1 / visits
    that is weighted importance sampling, and no step ever overshoots its return.
    """

    first_visit: bool
    off_policy: bool
    tape: Tape
    seen: NDArray[np.bool_]  # in this episode, by cell
    mean_weights: Floats  # by cell

    def update(self, learner: Learner, step: Step) -> float:
        alpha = 0.0
        cell = learner.values.cell(step.state, step.action)
        if not (self.first_visit and self.seen[cell]):
            alpha = learner.alpha(step.state, step.action)
            self.seen[cell] = True
        self.tape.push(step, alpha)
        return learner.td_error(step)

    def finish(self, learner: Learner) -> None:
        tape, values = self.tape, learner.values
        if tape.size() == 0:
            return
        total, weight = learner.next_value(tape.step(tape.size() - 1)), 1.0
        for k in range(tape.size() - 1, -1, -1):
            entry = tape.entries[tape.at(k)]
            total, weight = entry.reward + learner.gamma * total, entry.ratio * weight
            entry.total, entry.weight = total, weight
        for k in range(tape.size()):
            entry, step = tape.entries[tape.at(k)], tape.step(k)
            alpha, cell = entry.alpha, values.cell(step.state, step.action)
            self.seen[cell] = False
            if self.off_policy:
                self.mean_weights[cell] += alpha * (entry.weight - self.mean_weights[cell])
                alpha *= entry.weight / self.mean_weights[cell] if self.mean_weights[cell] else 0.0
            error = entry.total - values.get(step.state, step.action)
            values.add(step.state, step.action, alpha * error)
        tape.clear()

    def is_full(self) -> bool:
        return self.tape.is_full()

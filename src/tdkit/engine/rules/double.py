"""Double Q-learning (Sutton and Barto, section 6.7)."""

from typing import NamedTuple

from tdkit.engine.chance import happens
from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule


@rule
class Double(NamedTuple):
    """Q1(S, A) += alpha (R + gamma Q2(S', argmax Q1(S', .)) - Q1(S, A)), or the reverse."""

    def update(self, learner: Learner, step: Step) -> float:
        word, pair = learner.stream.word(), learner.values
        heads = happens(word, 0.5)
        chooser, judge = (pair.first, pair.second) if heads else (pair.second, pair.first)
        target = step.reward
        if not step.terminated:
            target += learner.gamma * judge.get(
                step.next_state, chooser.greedy(step.next_state, word)
            )
        delta: float = target - chooser.get(step.state, step.action)
        chooser.add(step.state, step.action, learner.alpha(step.state, step.action) * delta)
        return delta

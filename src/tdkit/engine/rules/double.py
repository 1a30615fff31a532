"""Double Q-learning (Sutton and Barto, section 6.7)."""

from typing import NamedTuple

from tdkit.compiler import part
from tdkit.engine.chance import happens
from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Floats, unsigned


@rule
class Double(NamedTuple):
    """Q1(S, A) += alpha (R + gamma Q2(S', argmax Q1(S', .)) - Q1(S, A)), or the reverse."""

    def update(self, learner: Learner, step: Step) -> float:
        word, values = learner.stream.word(), learner.values
        coin = int(happens(word, 0.5))
        q1 = values.using(Half(values.weights.both, coin))
        q2 = values.using(Half(values.weights.both, 1 - coin))
        target = step.reward
        if not step.terminated:
            target += learner.gamma * q2.get(step.next_state, q1.greedy(step.next_state, word))
        delta: float = target - q1.get(step.state, step.action)
        q1.add(step.state, step.action, learner.alpha(step.state, step.action) * delta)
        return delta


@part
class Half(NamedTuple):
    """One set of a pair. It is picked by arithmetic, as a branch on a coin cannot be foreseen."""

    both: Floats
    coin: int

    def get(self, i: int) -> float:
        return float(self.both[unsigned(2 * i + self.coin)])

    def add(self, i: int, amount: float) -> None:
        self.both[unsigned(2 * i + self.coin)] += amount


@part
class Pair(NamedTuple):
    """Two sets of weights, interleaved, which read as their mean."""

    both: Floats

    def get(self, i: int) -> float:
        return 0.5 * (Half(self.both, 0).get(i) + Half(self.both, 1).get(i))

    def add(self, i: int, amount: float) -> None:
        Half(self.both, 0).add(i, amount)
        Half(self.both, 1).add(i, amount)

    def finish(self) -> None:
        pass

"""Double Q-learning (Sutton and Barto, section 6.7)."""

from typing import NamedTuple, Self

import numpy as np

from tdkit.engine.chance import happens
from tdkit.engine.learner import Learner, Step
from tdkit.engine.legal import Legal
from tdkit.engine.rules import rule
from tdkit.engine.storage import Floats, Indices, unsigned
from tdkit.engine.values import searchable


@rule
class Double(NamedTuple):
    """Q1(S, A) += alpha (R + gamma Q2(S', argmax Q1(S', .)) - Q1(S, A)), or the reverse."""

    def update(self, learner: Learner, step: Step) -> float:
        word, pair = learner.stream.word(), learner.values
        coin = int(happens(word, 0.5))
        q1, q2 = pair.side(coin), pair.side(1 - coin)
        target = step.reward
        if not step.terminated:
            target += learner.gamma * q2.get(step.next_state, q1.greedy(step.next_state, word))
        delta: float = target - q1.get(step.state, step.action)
        q1.add(step.state, step.action, learner.alpha(step.state, step.action) * delta)
        return delta


@searchable
class Side(NamedTuple):
    """One table of a pair. It is picked by arithmetic, as a branch on a coin cannot be foreseen."""

    both: Floats
    legal: Legal
    tied: Indices
    guesses: Indices
    coin: int

    def place(self, state: int, action: int) -> int:
        return unsigned(2 * (state * self.legal.n_actions + action) + self.coin)  # type: ignore[no-any-return]

    def get(self, state: int, action: int) -> float:
        return float(self.both[self.place(state, action)])

    def add(self, state: int, action: int, amount: float) -> None:
        self.both[self.place(state, action)] += amount


@searchable
class Pair(NamedTuple):
    """Two tables, interleaved, which act as their mean."""

    both: Floats
    legal: Legal
    tied: Indices
    guesses: Indices

    @classmethod
    def starting_at(cls, q: Floats, legal: Legal) -> Self:
        tied, guesses = np.zeros(legal.n_actions, np.int32), np.zeros_like(legal.counts)
        return cls(np.repeat(q, 2), legal, tied, guesses)

    def side(self, coin: int) -> Side:
        return Side(self.both, self.legal, self.tied, self.guesses, coin)

    def cell(self, state: int, action: int) -> int:
        return state * self.legal.n_actions + action

    def get(self, state: int, action: int) -> float:
        return 0.5 * (self.side(0).get(state, action) + self.side(1).get(state, action))

    def finish(self) -> None:
        pass

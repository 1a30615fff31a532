"""How actions are chosen while learning.

An explorer can `choose` an action with one random word, and give each action's `probability`.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from tdkit.compiler import inline, part
from tdkit.engine.chance import Lotteries, happens
from tdkit.engine.legal import Legal
from tdkit.engine.schedules import Schedule
from tdkit.engine.storage import Floats, Record, constant, signed, unsigned
from tdkit.engine.values import Values, legal_value


@inline
def greedy_probability(values: Values, state: int, action: int) -> float:
    """The chance of `action` under the greedy policy, which shares ties equally."""
    return 1.0 / values.ties(state) if values.get(state, action) == values.best(state) else 0.0


@part
class EpsilonGreedy(NamedTuple):
    """Any legal action with probability epsilon, and otherwise a best one."""

    epsilon: Schedule

    def choose(self, values: Values, state: int, steps: int, word: np.uint64) -> int:
        if happens(word, self.epsilon.at(state, steps)):
            return int(values.legal.draw(state, word))
        return int(values.greedy(state, word))

    def probability(self, values: Values, state: int, steps: int, action: int) -> float:
        epsilon = self.epsilon.at(state, steps)
        exploring = epsilon / values.legal.size(state)
        return float(exploring + (1.0 - epsilon) * greedy_probability(values, state, action))

    def expected(self, values: Values, state: int, steps: int) -> float:
        epsilon, total = self.epsilon.at(state, steps), 0.0
        for k in range(values.legal.size(state)):
            total += values.get(state, values.legal.action(state, k))
        mean = total / values.legal.size(state)
        return float(epsilon * mean + (1.0 - epsilon) * values.best(state))

    def account(self, state: int, action: int) -> tuple[int, float]:
        """Count a step, and give the column that it teaches and its importance ratio."""
        self.epsilon.visit(state)
        return action, 1.0

    def allows(self, state: int, action: int) -> bool:
        return True


@part
class Softmax(NamedTuple):
    """Each legal action with probability proportional to exp(value / temperature)."""

    temperature: Schedule
    odds: Floats  # of the state that was last weighed
    chosen: Record  # the `state` of the last choice and its `total` odds, while `odds` are its own

    def weigh(self, values: Values, state: int, steps: int) -> float:
        """Fill in the odds of each action, and return their sum."""
        best, coldness, total = values.best(state), 1.0 / self.temperature.at(state, steps), 0.0
        self.chosen.state = -1
        for action in range(values.legal.n_actions):
            shortfall = legal_value(values, state, action) - best
            self.odds[unsigned(action)] = math.exp(shortfall * coldness)
            total += self.odds[unsigned(action)]
        return total

    def choose(self, values: Values, state: int, steps: int, word: np.uint64) -> int:
        total = self.weigh(values, state, steps)
        self.chosen.state, self.chosen.total = state, total
        point = signed(word >> unsigned(11)) * 2.0**-53 * total
        chosen, below = 0, 0.0
        for action in range(values.legal.n_actions - 1):
            below += self.odds[unsigned(action)]
            chosen += below <= point
        return chosen

    def probability(self, values: Values, state: int, steps: int, action: int) -> float:
        total = self.weigh(values, state, steps)
        return float(self.odds[action] / total)

    def expected(self, values: Values, state: int, steps: int) -> float:
        total, weighted = self.weigh(values, state, steps), 0.0
        for action in range(values.legal.n_actions):
            weighted += self.odds[unsigned(action)] * values.get(state, action)
        return weighted / total

    def account(self, state: int, action: int) -> tuple[int, float]:
        self.temperature.visit(state)
        return action, 1.0

    def allows(self, state: int, action: int) -> bool:
        return True


@part
class UniformPolicy(NamedTuple):
    legal: Legal

    def sample(self, state: int, word: np.uint64) -> int:
        return self.legal.draw(state, word)

    def chance(self, state: int, action: int) -> float:
        return 1.0 / self.legal.size(state)


@part
class TablePolicy(NamedTuple):
    probabilities: Floats
    lotteries: Lotteries

    @classmethod
    def of(cls, probabilities: Floats) -> Self:
        offsets = np.arange(len(probabilities) + 1) * probabilities.shape[1]
        return cls(constant(probabilities), Lotteries.over(offsets, probabilities.ravel()))

    def sample(self, state: int, word: np.uint64) -> int:
        return int(self.lotteries.draw(state, word) - state * self.probabilities.shape[1])

    def chance(self, state: int, action: int) -> float:
        return float(self.probabilities[unsigned(state), unsigned(action)])


@part
class Following(NamedTuple):
    """For prediction: act by `behaviour`, and learn the state values of `target`."""

    behaviour: Any
    target: Any
    off_policy: bool

    def choose(self, values: Values, state: int, steps: int, word: np.uint64) -> int:
        return int(self.behaviour.sample(state, word))

    def probability(self, values: Values, state: int, steps: int, action: int) -> float:
        return float(self.behaviour.chance(state, action))

    def account(self, state: int, action: int) -> tuple[int, float]:
        if self.off_policy:
            return 0, self.target.chance(state, action) / self.behaviour.chance(state, action)
        return 0, 1.0

    def allows(self, state: int, action: int) -> bool:
        """An action that the behaviour never takes has no importance ratio."""
        return not self.off_policy or self.behaviour.chance(state, action) > 0.0

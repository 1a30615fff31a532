"""n-step TD, SARSA and Expected SARSA (Sutton and Barto, sections 7.1 and 7.2)."""

from typing import NamedTuple, Self

from tdkit.compiler import part
from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Record, record, signed
from tdkit.engine.tape import Tape


@part
class Window(NamedTuple):
    """A tape that knows the discounted sum of its rewards, at a cost that is the same for any n.

    Subtracting the oldest reward would magnify rounding errors by 1 / gamma each step. So the
    older entries each hold their sum up to a split, and the newer ones share one running sum.
    """

    tape: Tape
    split: Record

    @classmethod
    def empty(cls, room: int) -> Self:
        return cls(Tape.empty(room), record(older=0, total=0.0, weight=1.0))

    def append(self, step: Step, alpha: float, gamma: float) -> None:
        self.tape.push(step, alpha)
        self.split.total += self.split.weight * step.reward
        self.split.weight *= gamma

    def take(self, gamma: float) -> tuple[float, float]:
        """Remove the oldest of k entries. Give R_1 + ... + gamma^(k-1) R_k, and gamma^k."""
        split = self.split
        if split.older == 0:
            total, weight = 0.0, 1.0
            for k in range(self.tape.size() - 1, -1, -1):
                entry = self.tape.entries[self.tape.at(k)]
                total, weight = entry.reward + gamma * total, gamma * weight
                entry.total, entry.weight = total, weight
            split.older, split.total, split.weight = self.tape.size(), 0.0, 1.0
        oldest = self.tape.entries[self.tape.at(0)]
        self.tape.pop()
        split.older -= 1
        return oldest.total + oldest.weight * split.total, oldest.weight * split.weight


@rule
class NStep(NamedTuple):
    """G = R_1 + gamma R_2 + ... + gamma^n V(S_n); V(S_0) += alpha (G - V(S_0))."""

    n: int
    window: Window

    def update(self, learner: Learner, step: Step) -> float:
        delta = learner.td_error(step)
        self.window.append(step, learner.alpha(step.state, step.action), learner.gamma)
        if self.window.tape.size() == self.n:
            self.update_oldest(learner, step)
        return delta

    def finish(self, learner: Learner) -> None:
        tape = self.window.tape
        while tape.size():
            self.update_oldest(learner, tape.step(tape.size() - 1))

    def update_oldest(self, learner: Learner, newest: Step) -> None:
        tape = self.window.tape
        oldest = tape.entries[tape.at(0)]
        state, action = signed(oldest.state), signed(oldest.action)
        rewards, discount = self.window.take(learner.gamma)
        target = rewards + discount * learner.next_value(newest)
        learner.values.add(
            state, action, oldest.alpha * (target - learner.values.get(state, action))
        )

    def is_full(self) -> bool:
        return self.window.tape.is_full()

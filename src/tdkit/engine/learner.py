"""A learner: values, a rule that changes them, and a way to choose actions."""

from typing import Any, NamedTuple

from tdkit.compiler import part
from tdkit.compiler.machine import rarely
from tdkit.engine.chance import Stream
from tdkit.engine.legal import Legal
from tdkit.engine.schedules import Schedule
from tdkit.engine.storage import Record, record
from tdkit.engine.values import Values

NO_ACTION = -1
DIVERGENCE_FACTOR = 1000.0


class Step(NamedTuple):
    """One transition, as a rule sees it."""

    state: int
    action: int  # 0 when state values are learned
    reward: float
    next_state: int
    next_action: int  # only for a bootstrap that looks ahead
    terminated: bool
    ratio: float  # the importance-sampling ratio rho, which is 1 on-policy


def new_clock(initial_scale: float) -> Record:
    """The steps so far, and the largest reward and starting value, which bound true values."""
    return record(steps=0, largest_reward=0.0, scale=initial_scale)


@part
class Learner(NamedTuple):
    """What every source of experience drives, through `act`, `look_ahead`, `learn` and `finish`."""

    values: Values
    rule: Any
    bootstrap: Any
    explorer: Any
    step_size: Schedule
    gamma: float
    legal: Legal
    stream: Stream
    clock: Record

    def act(self, state: int) -> int:
        return int(self.explorer.choose(self.values, state, self.clock.steps, self.stream.word()))

    def look_ahead(self, next_state: int, terminated: bool) -> int:
        """The next action, if the update needs it. It must then be the one that is taken."""
        if self.bootstrap.looks_ahead() and not terminated:
            return self.act(next_state)
        return NO_ACTION

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        next_action: int,
        terminated: bool,
    ) -> float:
        """Learn from one transition, and return its TD error."""
        column, ratio = self.explorer.account(state, action)
        step = Step(state, column, reward, next_state, next_action, terminated, ratio)
        delta: float = self.rule.update(self, step)
        self.clock.steps += 1
        if rarely(abs(reward) > self.clock.largest_reward):
            self.clock.largest_reward = abs(reward)
            self.clock.scale = max(self.clock.scale, abs(reward))
        return delta

    def finish(self) -> None:
        """End an episode: make the updates that were waiting, and clear the traces."""
        self.rule.finish(self)
        self.values.finish()

    def diverged(self, delta: float) -> bool:
        """Whether a TD error is far past any return that the rewards so far could add up to."""
        ceiling = DIVERGENCE_FACTOR * self.clock.scale
        if rarely(not abs(delta) <= ceiling):
            return not abs(delta) <= ceiling * min(self.clock.steps, 1.0 / (1.0 - self.gamma))
        return False

    # The terms that rules are written in.

    def alpha(self, state: int, action: int) -> float:
        """The step size for an update of this state and action, which counts as a visit."""
        cell = self.values.cell(state, action)
        alpha = self.step_size.at(cell, self.clock.steps)
        self.step_size.visit(cell)
        return alpha

    def next_value(self, step: Step) -> float:
        """What the state that `step` reached is worth, which is nothing after a termination."""
        return 0.0 if step.terminated else float(self.bootstrap.worth(self, step))

    def td_error(self, step: Step) -> float:
        """delta = R + gamma V(S') - V(S), or the same for action values."""
        target = step.reward + self.gamma * self.next_value(step)
        return float(target - self.values.get(step.state, step.action))

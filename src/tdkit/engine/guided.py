"""Kernels for a learner inside the user's own loop."""

import math
from typing import NamedTuple, Self

from tdkit.compiler import brief_kernel, part
from tdkit.compiler.handles import Handle, held
from tdkit.engine.learner import NO_ACTION, Learner
from tdkit.engine.storage import Record, record
from tdkit.engine.trial import DIVERGED, FULL, NO_STATE
from tdkit.engine.values import reported

ILLEGAL_ACTION, ILLEGAL_NEXT_ACTION = -1, -2


@part
class Guided(NamedTuple):
    """A learner, and what it expects of the next call."""

    learner: Learner
    last: Record

    @classmethod
    def of(cls, learner: Learner) -> Self:
        return cls(learner, record(next_state=NO_STATE, next_action=NO_ACTION, status=0, delta=0.0))

    def is_legal(self, state: int, action: int) -> bool:
        learner = self.learner
        return learner.legal.penalty(state, action) == 0.0 and learner.explorer.allows(
            state, action
        )

    def cut(self) -> None:
        if self.last.next_state != NO_STATE:
            self.learner.finish()
        self.last.next_state, self.last.next_action = NO_STATE, NO_ACTION

    def report(self, status: int, delta: float) -> float:
        """Ask Python to look at `status`. NaN is the signal, since it costs nothing to return."""
        self.last.status, self.last.delta = status, delta
        return math.nan


@brief_kernel
def act(handle: Handle[Guided], state: int, greedy: bool) -> int:
    """The action that was chosen ahead for this state, or else a new choice."""
    guided = held(handle)
    learner, last = guided
    if greedy:
        return int(learner.values.greedy(state, learner.stream.word()))
    ahead = last.next_action
    if ahead != NO_ACTION and state == last.next_state and guided.is_legal(state, ahead):
        return int(ahead)
    return learner.act(state)


@brief_kernel
def update(
    handle: Handle[Guided],
    state: int,
    action: int,
    reward: float,
    next_state: int,
    next_action: int,
    terminated: bool,
    truncated: bool,
) -> float:
    """Learn from a step, and return its TD error."""
    guided = held(handle)
    learner, last = guided
    remasked = next_state == state and not terminated  # the mask may now be the next step's
    possible = learner.explorer.allows(state, action)
    if action != NO_ACTION and not (possible if remasked else guided.is_legal(state, action)):
        return guided.report(ILLEGAL_ACTION, 0.0)
    if next_action != NO_ACTION and not guided.is_legal(next_state, next_action):
        return guided.report(ILLEGAL_NEXT_ACTION, 0.0)
    if state != last.next_state:
        guided.cut()  # a jump: what went before was cut off, and must get no credit for this
    if next_action == NO_ACTION:
        next_action = learner.look_ahead(next_state, terminated)
    delta = reported(learner.learn(state, action, reward, next_state, next_action, terminated))
    last.next_state, last.next_action = next_state, next_action
    if terminated or truncated:
        guided.cut()
    if learner.diverged(delta):
        return guided.report(DIVERGED, delta)
    return guided.report(FULL, delta) if learner.rule.is_full() else delta


@brief_kernel
def cut(handle: Handle[Guided]) -> None:
    """Truncate the episode that is under way, if there is one."""
    held(handle).cut()


@brief_kernel
def probability(handle: Handle[Guided], state: int, action: int) -> float:
    """The chance that a new choice in `state` would be `action`."""
    guided = held(handle)
    learner = guided.learner
    if not guided.is_legal(state, action):
        return 0.0
    return float(learner.explorer.probability(learner.values, state, learner.clock.steps, action))

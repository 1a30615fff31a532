"""Tasks as parts, which the compiled loop can `reset` and `move` in."""

from typing import NamedTuple, Self

import numpy as np

from tdkit.compiler import part
from tdkit.compiler.machine import prefetch
from tdkit.engine.chance import Lotteries, Stream
from tdkit.engine.storage import Floats, Indices, Records, constant, records, signed, unsigned
from tdkit.engine.values import Values
from tdkit.tasks.mdp import MDP


@part
class Starts(NamedTuple):
    states: Indices
    lottery: Lotteries

    @classmethod
    def of(cls, mdp: MDP) -> Self:
        states = np.flatnonzero(mdp.start)
        return cls(constant(states), Lotteries.over(np.array([0, len(states)]), mdp.start[states]))

    def sample(self, stream: Stream) -> int:
        entry = self.lottery.draw(0, stream.word()) if len(self.states) > 1 else 0
        return int(self.states[unsigned(entry)])


@part
class CertainWorld(NamedTuple):
    """An MDP with one outcome for each state and action, which is looked up with no draw."""

    n_actions: int
    starts: Starts
    outcomes: Records  # by pair

    def reset(self, stream: Stream, values: Values) -> int:
        return self.starts.sample(stream)

    def move(
        self, state: int, action: int, stream: Stream, values: Values
    ) -> tuple[int, float, bool]:
        outcome = self.outcomes[unsigned(state * self.n_actions + action)]
        return signed(outcome.next_state), outcome.reward, outcome.terminated

    def is_valid(self, state: int, reward: float) -> bool:
        return True


@part
class ChanceWorld(NamedTuple):
    """Any MDP."""

    n_actions: int
    starts: Starts
    outcomes: Records
    lotteries: Lotteries  # over the outcomes, by pair
    noise: Floats  # empty if there is none

    def reset(self, stream: Stream, values: Values) -> int:
        return self.starts.sample(stream)

    def move(
        self, state: int, action: int, stream: Stream, values: Values
    ) -> tuple[int, float, bool]:
        # On a large model each read waits for memory, so those that can overlap are started early.
        slot, fraction = self.lotteries.land(state * self.n_actions + action, stream.word())
        prefetch(self.outcomes, slot)
        entry = unsigned(self.lotteries.settle(slot, fraction))
        outcome = self.outcomes[entry]
        prefetch(self.lotteries.offsets, outcome.next_state * self.n_actions)
        reward = outcome.reward
        if len(self.noise) and self.noise[entry]:
            reward += self.noise[entry] * stream.normal()
        return signed(outcome.next_state), reward, outcome.terminated

    def is_valid(self, state: int, reward: float) -> bool:
        return True


def world_of(mdp: MDP) -> CertainWorld | ChanceWorld:
    """The part that samples from `mdp`."""
    outcomes = records(len(mdp.reward), reward=float, next_state=np.int32, terminated=bool)
    for name in outcomes.dtype.names:
        outcomes[name] = getattr(mdp, name)
    if mdp.noise is None and len(outcomes) == mdp.legal.sum():
        by_pair = np.zeros(mdp.legal.size, outcomes.dtype)
        by_pair[mdp.legal.ravel()] = outcomes
        return CertainWorld(mdp.n_actions, Starts.of(mdp), constant(by_pair))
    lotteries = Lotteries.over(mdp.offsets, mdp.probability)
    noise = constant(np.empty(0) if mdp.noise is None else mdp.noise)
    return ChanceWorld(mdp.n_actions, Starts.of(mdp), constant(outcomes), lotteries, noise)

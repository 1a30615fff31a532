"""Random numbers whose whole state is one word, and draws from fixed distributions."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdkit.compiler import inline, kernel, part
from tdkit.compiler.machine import wide_product
from tdkit.engine.storage import Floats, Records, constant, records, signed, unsigned

_STRIDE = 0x2D358DCCAA6C78A5


def seed_words(seed: int, first_run: int, runs: int) -> NDArray[np.uint64]:
    """For each run, a word that seeds the learner and one that seeds the task."""
    return np.random.PCG64(seed).advance(2 * first_run).random_raw((runs, 2))


@part
class Stream(NamedTuple):
    """Wang Yi's wyrand generator: one addition and one multiplication for each 64-bit word."""

    counter: NDArray[np.uint64]

    @classmethod
    def seeded(cls, word: int = 0) -> Self:
        return cls(np.array([word], np.uint64))

    def peek(self, ahead: int) -> np.uint64:
        """The word that the `ahead`-th call of `word` will give."""
        counter = self.counter[0] + unsigned(ahead) * unsigned(_STRIDE)
        high, low = wide_product(counter, counter ^ unsigned(0x8BB84B93962EACC9))
        return np.uint64(high ^ low)

    def word(self) -> np.uint64:
        word = self.peek(1)
        self.counter[0] += unsigned(_STRIDE)
        return word

    def random(self) -> float:
        """Uniform on [0, 1)."""
        return signed(self.word() >> unsigned(11)) * 2.0**-53

    def integers(self, count: int) -> int:
        """Uniform on 0 to count - 1."""
        return below(self.word(), count)

    def normal(self) -> float:
        """A standard normal, by the Box-Muller transform."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return radius * math.cos(2.0 * math.pi * self.random())


@inline
def below(word: np.uint64, count: int) -> int:
    """Uniform on 0 to count - 1, from a whole word."""
    return signed(wide_product(word, unsigned(count))[0])


@inline
def happens(word: np.uint64, probability: float) -> bool:
    """An event decided by the high half of a word, which leaves the low half for `pick`."""
    return bool(signed(word >> unsigned(32)) < signed(probability * 2.0**32))


@inline
def pick(word: np.uint64, count: int) -> int:
    """Uniform on 0 to count - 1, from the low half of a word."""
    scaled = (word & unsigned(0xFFFFFFFF)) * unsigned(count)
    return signed(scaled >> unsigned(32))


@part
class Lotteries(NamedTuple):
    """Many distributions, each drawn from in constant time by Walker's alias method."""

    offsets: NDArray[np.int64]
    slots: Records

    @classmethod
    def over(cls, offsets: NDArray[np.int64], probabilities: Floats) -> Self:
        """Lottery i is over the entries `offsets[i]` to `offsets[i + 1]`."""
        slots = records(len(probabilities), keep=float, alias=int)
        offsets = constant(offsets.astype(np.int64, copy=False))
        waiting = np.empty(np.diff(offsets).max(initial=0), np.int64)
        _share_out(offsets, constant(probabilities), slots, waiting)
        return cls(offsets, constant(slots))

    def draw(self, lottery: int, word: np.uint64) -> int:
        entry, fraction = self.land(lottery, word)
        return self.settle(entry, fraction)

    def land(self, lottery: int, word: np.uint64) -> tuple[int, float]:
        """A slot, each as likely as the others, and a point in it."""
        first = self.offsets[unsigned(lottery)]
        whole, rest = wide_product(word, unsigned(self.offsets[unsigned(lottery + 1)] - first))
        return first + signed(whole), signed(rest >> unsigned(1)) * 2.0**-63

    def settle(self, entry: int, fraction: float) -> int:
        slot = self.slots[unsigned(entry)]
        alias: int = slot.alias  # read before the test, so that it compiles to a select
        return entry if fraction < slot.keep else alias


@kernel
def _share_out(
    offsets: NDArray[np.int64], probabilities: Floats, slots: Records, waiting: NDArray[np.int64]
) -> None:
    """Top up each slot that is under the mean from one that is over it."""
    for lottery in range(len(offsets) - 1):
        size = offsets[lottery + 1] - offsets[lottery]
        under, over = 0, size  # two stacks, which grow from the two ends of `waiting`
        for entry in range(offsets[lottery], offsets[lottery + 1]):
            slots[entry].keep, slots[entry].alias = probabilities[entry] * size, entry
            if slots[entry].keep < 1.0:
                waiting[under] = entry
                under += 1
            else:
                over -= 1
                waiting[over] = entry
        while under > 0 and over < size:
            taker, giver = waiting[under - 1], waiting[over]
            slots[taker].alias = giver
            slots[giver].keep -= 1.0 - slots[taker].keep
            if slots[giver].keep < 1.0:
                waiting[under - 1] = giver
                over += 1
            else:
                under -= 1

"""Numbering the members of spaces."""

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

from tdkit import InputError
from tdkit.tasks import indexer

HANDS = Tuple([Discrete(32), Discrete(11), Discrete(2)])
NESTED = Dict(at=Tuple([Discrete(2, start=1), MultiBinary(2)]), key=Discrete(3))


@pytest.mark.parametrize(
    ("space", "size"),
    [
        (Discrete(5, start=-2), 5),
        (HANDS, 704),
        (MultiDiscrete([[2, 3], [1, 2]], start=[[-1, 5], [0, 0]], dtype=np.int8), 12),
        (MultiBinary([2, 2]), 16),
        (NESTED, 24),
    ],
)
def test_numbers_and_members_correspond_one_to_one(space, size):
    numbering = indexer(space)
    members = [numbering.member(index) for index in range(numbering.size)]
    assert all(space.contains(member) for member in members)
    assert [numbering.index(member) for member in members * 2] == [*range(size)] * 2
    space.seed(0)
    assert all(0 <= numbering.index(space.sample()) < size for _ in range(20))


@pytest.mark.parametrize("hand", [(14, 10, True), [14, 10, 1], np.array([14, 10, 1])])
def test_the_order_is_row_major(hand):
    assert indexer(HANDS).index(hand) == 329
    assert indexer(MultiDiscrete([32, 11, 2])).index(hand) == 329


def test_narrow_integers_and_huge_spaces_do_not_overflow():
    numbering = indexer(MultiDiscrete([100] * 30, dtype=np.int8))
    assert numbering.size == 10**60
    assert numbering.index(np.full(30, 99, np.int8)) == 10**60 - 1


@pytest.mark.parametrize(
    ("space", "strangers"),
    [
        (3, [1.5, -1, 3, "1", None, np.nan, np.inf, (1,), np.array([1]), 1j]),
        (Discrete(3, start=-1), [-2, 2]),
        (HANDS, [(14, 10), (14, 10, 1, 0), (14, 11, 0), (-1, 0, 0), (1.5, 0, 0), 5, "abc"]),
        (MultiDiscrete([2, 2]), [[0], [[0, 0]], [0, 2], [0, 0.5], [0, [0]]]),
        (NESTED, [{"key": 0}, {"key": 0, "to": 0}, (1, 0), {"at": (0, [0, 0]), "key": 0}]),
    ],
)
def test_anything_outside_the_space_is_refused(space, strangers):
    numbering = indexer(space)
    for index in range(numbering.size):
        numbering.index(numbering.member(index))
    for stranger in strangers:
        with pytest.raises(InputError, match="is outside"):
            numbering.index(stranger)
    with pytest.raises(InputError, match="no member number"):
        numbering.member(numbering.size)


@pytest.mark.parametrize("space", [Box(0, 1), Tuple([Discrete(2), Box(0, 1)]), Text(3), "3", 0])
def test_a_space_that_cannot_be_numbered_is_refused(space):
    with pytest.raises(InputError, match="actions"):
        indexer(space, "action")

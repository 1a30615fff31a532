"""Mutated maps and saved files either work or are refused with an `InputError`."""

import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import tdkit as td

TESTS = Path(__file__).parents[1]
SAVED = [
    TESTS / "experiments/saved/format-1/q-learning.td",
    TESTS / "experiments/saved/format-1/agent.td",
    TESTS / "logs/saved/fit-format-1.tdkit",
]
ODD = [None, True, -1, 0, 3, 2**31, 2**70, 0.5, float("nan"), "", "x", [], [[]], {}, {"a": 1}]
ROUNDS = 60


def places(tree):
    """Each (container, key) of a JSON tree, taking only the first entries of a list."""
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 2)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def mutated_header(data, chance):
    header = json.loads(data)
    container, key = chance.choice(list(places(header)))
    if chance.random() < 0.2:
        del container[key]
    else:
        container[key] = chance.choice(ODD)
    return json.dumps(header)


def mutated_array(data, chance):
    if chance.random() < 0.3:
        at = chance.randrange(len(data))
        return data[:at] + bytes([chance.randrange(256)]) + data[at + 1 :]
    array, written = np.load(io.BytesIO(data)), io.BytesIO()
    filled = np.full(array.shape, chance.choice([-7, 0, 2**31 - 1])).astype(array.dtype)
    np.save(written, chance.choice([filled, array.ravel()[:-1], array[None], array.astype(str)]))
    return written.getvalue()


def members_of(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def write(path, members):
    with zipfile.ZipFile(path, "w") as file:
        for name, data in members.items():
            file.writestr(name, data)
    return path


def mutated(members, chance):
    header, *arrays = members
    if chance.random() < 0.5:
        return members | {header: mutated_header(members[header], chance)}
    name = chance.choice(arrays)
    return members | {name: mutated_array(members[name], chance)}


def printed(path):
    return repr(td.load(path))


def is_refused(opening, given):
    try:
        opening(given)
    except td.InputError:
        return True
    return False


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_a_mutated_file_opens_or_is_refused(path, tmp_path):
    members, chance = members_of(path), random.Random(0)
    files = (write(tmp_path / "mutated.td", mutated(members, chance)) for _ in range(ROUNDS))
    assert {is_refused(printed, file) for file in files} == {True, False}


def test_an_array_whose_header_is_left_open_is_damage(tmp_path):
    members = members_of(SAVED[-1])
    members["shorter.npy"] = members["shorter.npy"].replace(b"}", b"(", 1)
    with pytest.raises(td.InputError, match="is damaged"):
        td.load(write(tmp_path / "open.td", members))


def test_a_mutated_map_is_a_model_or_is_refused():
    chance = random.Random(0)

    def mutated_map():
        cells = list("SF.\nH#C\nFFG")
        for _ in range(chance.randrange(1, 5)):
            cells[chance.randrange(len(cells))] = chance.choice([*"SFGHC#.s \n\r\t\0é\u2028", ""])
        return "".join(cells)

    assert {is_refused(td.MDP.from_grid, mutated_map()) for _ in range(300)} == {True, False}


def test_a_map_of_many_cliffs_and_many_starts_is_refused():
    with pytest.raises(td.InputError, match="mark fewer starts"):
        td.MDP.from_grid(["S" * 100, "C" * 100] * 50)

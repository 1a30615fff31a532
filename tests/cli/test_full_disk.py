"""A limit on the size of files stands in for a disk that fills."""

import io
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["map.jpg", "map.pdf", "values.csv", "values.parquet"])
def test_the_old_file_stays_and_the_result_is_printed(tdkit, name):
    Path(name).write_text("old")
    with room_for(100):
        outcome = tdkit(f"solve cliff {'--plot' if 'map' in name else '--export'} {name}")
    assert outcome.status == 2
    assert f"cannot write {name}" in outcome.err
    assert "start value  -13" in outcome.out
    assert (os.listdir(), Path(name).read_text()) == ([name], "old")


def test_a_study_is_not_mixed_with_the_one_before(tdkit):
    Path("summary.csv").write_text("old")
    with room_for(10_000):  # for the runs and the tables, but not for a figure
        outcome = tdkit("compare cliff q-learning --alpha 0.5 --runs 2 --episodes 3 --out .")
    assert outcome.status == 2
    assert f"cannot write {Path('curves.png').resolve()}: " in outcome.err
    assert "2 runs of 3 episodes" in outcome.out
    assert sorted(os.listdir()) == ["kept-runs", "summary.csv"]
    assert Path("summary.csv").read_text() == "old"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_standard_output_is_one_message(tdkit, monkeypatch):
    with open("/dev/full", "wb", buffering=0) as device, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", io.TextIOWrapper(device, write_through=True))
        outcome = tdkit("tasks")
    assert outcome.status == 2
    assert outcome.err == "Error: cannot write to standard output: No space left on device\n"

import warnings
from pathlib import Path

import pytest

from tdkit import Interrupted, figures


def test_it_prints_measured_beside_published_and_writes_the_picture(tdkit):
    outcome = tdkit("reproduce conditioning --out pictures")
    assert outcome.status == 0
    assert "error when it was due -1 negative second-hand" in " ".join(outcome.out.split())
    assert Path("pictures/conditioning.png").read_bytes().startswith(b"\x89PNG")


def test_json_has_each_figure_once_under_its_full_name(tdkit):
    record = tdkit("reproduce 6.6 example-6.6 --json").record["figures"]
    assert list(record) == ["example-6.6"]
    sarsa = record["example-6.6"]["findings"][0]
    assert (sarsa["published"], sarsa["source"]) == (-26, "read from the plot")
    assert -29 < sarsa["low"] < sarsa["value"] < sarsa["high"] < -25
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("6.2", "could be example-6.2 or figure-6.2"),
        ("9.9", ", ".join(figures.GALLERY)),
        ("--out taken", "cannot write"),
    ],
)
def test_bad_input_is_refused_before_any_work(tdkit, monkeypatch, arguments, message):
    monkeypatch.setitem(figures.GALLERY, "conditioning", lambda: pytest.fail("work began"))
    Path("taken").touch()
    outcome = tdkit(f"reproduce conditioning {arguments}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_an_interrupted_study_is_not_passed_off_as_a_figure(tdkit, monkeypatch):
    def stopped():
        warnings.warn("stopped by Ctrl-C", Interrupted, stacklevel=1)

    monkeypatch.setitem(figures.GALLERY, "conditioning", stopped)
    outcome = tdkit("reproduce conditioning --out pictures")
    assert (outcome.status, outcome.out, list(Path("pictures").iterdir())) == (130, "", [])

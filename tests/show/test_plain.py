"""Summaries as plain text."""

import pandas as pd

from tdkit.show.frames import as_table
from tdkit.show.plain import as_text
from tdkit.show.summary import Summary, Table


def test_a_table_that_goes_on_below_repeats_all_of_its_keys():
    keys = {"plan": ["basic", "basic"], "usage": ["heavy", "idle"]}
    numbers = {name: [152.0, 245.0] for name in ("value", "low", "high", "td", "mc")}
    table = as_table("Values", pd.DataFrame(keys | numbers), keys=2)
    lines = as_text(Summary("Fit", table=table), 32).splitlines()
    assert max(map(len, lines)) <= 32
    headers = [line.split() for line in lines if "plan" in line]
    assert [header[:2] for header in headers] == [["plan", "usage"]] * 2
    assert [name for header in headers for name in header[2:]] == list(numbers)
    assert sum(line.split()[:2] == ["basic", "idle"] for line in lines) == 2


def test_a_long_name_is_folded_only_where_it_leaves_no_room():
    name = "Q-learning: return in episodes 401 to 500"
    summary = Summary("Cliff", table=Table("Means", ["", "measured"], [[name, "-49.76 ± 0.45"]]))
    assert name in as_text(summary, 58)
    assert as_text(summary, 50).splitlines()[-2:] == [
        "  Q-learning: return in episodes  -49.76 ± 0.45",
        "    401 to 500",
    ]

import json
import shlex
from typing import NamedTuple

import pytest

from tdkit.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def record(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def tdkit(capsys, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run

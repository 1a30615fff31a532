import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tdkit

PROBE = """
from tdkit.compiler import kernel
from tdkit.callee import answer

@kernel
def ask():
    return answer()
"""
ASK = "from tdkit.probe import ask; print(ask(), sum(ask.stats.cache_hits.values()))"


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with one more kernel whose callee is in another file."""
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(tdkit.__file__).parent, tmp_path / "tdkit", ignore=ignored)
    (copy / "probe.py").write_text(PROBE)
    set_answer(copy, 1)
    return copy


def set_answer(package, answer):
    source = f"from tdkit.compiler import inline\n@inline\ndef answer():\n    return {answer}\n"
    (package / "callee.py").write_text(source)


def ask(package, **variables):
    """The kernel's answer in a new process, and whether it came from the cache."""
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, "-B", "-c", ASK],
        cwd=package.parent,
        env=inherited | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    return tuple(map(int, done.stdout.split()))


def test_a_kernel_is_cached_until_any_source_changes(package):
    assert ask(package) == (1, False)
    assert ask(package) == (1, True)
    set_answer(package, 2)
    assert ask(package) == (2, False)


def test_a_cache_file_that_was_cut_short_is_only_a_miss(package):
    ask(package)
    (entry,) = package.glob("__pycache__/probe*.nbc")
    entry.write_bytes(entry.read_bytes()[:500])
    assert ask(package) == (1, False)
    assert ask(package) == (1, True)


def test_kernels_run_with_nowhere_to_write(package):
    blocked = package / "__pycache__"
    blocked.write_text("a file in the folder's place stops even root")
    for _ in range(2):
        assert ask(package, XDG_CACHE_HOME=str(blocked), HOME=str(blocked)) == (1, False)

"""Ctrl-C reaches the caller while work is blocked, and the work then stops."""

import _thread
import subprocess
import sys
import threading

import pytest

from tdkit.exact.interrupt import checkpoint, interruptibly


def test_ctrl_c_does_not_wait_for_the_work():
    unblocked, workers, passed = threading.Event(), [], []

    def work():
        workers.append(threading.current_thread())
        _thread.interrupt_main()
        unblocked.wait()
        checkpoint()
        passed.append(True)

    with pytest.raises(KeyboardInterrupt):
        interruptibly(work)
    unblocked.set()
    workers[0].join()
    assert not passed


def test_python_exits_cleanly_while_abandoned_work_holds_a_factorisation():
    script = """
import _thread, threading, scipy.sparse, scipy.sparse.linalg
from tdkit.exact.interrupt import interruptibly

def work():
    factors = scipy.sparse.linalg.splu(scipy.sparse.identity(9, format="csc"))
    _thread.interrupt_main()
    threading.Event().wait()

try:
    interruptibly(work)
except KeyboardInterrupt:
    print("stopped")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "stopped\n", "")
